"""Opening an extract, read-only."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lsa_duck.engine.base import Engine
from lsa_duck.engine.connect import connect
from lsa_duck.errors import OptionError
from lsa_duck.extract.dispatch import is_url, on_spark, open_table
from lsa_duck.extract.files import find_files
from lsa_duck.extract.long_table import join_long_table
from lsa_duck.extract.table import Extract, Wanted
from lsa_duck.settings.concerns import EngineSettings, SourceSettings


def open_extract(engine: Engine, data: Any, settings: SourceSettings, wanted: Wanted) -> Extract:
    """Open a path, a URL or a frame."""
    if engine.dialect == "spark":
        return _open_for_spark(engine, data, settings, wanted)
    extract = open_table(engine, data, settings, wanted.header)
    if settings.long_table is None:
        return extract
    return join_long_table(extract, data, settings, wanted)


def _open_for_spark(spark: Any, data: Any, settings: SourceSettings, wanted: Wanted) -> Extract:
    if not on_spark(data, settings):
        # It is on this machine, where the executors cannot reach it.
        with connect(EngineSettings()) as local:
            extract = open_extract(local, data, settings, wanted)
            return replace(extract, engine=spark, rows=spark.hand_over(local.arrow(extract.rows)), separator=None)
    if settings.long_table:
        raise OptionError("A long table cannot be joined to a source on Spark. Pivot it there, in a view.")
    files = find_files(data)[1] if isinstance(data, str | Path) and not is_url(data) else []
    rows, names, types, description = spark.open_source(data, settings)
    return Extract(spark, rows, names, types, description, files)
