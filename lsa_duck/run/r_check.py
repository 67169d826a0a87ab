"""A run's R export, against the same export made again. Its rows are compared in DuckDB, in any order."""

import glob
import json
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.engine.base import Engine
from lsa_duck.engine.connect import connect
from lsa_duck.errors import LsaDuckError
from lsa_duck.run.r_export import FOLDS, PLAN, ROWS, SCRIPT, export_r
from lsa_duck.settings.concerns import EngineSettings
from lsa_duck.stored.results import Results


def same_r_files(folder: Path, cohort: Cohort, results: Results) -> dict[str, bool]:
    with suppress(OSError, ValueError, LookupError, TypeError):  # The plan then fails its own comparison.
        cohort = _as_typed_then(cohort, json.loads((folder / PLAN).read_bytes())["variables"])
    same = dict.fromkeys((FOLDS, ROWS, PLAN, SCRIPT), False)
    with tempfile.TemporaryDirectory() as scratch, connect(EngineSettings()) as duckdb:
        export_r(cohort, results, again := Path(scratch))
        for name in same:
            with suppress(OSError, LsaDuckError):
                first, second = (
                    path.read_bytes() if name in (PLAN, SCRIPT) else _content(duckdb, path, "patient" in cohort.roles)
                    for path in (folder / name, again / name)
                )
                same[name] = first == second
    return same


def _as_typed_then(cohort: Cohort, planned: list[dict]) -> Cohort:
    """Another format of one extract may order its levels otherwise, or write true and false as 1 and 0."""
    variables = dict(cohort.variables)
    for then in planned:
        if sorted(then["levels"]) == sorted((now := variables[then["name"]]).levels):
            variables[now.name] = replace(now, levels=tuple(then["levels"]), logical=then["logical"])
    return replace(cohort, variables=variables)


def _content(duckdb: Engine, path: Path, identified: bool) -> tuple[set[bytes], dict]:
    """The header and a checksum of the rows. Spark writes a folder of parts."""
    parts, headers = sorted(path.glob("*.csv")) if path.is_dir() else [path], set()
    for part in parts:
        with part.open("rb") as file:
            headers.add(file.readline().strip())
    width = max(headers, default=b"").count(b",") + 1
    paths = [glob.escape(str(part)) for part in parts or [path]]
    return headers, duckdb.fetch_row("verify/csv_checksum", paths=paths, width=width, identified=identified)
