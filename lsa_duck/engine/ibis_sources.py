"""Streaming a table out of another warehouse, through Ibis."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lsa_duck.engine.duckdb_sources import relation_batches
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
            found = backend.table(table, database=".".join(schema) or None)
        yield found
    finally:
        backend.disconnect()


def table_batches(table: Any) -> Iterator[Any]:
    """The rows of an Ibis table as Arrow batches, after an empty table that has their schema."""
    with _withheld("The database stopped sending the table", "Check the connection, and the user's rights."):
        casts = {name: to for name, type_ in table.schema().items() if (to := _portable(type_))}
        table = table.cast(casts) if casts else table
        if (backend := table.get_backend()).name == "duckdb":  # Ibis 12 streams by a call that DuckDB 2 has removed.
            table.limit(0).to_pyarrow()  # registers any tables that are held in memory
            yield from relation_batches(backend.con.sql(backend.compile(table)))
        elif backend.name == "sqlite":  # Ibis would fetch all its rows at once.
            yield from _sqlite_batches(backend, table)
        else:
            reader = table.to_pyarrow_batches(chunk_size=BATCH_ROWS)
            yield reader.schema.empty_table()
            yield from reader


def _sqlite_batches(backend: Any, table: Any) -> Iterator[Any]:
    import pyarrow as pa

    yield (empty := table.limit(0).to_pyarrow())
    cursor = backend.raw_sql(backend.compile(table))
    while rows := cursor.fetchmany(BATCH_ROWS):
        frame = backend._fetch_from_cursor(rows, table.schema())
        yield pa.Table.from_pandas(frame, empty.schema, preserve_index=False)


def _portable(type_: Any) -> str | None:
    """A type that reaches Arrow whole, for those that would not."""
    if type_.is_decimal() and type_.scale != 0:
        return "float64"
    return "string" if type_.is_uuid() or type_.is_unknown() or type_.is_json() else None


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
