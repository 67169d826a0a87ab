"""Opening the tables that come with a cohort: its long table, and those that describe the codes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import structs

from lsa_duck.engine.base import Engine
from lsa_duck.engine.connect import connect
from lsa_duck.errors import OptionError
from lsa_duck.extract.andromeda import is_export, open_export
from lsa_duck.extract.dispatch import is_url, on_spark, open_table
from lsa_duck.extract.files import file_format
from lsa_duck.extract.table import Delivery, Extract, Wanted
from lsa_duck.settings.concerns import DEFAULT_ID, EngineSettings, SourceSettings

LABEL_COLUMNS = [["covariateId", "covariateName"], ["covariate_id", "covariate_name"]]
LABEL_COLUMNS += [["code", name] for name in ("name", "description", "label")]


@dataclass(frozen=True)
class Tables:
    long: Extract
    references: Extract | None = None  # FeatureExtraction's covariateRef
    analyses: Extract | None = None  # and its analysisRef
    labels: Extract | None = None


def usual_columns(settings: SourceSettings) -> list[list[str]]:
    """Names of a long table's person, code and value that need not be given."""
    ohdsi = [["rowId", "covariateId", "covariateValue"], ["row_id", "covariate_id", "covariate_value"]]
    return [*ohdsi, [settings.id or DEFAULT_ID, "code", "value"]]


def open_tables(cohort: Extract, data: Delivery, settings: SourceSettings) -> Tables:
    """Each is a frame, a file, or a table of the extract's own database."""
    engine = cohort.engine
    in_database = is_url(data.cohort) or any(file_format(file) in ("duckdb", "sqlite") for file in cohort.files[:1])

    def opened(frame: Any, name: str, option: str, usual: list[list[str]]) -> list[Extract]:
        source, table = name if frame is None else frame, None
        if frame is None and is_url(name) and engine.dialect != "spark":  # It may hold a password.
            raise OptionError(f"{option} takes a file, or the name of a table in the extract's database; not a URL.")
        if frame is None and not (is_url(name) or Path(name).expanduser().exists()):
            if engine.dialect == "spark":
                source, table = None, name
            elif in_database:
                source, table = data.cohort, name
        own = structs.replace(settings, table=table, query=None, long_table=None)
        header = [column for columns in usual for column in columns]
        return _open(engine, source, own, header, may_be_export=option == "--long-table" and table is None)

    usual = [settings.long_columns] if settings.long_columns else usual_columns(settings)
    long = opened(data.long, str(settings.long_table), "--long-table", usual)
    labels = opened(data.labels, settings.labels, "--labels", LABEL_COLUMNS)[0] if settings.labels else None
    return Tables(*long[:3], labels=labels)  # type: ignore[misc]


def _open(
    engine: Engine, source: Any, settings: SourceSettings, header: list[str], may_be_export: bool
) -> list[Extract]:
    export = may_be_export and isinstance(source, str) and is_export(Path(source).expanduser())
    if engine.dialect == "spark":
        from lsa_duck.extract.spark import handed_over, open_on_spark

        if not export and on_spark(source, settings):
            return [open_on_spark(engine, source, settings, Wanted(header))]
        with connect(EngineSettings()) as local:
            return [handed_over(engine, table) for table in _open(local, source, settings, header, export)]
    return open_export(engine, Path(source).expanduser()) if export else [open_table(engine, source, settings, header)]
