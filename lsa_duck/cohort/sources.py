"""Opening an extract, read-only."""

from typing import Any

from lsa_duck.cohort.extract import Extract
from lsa_duck.cohort.plan import header_names
from lsa_duck.engine.base import Engine
from lsa_duck.extract.dispatch import open_on_spark, open_table
from lsa_duck.extract.long_table import join_long_table
from lsa_duck.spec import Study


def open_extract(engine: Engine, data: Any, study: Study, header: list[str]) -> Extract:
    """Open a path, a URL or a frame. In delimited text, the header is the first line with the names in `header`.

    `header` is the study's outcome columns when fitting, and a model's columns when predicting.
    """
    if engine.dialect == "spark":
        return open_on_spark(engine, data, study)
    extract = open_table(engine, data, study, header)
    if study.long_table is None:
        return extract
    return join_long_table(extract, data, study, None if header == header_names(study) else header)
