"""Streaming rows out of SQLite, where any column may hold any kind of value, whatever it was declared as."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from lsa_duck.engine.duckdb_sources import STATED_TYPE, quoted_name
from lsa_duck.errors import CohortError

BATCH_ROWS = 20_000


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """A read-only connection. SQLite's own messages can quote a value."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise CohortError(
            f"SQLite cannot read {str(path)!r} ({getattr(error, 'sqlite_errorname', type(error).__name__)}). "
            "Check that the file is whole, that its text is UTF-8, and that nothing is writing to it."
        ) from None


def table_names(connection: sqlite3.Connection) -> list[str]:
    listed = connection.execute("select name from sqlite_master where type in ('table', 'view') order by name")
    return [name for (name,) in listed if not name.startswith("sqlite_")]


def table_batches(connection: sqlite3.Connection, table: str) -> Iterator[pa.Table]:
    declared = connection.execute("select name, type from pragma_table_xinfo(?) where hidden <> 1", [table])
    booleans = {name: type_.lower().startswith("bool") for name, type_ in declared}
    return query_batches(connection, f"select * from {quoted_name(table)}", booleans)


def query_batches(connection: sqlite3.Connection, query: str, booleans: dict[str, bool]) -> Iterator[pa.Table]:
    """An empty table that has the schema, and then the rows. `booleans` has each column's name."""
    kinds = ", ".join(
        f"group_concat(distinct case when typeof({name}) = 'integer' and {name} in (0, 1) then 'bit' "
        f"else typeof({name}) end)"
        for name in map(quoted_name, booleans)
    )
    held = connection.execute(f"select {kinds} from ({query})").fetchone()
    schema = pa.schema(_field(name, words or "null", booleans[name]) for name, words in zip(booleans, held))
    yield schema.empty_table()
    cursor = connection.execute(query)
    # Where no value needs converting, as in a long table, Arrow takes whole rows in a third of the time.
    is_plain = all(
        f.type == pa.int64() or {*(words or "").split(",")} - {"null"} == {"real"} for f, words in zip(schema, held)
    )
    while rows := cursor.fetchmany(BATCH_ROWS):
        if is_plain:
            yield pa.table(pa.array(rows, pa.struct(schema)).flatten(), schema=schema)
        else:
            yield pa.table([_array(values, field) for values, field in zip(zip(*rows), schema)], schema=schema)


def _field(name: str, held: str, is_boolean: bool) -> pa.Field:
    kinds = set(held.split(",")) - {"null"}
    if "blob" in kinds:
        return pa.field(name, pa.null(), metadata={STATED_TYPE: "other"})
    if "text" in kinds:
        return pa.field(name, pa.string(), metadata={STATED_TYPE: "mixed" if len(kinds) > 1 else "text"})
    return pa.field(
        name, pa.float64() if "real" in kinds else pa.bool_() if is_boolean and kinds == {"bit"} else pa.int64()
    )


def _array(values: tuple[Any, ...], field: pa.Field) -> pa.Array:
    if field.type == pa.null():
        return pa.nulls(len(values))
    if field.type == pa.int64():
        return pa.array(values, field.type)
    convert = {pa.string(): str, pa.float64(): float, pa.bool_(): bool}[field.type]
    return pa.array([None if value is None else convert(value) for value in values], field.type)
