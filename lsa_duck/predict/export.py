"""The scoring query of `predict` as one stand-alone statement, translated by sqlglot for a warehouse."""

import csv
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

import numpy as np
import sqlglot
from sqlglot import Generator, exp

from lsa_duck.engine.base import Relation
from lsa_duck.engine.duckdb import DuckDB
from lsa_duck.errors import OptionError, did_you_mean, quoted
from lsa_duck.extract.codes import respelling
from lsa_duck.extract.fields import Field, Request
from lsa_duck.predict.files import QUERY_MARK
from lsa_duck.predict.inputs import OFFSET, Needed, levels_by_column, needed_variables, pivoted, variable_rows
from lsa_duck.predict.queries import linear_predictors, score_columns, with_id
from lsa_duck.settings.concerns import EngineSettings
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

    def upload(self, stem: str, columns: Mapping[str, np.ndarray]) -> Relation:
        return self.select("predict/encodings", columns=columns)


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
def export_sql(model: Model, dialect: str, table: str, horizons: Sequence[float | str]) -> str:
    """A query of `table` that yields the id, lp, risk and survival_<horizon>. Dots separate the table's parts."""
    if dialect not in DIALECTS:
        raise OptionError(
            f"{dialect!r} is not a dialect. Choose from {', '.join(DIALECTS)}.{did_you_mean(dialect, DIALECTS)}"
        )
    names, hazards = score_columns(model, horizons)
    if dialect == "bigquery":
        names = [name.replace(".", "_") for name in names]
    needed, carried = needed_variables(model), ["patient"] if model.id else []
    columns = {request: f"c{i}" for i, request in enumerate(dict.fromkeys(r for v in needed for r in v.requests))}
    fields = {r: Field(f"{c}_field", "text" if r.reading == "code" else "double") for r, c in columns.items()}
    sources = {column: request.name for request, column in columns.items()} | (
        {"patient": model.id} if model.id else {}
    )
    parts = _table_parts(table)
    if unsafe := [name for name in [*sources.values(), *parts] if re.search(_UNQUOTABLE.get(dialect, r"\x00"), name)]:
        raise OptionError(f"{quoted(unsafe)} cannot be written as a name in {dialect}. Rename it and fit again.")

    with closing(_Script(EngineSettings())) as engine:
        source = Relation("lsa_duck_source")
        rows = _fields(engine, source, needed, columns, carried, dialect)
        variables = variable_rows(engine, rows, needed, fields, "patient" if model.id else None, numbered=False)
        unfilled = [variable.column for variable in pivoted(model, needed)]
        linear = linear_predictors(engine, model, variables, carried or ["row_id"], unfilled)
        scores = engine.select("predict/scores", rows=linear, columns=carried, hazards=hazards, ordered=False)
        query = sqlglot.parse_one(engine.statement(scores), read="duckdb")
    assert isinstance(query, exp.Select)

    # Users' names enter the syntax tree, never the text.
    taken = [exp.column(_quoted(name)).as_(alias) for alias, name in sources.items()] or [exp.convert(1).as_("one")]
    read = exp.select(*taken).from_(exp.Table(**dict(zip(("this", "db", "catalog"), map(_quoted, parts[::-1])))))
    steps = query.args["with_"]
    steps.set(
        "expressions",
        [exp.CTE(this=read, alias=exp.TableAlias(this=exp.to_identifier(source.name))), *steps.expressions],
    )
    computed = steps.expressions[-1].this.named_selects
    shown = with_id(model.id, names) if model.id else names
    query.set("expressions", [exp.column(column).as_(_quoted(name)) for column, name in zip(computed, shown)])
    for step in steps.expressions:
        step.set("materialized", None)
    query = query.transform(_portable, dialect, copy=False)
    text = query.sql(dialect=dialect, pretty=True, comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE)
    return f"{HEADER}{text}\n"


def _fields(
    engine: DuckDB, rows: Relation, needed: list[Needed], columns: dict[Request, str], carried: list[str], dialect: str
) -> Relation:
    """See sql/predict/warehouse_fields.sql."""
    levels = levels_by_column(needed)
    plain = {v.requests[0] for v in needed if v.source.kind == "number" and v.expression[0] == "column"}
    plain -= {Request(name, "number") for v in needed if v.column == OFFSET for name, _ in v.requests}
    codes, zeros = {}, {}
    for request, column in columns.items():
        if request.reading == "code":
            known = levels.get(request.name, [])
            as_number = respelling(known, "decimal")
            # The codes are text if they are only compared with text, or if the model tells 250.1 from 250.10.
            is_text = not known or len(as_number.by_plain) < len(as_number.exact)
            codes[column] = respelling(known, "text") if is_text else as_number
            zeros[column] = "[.]0$" if is_text else "[.]?0+$"
    rows = engine.select("predict/warehouse_texts", rows=rows, columns=columns.values())
    return engine.select(
        "predict/warehouse_fields",
        rows=engine.select("predict/warehouse_plain", rows=rows, codes=zeros, target=dialect),
        carried=carried,
        numbers=[column for request, column in columns.items() if request in plain],
        operands=[column for request, column in columns.items() if request not in plain and column not in codes],
        codes=codes,
        target=dialect,
    )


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
