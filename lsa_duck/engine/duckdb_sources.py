"""Attaching sources to DuckDB, read-only, and rewording the errors that this can raise."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.engine.duckdb import DuckDB, plain_errors
from lsa_duck.errors import CohortError, OptionError

BATCH_ROWS = 50_000
# In an Arrow field's metadata: the extract's type of a column that travels as text.
STATED_TYPE = b"lsa_duck.type"
IN_UTC = "set global timezone = 'UTC'"  # or the machine's zone would decide a timestamp's date


class Attached(NamedTuple):
    """A source whose `rows` has the columns c0, c1, ..."""

    rows: Relation
    names: list[str]
    types: list[str]  # DuckDB's own words, such as "bigint" and "enum"
    levels: dict[int, list[str]]  # of each enum, by place


def describe(engine: Engine, rows: Relation, names: list[str]) -> Attached:
    """Find the types of `rows` without reading it."""
    connection = _connection(engine)
    with plain_errors():
        types: list[Any] = connection.sql(engine.statement(rows)).types
    if any(type_.id.startswith(("timestamp with time zone", "timestamptz")) for type_ in types):
        connection.execute(IN_UTC)
    levels = {place: list(type_.children[0][1]) for place, type_ in enumerate(types) if type_.id == "enum"}
    return Attached(rows, names, [type_.id for type_ in types], levels)


def register_arrow(engine: Engine, table: Any) -> Attached:
    """An Arrow table, scanned where it is."""
    name = engine.name("frame")
    with plain_errors():
        _connection(engine).from_arrow(_numbered(table)).create_view(name)  # which every lane sees
    return describe(engine, engine.drop_with_scope(name), table.column_names)


def store_arrow(engine: Engine, schema: Any, batches: Iterable[Any]) -> Attached:
    """Copy Arrow batches, one at a time, into a table that spills beyond the memory limit."""
    import pyarrow as pa

    rows = engine.store("extract/numbered", source=register_arrow(engine, schema.empty_table()).rows, width=len(schema))
    for batch in batches:
        with plain_errors():
            _connection(engine).from_arrow(_numbered(pa.table(batch))).insert_into(rows.name)
    return describe(engine, rows, schema.names)


def relation_batches(relation: Any) -> Iterator[Any]:
    """The rows of a relation on the user's own connection, after an empty table that has its schema."""
    with plain_errors():
        reader = relation.to_arrow_reader(BATCH_ROWS)
        yield reader.schema.empty_table().rename_columns(relation.columns)
        try:
            yield from reader
        except OSError:  # Arrow's wrapping of DuckDB's error
            raise duckdb.Error from None


def attach_file(engine: Engine, path: Path) -> str:
    """Attach a DuckDB file, and return its catalog's name."""
    connection, place = _connection(engine), str(path.resolve())
    attached = dict(connection.sql("select lower(database_name), path from duckdb_databases()").fetchall())
    if place in attached.values():
        return next(name for name in attached if attached[name] == place)
    catalog = engine.name("extract")
    try:
        connection.execute(f"attach {engine.expression('text_literal', place)} as {catalog} (type duckdb, read_only)")
    except duckdb.Error as error:
        if re.search(r"\block\b|already (attached|open)|handle conflict|another process", str(error)):
            raise CohortError(
                f"{str(path)!r} is locked: a connection has it open for writing, which shuts out readers too. "
                "Close that connection or open it read-only, or use a copy of the file."
            ) from None
        raise CohortError(f"{str(path)!r} is damaged, or is from a DuckDB later than {engine.version}.") from None
    # A query or a view may use DuckDB's own name for the file, unless that is a schema's too.
    usual = path.name.strip(".").partition(".")[0].lower()
    schemas = [name for (name,) in connection.sql("select lower(schema_name) from duckdb_schemas()").fetchall()]
    if usual not in (*attached, *schemas):
        connection.execute(f"alter database {catalog} set alias to {quoted_name(usual)}")
        catalog = usual
    # A view may take dates from timestamps, or read Parquet, whose footers leave NaN out of a column's range.
    connection.execute(f"{IN_UTC}; set global parquet_can_have_nan = true")
    return catalog


def attach_table(engine: Engine, catalog: str, schema: str, table: str) -> Attached:
    """A table or view of an attached file, scanned where it is."""
    source = ".".join(map(quoted_name, (catalog, schema, table)))
    # The names in a view are looked up in the file, while new tables still go to the private database.
    searched = f"memory.main,{quoted_name(catalog)}.main"
    _connection(engine).execute(f"set search_path = {engine.expression('text_literal', searched)}")
    with _users_sql("The view"):
        names = _connection(engine).sql(f"from {source}").columns
    return describe(engine, engine.select("extract/numbered", source=source, width=len(names)), names)


def store_query(engine: Engine, catalog: str, query: str) -> Attached:
    """Run the user's select on an attached file, once, so that every step sees the same rows."""
    connection, name = _connection(engine), engine.name("query")
    with _users_sql("--query"):
        if [statement.type for statement in connection.extract_statements(query)] != [duckdb.StatementType.SELECT]:
            raise OptionError("--query takes one select statement: the extract is only read.")
        connection.execute(f"use {quoted_name(catalog)}.main")
        names = connection.sql(query).columns
        connection.execute(f"create table memory.main.{name} as from query(?)", [query])
        connection.execute("use memory")
    return describe(engine, engine.select("extract/numbered", source=name, width=len(names)), names)


@contextmanager
def delimited_errors() -> Iterator[None]:
    """Say where and why a delimited file could not be read, without the row that DuckDB's message quotes."""
    try:
        yield
    except CohortError as error:
        message = str(error.__context__) if isinstance(error.__context__, duckdb.Error) else ""
        line = re.search(r"CSV Error on Line: (\d+)", message)
        where = f"Line {int(line[1]):,} of the file" if line else "The file"
        if uneven := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
            expected, fields = map(int, uneven.groups())
            fault = (
                f"has {'more' if fields > expected else 'fewer'} fields than the header's {expected}. Remove any "
                "footer, and put quotes around values that hold the separator"
            )
        elif "Invalid unicode" in message:
            fault = "is not UTF-8. Name the file's encoding with --encoding, such as cp1252 or utf-16"
        elif "unterminated quote" in message:
            fault = 'has a quote that is not closed. Write a quote inside a quoted value as ""'
        elif "state machine" in message:
            fault = "has a stray quote or carriage return. Save it again as plain CSV"
        else:
            raise
        raise CohortError(f"{where} {fault}.") from None


@contextmanager
def _users_sql(what: str) -> Iterator[None]:
    try:
        with plain_errors():
            yield
    except duckdb.Error as error:  # Those that plain_errors lets through quote the query, not the data.
        raise OptionError(f"{what} cannot be run. {error}") from None


def quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _numbered(table: Any) -> Any:
    return table.rename_columns([f"c{place}" for place in range(table.num_columns)])


def _connection(engine: Engine) -> duckdb.DuckDBPyConnection:
    assert isinstance(engine, DuckDB)
    return engine.connection
