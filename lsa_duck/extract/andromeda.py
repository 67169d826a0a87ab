"""The export of OHDSI's FeatureExtraction: a zip of one database, SQLite before Andromeda 1.0 and DuckDB since."""

import shutil
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

from lsa_duck.engine.base import Engine
from lsa_duck.engine.disk import SCRATCH, writing
from lsa_duck.errors import CohortError, LsaDuckError
from lsa_duck.extract.dispatch import open_table
from lsa_duck.extract.table import Extract
from lsa_duck.settings.concerns import SourceSettings

TABLES = {
    "covariates": ["rowId", "covariateId", "covariateValue"],
    "covariateRef": ["covariateId", "covariateName", "analysisId"],
    "analysisRef": ["analysisId", "isBinary", "missingMeansZero"],
}
_REMEDY = "Write it with FeatureExtraction's saveCovariateData, for each person and not aggregated"


def is_export(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() != ".xlsx" and (path.suffix.lower() == ".zip" or _is_zip(path))


def open_export(engine: Engine, path: Path) -> list[Extract]:
    """The `TABLES`, from a copy in the scratch folder. R's attributes beside the database are not read."""
    database = _unpacked(path, engine.scratch / engine.name("export"))
    tables = []
    for name, columns in TABLES.items():
        try:
            table = open_table(engine, database, SourceSettings(table=name), columns)
        except LsaDuckError as error:
            cause = str(error).replace(repr(str(database)), "Its database")
            raise type(error)(f"{str(path)!r} is no export of covariates. {cause} {_REMEDY}.") from None
        if lacking := next((column for column in columns if not table.find(column)), None):
            raise CohortError(f"The table {name} of {str(path)!r} has no column {lacking!r}. {_REMEDY}.")
        tables.append(replace(table, description=str(path), files=[path]))
    return tables


def _is_zip(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) == b"PK\x03\x04"
    except OSError:
        return False


def _unpacked(path: Path, copy: Path) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [name for name in archive.namelist() if name.endswith((".sqlite", ".duckdb"))]
            members = [name for name in members if not Path(name).name.startswith("._")]  # macOS adds these
            if len(members) != 1:
                raise CohortError(
                    f"{str(path)!r} is a zip archive without one SQLite or DuckDB file. {_REMEDY}. Or unpack it, and "
                    "name a CSV or Parquet file."
                )
            with archive.open(members[0]) as packed, writing(*SCRATCH), copy.open("wb") as file:
                shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
        raise CohortError(
            f"{str(path)!r} cannot be unpacked. Check that it is whole, may be read and has no password."
        ) from None
    return copy
