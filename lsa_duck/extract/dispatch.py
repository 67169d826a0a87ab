"""Telling what kind of source the user has named."""

import re
from pathlib import Path
from typing import Any

from lsa_duck.engine.base import Engine
from lsa_duck.errors import CohortError, OptionError
from lsa_duck.extract.database import open_duckdb_file, open_ibis, open_sqlite_file, open_url
from lsa_duck.extract.delimited import open_delimited
from lsa_duck.extract.files import file_format, find_files
from lsa_duck.extract.parquet import open_parquet
from lsa_duck.extract.table import Extract
from lsa_duck.settings.concerns import SourceSettings


def is_url(data: Any) -> bool:
    return isinstance(data, str | Path) and bool(re.match(r"[a-zA-Z][\w+.:-]+:/", str(data)))


def open_table(engine: Engine, data: Any, settings: SourceSettings, header: list[str]) -> Extract:
    """Open one table on DuckDB."""
    if is_url(data):
        return open_url(engine, str(data), settings)
    if not isinstance(data, str | Path):
        _refuse_table_options(settings)
        if _package(data) == "ibis":
            return open_ibis(engine, data, "an Ibis table")
        from lsa_duck.extract.frames import open_frame

        return open_frame(engine, data)
    root, files = find_files(data)
    formats = {file_format(file) for file in files}
    if len(files) > 1 and formats != {"parquet"}:
        raise CohortError(
            f"{str(data)!r} holds {len(files):,} files, and only Parquet is read in parts. "
            "Name one file, or a pattern such as 'folder/*.parquet'."
        )
    if formats == {"duckdb"}:
        return open_duckdb_file(engine, files[0], settings)
    _refuse_table_options(settings, has_tables=formats <= {"sqlite", "xpt"})
    if formats == {"sqlite"}:
        return open_sqlite_file(engine, files[0], settings.table)
    if formats == {"parquet"}:
        return open_parquet(engine, root, files, str(data))
    _check_encoding(settings.encoding)
    if formats <= {"sas7bdat", "xpt"}:
        from lsa_duck.extract.sas import open_sas

        return open_sas(engine, files[0], formats.pop(), settings)
    return open_delimited(engine, files[0], formats == {"gzip"}, settings, header)


def on_spark(data: Any, settings: SourceSettings) -> bool:
    """Whether Spark reads this source itself: Parquet, a catalog table, or a table that is already there."""
    if not isinstance(data, str | Path):
        return data is None or _package(data) in ("ibis", "pyspark")
    if is_url(data):
        return settings.table is None
    return not settings.long_table and {file_format(file) for file in find_files(data)[1]} == {"parquet"}


def _check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except LookupError:
        raise OptionError(f"--encoding {encoding!r} is not an encoding. Try cp1252, latin-1 or utf-16.") from None


def _package(data: Any) -> str:
    return type(data).__module__.partition(".")[0]


def _refuse_table_options(settings: SourceSettings, has_tables: bool = False) -> None:
    if has_tables and settings.query:
        raise OptionError("--query is for a DuckDB file. Choose one of this file's tables or views with --table.")
    if not has_tables and (settings.table or settings.query):
        raise OptionError("--table and --query choose from a database, and this extract is a single table. Drop them.")
