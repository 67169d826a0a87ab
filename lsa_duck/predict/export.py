"""The scoring query of `predict` as one stand-alone statement, translated by sqlglot for a warehouse."""

import csv
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

import numpy as np
import sqlglot
from sqlglot import Generator, exp

from lsa_duck.engine.base import Columns, Relation
from lsa_duck.engine.duckdb import DuckDB
from lsa_duck.engine.templates import double
from lsa_duck.errors import OptionError, did_you_mean, quoted
from lsa_duck.extract.fields import Field, Request
from lsa_duck.predict.codes import SUMS, selected_codes, with_codes_as_columns, with_codes_summed
from lsa_duck.predict.files import QUERY_MARK
from lsa_duck.predict.inputs import needed_variables, needs_values, pivoted, variable_rows
from lsa_duck.predict.queries import linear_predictors, score_columns, scores, timeless, with_id
from lsa_duck.predict.warehouse import join_codes, read_fields
from lsa_duck.settings.concerns import MAX_COEFFICIENTS, EngineSettings
from lsa_duck.stored.model import Model

DIALECTS = ("duckdb", "spark", "postgres", "snowflake", "bigquery")
HEADER = f"""\
{QUERY_MARK} One row per row of the table, in no particular order.
-- A row gets NULL scores if a number is infinite, a flag is not 0 or 1, or a missing value has no rule in the model.
"""

# What no quoting keeps as it is in a name. Spark substitutes ${...} before it parses.
_UNQUOTABLE = {"bigquery": r"[\x00-\x1f`\\]", "spark": r"\x00|\$\{"}


class _Script(DuckDB):
    """Writes its small tables into the statement, which then needs nothing but the user's table."""

    def __init__(self) -> None:
        super().__init__(EngineSettings())
        self.withheld: dict[str, Columns] = {}  # all but the first row of each table of numbers: parsing is slow

    def upload(self, stem: str, columns: Mapping[str, np.ndarray]) -> Relation:
        written = None if any(values.dtype.kind in "OU" for values in columns.values()) else 1
        literals = [_literals(values[:written], self._templates.filters["text"]) for values in columns.values()]
        table = self.select("predict/table", names=list(columns), rows=zip(*literals))
        if written:
            self.withheld[table.name] = {name: values[written:] for name, values in columns.items()}
        return table


@contextmanager
def _room_to_recurse() -> Iterator[None]:
    """sqlglot takes dozens of calls for each level of a formula's nesting."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 10_000))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


@_room_to_recurse()
def export_sql(
    model: Model,
    dialect: str,
    table: str,
    horizons: Sequence[float | str],
    long_table: str | None = None,
    long_columns: Sequence[str] | None = None,
) -> str:
    """A query of `table` that yields the id, lp, risk and the scores by horizon. Dots separate a table's parts.

    Without a `long_table`, the model's codes are columns of `table`.
    """
    if dialect not in DIALECTS:
        raise OptionError(
            f"{dialect!r} is not a dialect. Choose from {', '.join(DIALECTS)}.{did_you_mean(dialect, DIALECTS)}"
        )
    scored, times = score_columns(model, horizons)
    names = [name.replace(".", "_") if dialect == "bigquery" else name for name in scored]
    model = model if times else timeless(model)
    coded = needed_codes(model)
    if long_table and not model.long_columns:
        raise OptionError("The model records no long table. Leave out --long-table, and give each variable a column.")
    if not long_table and len(coded) > MAX_COEFFICIENTS:
        raise OptionError(f"The model needs {len(coded):,} codes. Name the table that has them with --long-table.")
    joined, trained = set(coded if long_table else ()), model
    sums = SUMS[: len(model.causes)] if joined else ()
    model = (with_codes_summed if joined else with_codes_as_columns)(model, selected_codes(model))
    needed, carried = needed_variables(model), ["patient"] if model.id else []
    columns = {request: f"c{i}" for i, request in enumerate(dict.fromkeys(r for v in needed for r in v.requests))}
    fields = {r: Field(f"{c}_field", "text" if r.reading == "code" else "double") for r, c in columns.items()}
    sources = {column: r.name for r, column in columns.items() if r.name not in joined and r.name not in sums}
    sources |= {"patient": model.id} if model.id else {}
    parts = _table_parts(table)
    long_parts, header = (_table_parts(str(long_table)), _long_header(trained, long_columns)) if joined else ([], {})
    written = [*sources.values(), *parts, *header.values(), *long_parts]
    if unsafe := [name for name in written if re.search(_UNQUOTABLE.get(dialect, r"\x00"), name)]:
        raise OptionError(f"{quoted(unsafe)} cannot be written as a name in {dialect}. Rename it and fit again.")

    with closing(_Script()) as engine:
        rows = source = Relation("lsa_duck_source")
        long = Relation("lsa_duck_long_table")
        if joined:
            as_columns = {column: request.name for request, column in columns.items() if request.name in joined}
            summed = [columns[Request(name, "number")] for name in sums]
            rows = join_codes(engine, trained, source, long, as_columns, summed, dialect)
        rows = read_fields(engine, rows, needed, columns, carried, dialect)
        variables = variable_rows(engine, rows, needed, fields, "patient" if model.id else None, numbered=False)
        unfilled = {variable.column for variable in pivoted(model, needed, joined)}
        linear = linear_predictors(engine, model, variables, carried or ["row_id"], unfilled)
        computed = [*carried, *scored.values()]
        # Each tier of total hazard makes the query quicker, and its tables longer.
        rows = scores(engine, model, linear, times, computed, ordered=False, tiers=() if model.strata else (2.0,))
        query = sqlglot.parse_one(engine.statement(rows), read="duckdb")
    assert isinstance(query, exp.Select)

    reads = [_reading(source, parts, sources, [] if sources else ["one"])]
    reads += [_reading(long, long_parts, header, ["amount"] * (len(header) == 2))] if joined else []
    steps = query.args["with_"]
    steps.set("expressions", [*reads, *steps.expressions])
    shown = with_id(model.id, names) if model.id else names
    query.set("expressions", [exp.column(column).as_(_quoted(name)) for column, name in zip(computed, shown)])
    for step in steps.expressions:
        step.set("materialized", None)
        _name_apart(step)
    query = query.transform(_portable, dialect, copy=False)
    for step in steps.expressions:
        if step.alias in engine.withheld:
            _add_rows(step, engine.withheld[step.alias], dialect)
    text = query.sql(
        dialect=dialect, pretty=True, comments=False, copy=False, unsupported_level=sqlglot.ErrorLevel.RAISE
    )
    return f"{HEADER}{text}\n"


def needed_codes(model: Model) -> list[str]:
    """The codes that the model needs, whether as rows or as columns."""
    read = [request.name for variable in needed_variables(model) for request in variable.requests]
    return [name for name in dict.fromkeys([*read, *selected_codes(model)]) if name in (model.long_columns or {})]


def _long_header(model: Model, given: Sequence[str] | None) -> dict[str, str]:
    """The long table's columns, by their names in sql/predict/warehouse_entries.sql."""
    header = given or (model.long_table and model.long_table.header) or model.reading.long_columns
    if not header or len(header) not in (2, 3):
        raise OptionError("Name the long table's person, covariate and any value with --long-columns.")
    if len(header) == 2 and (valued := needs_values(model)):
        raise OptionError(f"The model needs the values of {quoted(valued)}. Name their column too in --long-columns.")
    return dict(zip(("person", "code", "amount"), header))


