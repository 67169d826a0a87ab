"""Tables in databases: a DuckDB or SQLite file, an Ibis table or a connection URL."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lsa_duck.engine import duckdb_sources, ibis_sources
from lsa_duck.engine.base import Engine
from lsa_duck.errors import OptionError
from lsa_duck.extract.attached import as_extract
from lsa_duck.extract.table import Extract, chosen_table
from lsa_duck.settings.concerns import SourceSettings


def open_duckdb_file(engine: Engine, path: Path, settings: SourceSettings) -> Extract:
    catalog = duckdb_sources.attach_file(engine, path)
    if settings.query:
        return as_extract(
            engine, duckdb_sources.store_query(engine, catalog, settings.query), f"a query on {path}", [path]
        )
    tables = {
        table if schema == "main" else f"{schema}.{table}": (schema, table)
        for schema, table in zip(*engine.fetch("extract/tables", catalog=catalog).values())
    }
    name = chosen_table(path, list(tables), settings.table)
    return as_extract(
        engine, duckdb_sources.attach_table(engine, catalog, *tables[name]), f"table {name} of {path}", [path]
    )


def open_sqlite_file(engine: Engine, path: Path, table: str | None) -> Extract:
    from lsa_duck.engine import sqlite_sources
    from lsa_duck.extract.frames import open_batches

    with sqlite_sources.opened(path) as connection:
        name = chosen_table(path, sqlite_sources.table_names(connection), table)
        return open_batches(engine, sqlite_sources.table_batches(connection, name), f"table {name} of {path}", [path])


def open_url(engine: Engine, url: str, settings: SourceSettings) -> Extract:
    """No part of the URL but its scheme is ever repeated: a password may be anywhere in it."""
    scheme, _, rest = url.partition("://")
    if not settings.table:
        raise OptionError(
            "A database URL needs --table. For a query, make a view; for a file on a server, copy it here first."
        )
    if scheme == "duckdb":  # Ibis would open it for writing.
        raise OptionError("Name a DuckDB file by its path, not by a URL.")
    description = f"table {settings.table} of a {url.partition(':')[0]} database"
    if scheme == "sqlite":
        if not Path(rest).is_file():
            raise OptionError("The sqlite:// URL names no file.")
        return replace(open_sqlite_file(engine, Path(rest), settings.table), description=description)
    with ibis_sources.connected_table(url, settings.table) as table:
        return open_ibis(engine, table, description)


def open_ibis(engine: Engine, table: Any, description: str) -> Extract:
    from lsa_duck.extract.frames import open_batches

    if not hasattr(table, "schema"):
        raise OptionError("Pass an Ibis table, such as connection.table('cohort'), and not a connection or a column.")
    return open_batches(engine, ibis_sources.table_batches(table), description)
