"""Streaming a table out of another warehouse, through Ibis."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lsa_duck.engine.duckdb_sources import STATED_TYPE, quoted_name, relation_batches
from lsa_duck.errors import CohortError, LsaDuckError, OptionError

BATCH_ROWS = 20_000


@contextmanager
def connected_table(url: str, name: str) -> Iterator[Any]:
    """The table `name`, or `schema.name`, behind a connection URL."""
    with _withheld("Cannot connect to the database", "Check the URL's host, port, database, user and password."):
        import ibis

        backend = ibis.connect(url)
    try:
        *schema, table = name.split(".")
        with _withheld(f"Cannot open the table {name!r}", "Check its name, its schema and the user's rights."):
            opened = backend.table(table, database=".".join(schema) or None)
        yield opened
    finally:
        backend.disconnect()


def table_batches(table: Any) -> Iterator[Any]:
    """The rows of an Ibis table as Arrow batches, after an empty table that has their schema."""
    with _withheld("The database stopped sending the table", "Check the connection, and the user's rights."):
        backend, types = table.get_backend(), table.schema()
        if backend.name == "duckdb":  # Ibis 12 streams by a call that DuckDB 2 has removed.
            table.limit(0).to_pyarrow()  # registers any tables that are held in memory
            yield from relation_batches(backend.con.sql(backend.compile(table)))
        elif backend.name == "sqlite":  # Ibis would force each value into its column's declared type.
            from lsa_duck.engine.sqlite_sources import query_batches

            backend._run_pre_execute_hooks(table)
            yield from query_batches(backend.con, backend.compile(table), {n: t.is_boolean() for n, t in types.items()})
        else:
            yield from _server_batches(backend, table)


def _server_batches(backend: Any, table: Any) -> Iterator[Any]:
    import pyarrow as pa

    types = table.schema()
    # Only as text does a decimal of any length keep all its digits.
    decimals = [name for name, type_ in types.items() if type_.is_decimal()]
    unknown = [name for name, type_ in types.items() if type_.is_unknown()]
    others = [name for name, type_ in types.items() if type_.is_uuid() or type_.is_json()]
    texts = {name: table[name].cast("string").nullif("NaN") for name in decimals}
    texts |= {name: table[name].cast("string") for name in unknown + others}
    enums = {name: _enum_labels(backend, table, name) for name in unknown if backend.name == "postgres"}
    reader = (table.mutate(texts) if texts else table).to_pyarrow_batches(chunk_size=BATCH_ROWS)
    empty = reader.schema.empty_table()
    for place, field in enumerate(reader.schema):
        if field.name in decimals:
            empty = empty.set_column(place, field.with_metadata({STATED_TYPE: "decimal"}), empty.column(place))
        elif labels := enums.get(field.name):
            empty = empty.set_column(place, field.name, pa.DictionaryArray.from_arrays(pa.array([], "int32"), labels))
    yield empty
    yield from reader


def _enum_labels(backend: Any, table: Any, name: str) -> list[str]:
    """The levels of a PostgreSQL enum in their order, and none for a column of another type."""
    type_ = f"select pg_typeof({quoted_name(name)}) from ({backend.compile(table)}) as source limit 1"
    with backend.raw_sql(f"select enumlabel from pg_enum where enumtypid = ({type_}) order by enumsortorder") as rows:
        return [label for (label,) in rows]


@contextmanager
def _withheld(fault: str, remedy: str) -> Iterator[None]:
    """A driver's message may quote the password or a row, so only its class is passed on."""
    try:
        yield
    except LsaDuckError:
        raise
    except ImportError:
        raise OptionError(
            "This database needs Ibis and its driver. Install lsa_duck[postgres], or ibis-framework[<backend>]."
        ) from None
    except Exception as error:
        raise CohortError(f"{fault} ({type(error).__name__}). {remedy}") from None
