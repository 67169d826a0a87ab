"""Opening an extract, read-only."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lsa_duck.cohort.extract import Extract
from lsa_duck.cohort.plan import header_names
from lsa_duck.engine.base import Engine
from lsa_duck.engine.connect import connect
from lsa_duck.errors import OptionError
from lsa_duck.extract.dispatch import is_url, on_spark, open_table
from lsa_duck.extract.files import find_files
from lsa_duck.extract.long_table import join_long_table
from lsa_duck.spec import Study


def open_extract(engine: Engine, data: Any, study: Study, header: list[str]) -> Extract:
    """Open a path, a URL or a frame. In delimited text, the header is the first line with the names in `header`.

    `header` is the study's outcome columns when fitting, and a model's columns when predicting.
    """
    if engine.dialect == "spark":
        return _open_for_spark(engine, data, study, header)
    extract = open_table(engine, data, study, header)
    if study.long_table is None:
        return extract
    return join_long_table(extract, data, study, None if header == header_names(study) else header)


def _open_for_spark(spark: Any, data: Any, study: Study, header: list[str]) -> Extract:
    if not on_spark(data, study):
        # It is on this machine, where the executors cannot reach it.
        with connect(Study()) as local:
            extract = open_extract(local, data, study, header)
            return replace(extract, engine=spark, rows=spark.hand_over(local.arrow(extract.rows)), separator=None)
    if study.long_table:
        raise OptionError("A long table cannot be joined to a source on Spark. Pivot it there, in a view.")
    files = find_files(data)[1] if isinstance(data, str | Path) and not is_url(data) else []
    rows, names, types, description = spark.open_source(data, study)
    return Extract(spark, rows, names, types, description, files)
