"""Tables in databases: a DuckDB file, an Ibis table or a connection URL."""

from pathlib import Path
from typing import Any

from lsa_duck.engine import duckdb_sources, ibis_sources
from lsa_duck.engine.base import Engine
from lsa_duck.errors import OptionError, did_you_mean, quoted
from lsa_duck.extract.attached import as_extract
from lsa_duck.extract.table import Extract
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
    wanted = (settings.table or "").casefold()
    matches = [name for name in tables if wanted in ("", name.casefold(), f"main.{name}".casefold())]
    if len(matches) != 1:
        fault = (
            f"has no table {settings.table!r}.{did_you_mean(wanted, tables)}" if wanted else "needs --table or --query."
        )
        raise OptionError(f"{str(path)!r} {fault} Its tables are {quoted(list(tables)) or 'none'}.")
    source = duckdb_sources.attach_table(engine, catalog, *tables[matches[0]])
    return as_extract(engine, source, f"table {matches[0]} of {path}", [path])


def open_url(engine: Engine, url: str, settings: SourceSettings) -> Extract:
    """No part of the URL but its scheme is ever repeated: a password may be anywhere in it."""
    scheme, _, rest = url.partition("://")
    if not settings.table:
        raise OptionError(
            "A database URL needs --table. For a query, make a view; for a file on a server, copy it here first."
        )
    if scheme == "duckdb":  # Ibis would open it for writing.
        raise OptionError("Name a DuckDB file by its path, not by a URL.")
    if scheme == "sqlite" and not Path(rest).is_file():  # Ibis would create it.
        raise OptionError("The sqlite:// URL names no file.")
    with ibis_sources.connected_table(url, settings.table) as table:
        return open_ibis(engine, table, f"table {settings.table} of a {url.partition(':')[0]} database")


def open_ibis(engine: Engine, table: Any, description: str) -> Extract:
    from lsa_duck.extract.frames import open_batches

    if not hasattr(table, "schema"):
        raise OptionError("Pass an Ibis table, such as connection.table('cohort'), and not a connection or a column.")
    return open_batches(engine, ibis_sources.table_batches(table), description)
