"""The pages and their tables: what is stamped on them once, and how they are drawn at any time."""

import hashlib
import re
from datetime import UTC, datetime
from pathlib import Path

import matplotlib

from lsa_duck import __version__
from lsa_duck.cohort import simulate
from lsa_duck.cohort.cohort import Cohort
from lsa_duck.disclosure.clear import Findings, clear, clear_audit
from lsa_duck.disclosure.data import QUERY
from lsa_duck.disclosure.validation import clear_validation
from lsa_duck.extract.table import Extract
from lsa_duck.report.render import draft_report, render_report, render_validation
from lsa_duck.report.tables import HEADERS, table_files
from lsa_duck.settings.study import Study, bare_address
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.drift import Drift
from lsa_duck.stored.model import Model
from lsa_duck.stored.performance import Assessment, Performance
from lsa_duck.stored.results import Provenance, Results
from lsa_duck.stored.stamp import Stamp

TABLES = tuple(HEADERS)
MOST_FILES = 4  # named one by one: a partitioned folder's names can hold ids or dates too


def stamp(extract: Extract, study: Study, folder: Path) -> Stamp:
    query = study.source.query
    description = bare_address(extract.description.replace(query, QUERY) if query else extract.description)
    return Stamp(
        date=datetime.now(UTC).date().isoformat(),
        extract=description,
        digests=file_digests(extract.files),
        command=["python", "-m", "lsa_duck", "report", *_argument(extract, description, study), "--out", str(folder)],
        versions=drawing_versions(),
    )


class Draft:
    """All of a report that does not wait for the audit."""

    def __init__(self, found: Findings) -> None:
        self._data = clear(found)
        self._sections, self._tables = draft_report(self._data), table_files(self._data)

    def files(self, audit: Audit, provenance: Provenance, results_json: bytes) -> dict[str, bytes]:
        page = render_report(self._data, self._sections, clear_audit(self._data, audit, provenance, results_json))
        return {"report.html": page.encode()} | self._tables


def page_files(
    cohort: Cohort,
    results: Results,
    audit: Audit,
    performance: Performance,
    stamp: Stamp,
    model: Model,
    test: tuple[Cohort, Assessment] | None = None,
    drift: Drift | None = None,
) -> dict[str, bytes]:
    """report.html and the cleared tables: the same bytes for the same arguments and `drawing_versions`.

    `results` is as results.json holds it, and `test` is the hold-out.
    """
    draft = Draft(Findings(cohort, results, performance, stamp, model, test, drift))
    return draft.files(audit, results.provenance, results.to_json())


def validation_files(
    cohort: Cohort, model: Model, assessment: Assessment, study: Study, stamp: Stamp
) -> dict[str, bytes]:
    """validation.html and its cleared tables. `cohort` is the new patients."""
    data = clear_validation(cohort, model, assessment, study, stamp)
    return {"validation.html": render_validation(data).encode()} | table_files(data)


def drawing_versions() -> dict[str, str]:
    return {"lsa_duck": __version__, "matplotlib": matplotlib.__version__}


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_digests(files: list[Path]) -> list[tuple[str, str]]:
    """Each file's name and SHA-256. Many files share one: that of their sorted digests, a line each."""
    digests = [(path.name, sha256(path)) for path in files]
    if len(digests) <= MOST_FILES:
        return digests
    lines = "".join(sorted(f"{digest}\n" for _, digest in digests))
    return [(f"the sorted digests of {len(digests):,} files, a line each", hashlib.sha256(lines.encode()).hexdigest())]


def _argument(extract: Extract, description: str, study: Study) -> list[str]:
    if description == simulate.DESCRIPTION:
        return []
    # A description starts with the file, folder or pattern as it was given, unless it names a table or a frame.
    given = description.partition(", with covariates from ")[0]
    if extract.files and (study.source.table or study.source.query):
        return [str(extract.files[0])]
    if "://" in given or (extract.files and (Path(given).exists() or re.search(r"[*?[]", given))):
        return [given]
    return [] if study.source.table and study.engine.engine == "spark" else ["EXTRACT"]