def _reading(alias: Relation, parts: list[str], columns: dict[str, str], ones: Sequence[str]) -> exp.CTE:
    """Users' names enter the syntax tree, never the text. `ones` are columns of 1."""
    taken = [exp.column(_quoted(name)).as_(own) for own, name in columns.items()] + [
        exp.convert(1).as_(o) for o in ones
    ]
    read = exp.select(*taken).from_(exp.Table(**dict(zip(("this", "db", "catalog"), map(_quoted, parts[::-1])))))
    return exp.CTE(this=read, alias=exp.TableAlias(this=exp.to_identifier(alias.name)))


def _name_apart(step: exp.CTE) -> None:
    """Give a step's own steps names that no other has: for Spark, sqlglot lifts them all into one list."""
    inner = {own.alias: own for own in step.this.find_all(exp.CTE)}
    for table in step.this.find_all(exp.Table):
        if table.name in inner:
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
            table.set("this", exp.to_identifier(f"{step.alias}_{table.name}"))
    for name, own in inner.items():
        own.args["alias"].set("this", exp.to_identifier(f"{step.alias}_{name}"))


def _literals(values: np.ndarray, text: Callable[[str], str] = str) -> list[str]:
    writers: dict[str, Callable[..., str]] = {"f": double, "i": str}
    return list(map(writers.get(values.dtype.kind, text), values.tolist()))


def _add_rows(step: exp.CTE, columns: Columns, dialect: str) -> None:
    """A row is one line, except where each value needs a name. The first row has settled the columns' types."""
    cells = [_literals(values) for values in columns.values()]
    if dialect == "snowflake":
        cells = [[f"CAST('{cell}' AS DOUBLE)" if "e" in cell else cell for cell in column] for column in cells]
    rows = zip(*cells) if dialect == "bigquery" else ([", ".join(row)] for row in zip(*cells))
    (table,) = step.find_all(exp.Values)
    table.set("expressions", [*table.expressions, *(exp.Tuple(expressions=[*map(exp.var, row)]) for row in rows)])


def _table_parts(table: str) -> list[str]:
    try:
        (parts,) = csv.reader([table], delimiter=".", strict=True)
    except csv.Error:
        parts = []
    if not (0 < len(parts) <= 3 and all(parts)):
        raise OptionError(
            f"{table!r} is not a table's name. Write table, schema.table or catalog.schema.table, "
            "with double quotes around a part that holds a dot."
        )
    return parts


def _quoted(name: str) -> exp.Identifier:
    """sqlglot would indent what follows a line break. It puts the line break back in place of its own mark."""
    return exp.Identifier(this=name.replace("\n", Generator.SENTINEL_LINE_BREAK), quoted=True)


def _portable(node: exp.Expression, dialect: str) -> exp.Expression:
    """Literals that would not mean in the dialect what they mean in DuckDB."""
    if not isinstance(node, exp.Literal):
        return node
    if node.is_string and dialect == "spark" and "${" in node.name:
        return exp.Concat(expressions=[exp.Literal.string(piece) for piece in re.split(r"(?<=\$)(?=\{)", node.name)])
    if node.is_number and dialect in ("postgres", "snowflake") and "e" in node.name:
        # There, even a number with an exponent is a decimal.
        return exp.cast(exp.Literal.string(node.name.removesuffix("e0")), "double")
    return node
