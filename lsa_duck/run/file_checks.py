"""Each file of a run, against the same file derived again from results.json and the extract."""

import csv
import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from lsa_duck import __version__
from lsa_duck.audit.run import Auditor
from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.competing import of_competing
from lsa_duck.errors import LsaDuckError
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.extract.source import Source
from lsa_duck.predict.validation import held_out_patients
from lsa_duck.risk.baseline import Hazard
from lsa_duck.run.appraisal import appraise, with_characteristics
from lsa_duck.run.page import drawing_versions, page_files, sha256
from lsa_duck.run.pipeline import model_of
from lsa_duck.run.r_check import same_r_files
from lsa_duck.stored import storage
from lsa_duck.stored.checks import Audit, Check, Record, Status
from lsa_duck.stored.drift import Drift
from lsa_duck.stored.folder import MODEL_FILES, R_FILES, REPORT_FILES
from lsa_duck.stored.model import Model
from lsa_duck.stored.outputs import model_files
from lsa_duck.stored.results import Results

REMEDY = "Restore the file as the run wrote it, or run the study again in a new folder."
ROUNDING = 1e-8  # what the order of a sum may do to a measure that is near 0
# Their text belongs to the version of lsa_duck that wrote them.
DRAWN = tuple(name for name in REPORT_FILES if not name.startswith("audit."))
WORDED = (*DRAWN, "audit.sql", *R_FILES)


class Folder:
    """A run's files. One that is missing or damaged is None here, and fails its check."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.model: Model | None = None
        self.record: Record | None = None
        with suppress(LsaDuckError):
            self.model = Model.load(path / "model.json")
        with suppress(OSError, ValueError, TypeError, RecursionError):
            self.record = storage.from_builtins(self.json("audit.json"), Record)
        self.stamp = self.record.stamp if self.record else None
        since = self.stamp or (path / "audit.sql").exists()
        results = self.json("results.json")
        self.is_version_1 = results["format_version"] == 1 and not since
        writers = [results["provenance"]["versions"], self.stamp.versions] if self.stamp else []
        self.is_of_another_version = bool(writers) and all(v.get("lsa_duck") != __version__ for v in writers)

    def json(self, name: str) -> Any:
        return msgspec.json.decode((self.path / name).read_bytes())

    def text(self, name: str) -> str:
        return (self.path / name).read_bytes().decode(errors="replace")

    def expected(self, results: Results) -> list[str]:
        """The files that the run must have. Version 1 asked only for those that it could not derive."""
        present = [name for name in (*MODEL_FILES, *REPORT_FILES, *R_FILES) if (self.path / name).exists()]
        if self.is_version_1:
            return list(dict.fromkeys(["model.json", *present]))
        reported = any(name in present for name in REPORT_FILES)
        unknown = set(DRAWN) - self.record.digests.keys() if self.record and self.is_of_another_version else set()
        written = [name for name in REPORT_FILES if name not in unknown - {"report.html", *present}]
        return [*MODEL_FILES, *written * reported, *R_FILES * (reported and results.settings.report.export_r)]


def check_files(folder: Folder, auditor: Auditor, fresh: Audit, cohort: Cohort) -> list[Check]:
    results, as_reported = auditor.results, replace(auditor, everywhere=False)
    final = all(check.status == "PASS" for check in fresh.checks if check.key == "final")  # model.json's baseline

    r_files = cache(lambda: same_r_files(folder.path, cohort, results))
    drawn = cache(lambda: _drawn(folder, auditor.source, results, cohort))

    derivations: dict[str, Callable[[], bool]] = {
        "model.json": lambda: _same_model(folder, results, cohort) and final,
        "results.json": lambda: folder.is_version_1 or folder.json("results.json") == json.loads(results.to_json()),
        "coefficients.csv": lambda: _same_table(folder, results, "coefficients.csv"),
        "cv_curve.csv": lambda: _same_table(folder, results, "cv_curve.csv"),
        "audit.json": lambda: _same_record(folder, as_reported, fresh, cohort),
        "audit.sql": lambda: folder.text("audit.sql") == as_reported.standalone(),
    }
    derivations |= {name: partial(lambda name: r_files()[name], name) for name in R_FILES}
    derivations |= {name: partial(lambda name: _same_drawing(folder, name, drawn()), name) for name in DRAWN}
    if any(check.status == "FAIL" for check in fresh.checks if check.key in ("extract", "one_fold")):
        derivations = {name: derivations[name] for name in MODEL_FILES[1:]}
    return [_check(name, *_outcome(folder, name, derivations.get(name))) for name in folder.expected(results)]


def _outcome(folder: Folder, name: str, derive: Callable[[], bool] | None) -> tuple[Status, str]:
    path, digests = folder.path / name, folder.record.digests if folder.record else {}
    if not path.exists():
        return "FAIL", f"{name} is missing."
    if name in digests and not (path.is_file() and sha256(path) == digests[name]):
        return "FAIL", f"{name} does not have the SHA-256 that audit.json records for it."
    if folder.is_version_1 and name in WORDED:
        return "NOT RUN", f"{name} is of format version 1, and cannot be derived again. Do not rely on it: run report."
    if derive is None:
        return "NOT RUN", f"{name} cannot be derived from an extract that is not the run's."
    with suppress(ValueError, LookupError, OSError, csv.Error):  # What was edited may be beyond drawing or parsing.
        if derive():
            return "PASS", ""
    if folder.is_of_another_version and name in WORDED:
        return "INCONCLUSIVE", f"Another version of lsa_duck wrote {name}, and only that one can derive it again."
    return "FAIL", f"{name} is damaged, or is not what follows from results.json, audit.json and the extract."


def _check(name: str, status: Status, note: str) -> Check:
    return Check(
        key=name,
        title=f"{name} is the run's own",
        proves="It equals the same file, derived again.",
        sql=[],
        status=status,
        figure=None,
        threshold=0,
        passes_when="at most",
        note=note,
        remedy=REMEDY if status == "FAIL" else "",
    )


def _same_model(folder: Folder, results: Results, cohort: Cohort) -> bool:
    if (stored := folder.model) is None:
        return False
    derived = _model_again(cohort, results, stored)
    if results.competing and stored.competing:
        derived.competing = _model_again(of_competing(cohort), results.competing, stored.competing)
    if stored.long_table is None:  # Earlier versions lacked it, and a model that needs it does not load without.
        for model in filter(None, [derived, derived.competing]):
            model.long_table = None
    if folder.stamp:
        derived = with_characteristics(derived, cohort)
    described_alike = _same(stored.characteristics, derived.characteristics, 1e-6, ROUNDING)
    derived.characteristics = stored.characteristics
    if folder.is_version_1:  # It lacked these, and called any column of 0 and 1 a flag.
        inputs = {n: structs.replace(i, kind=cohort.variables[n].kind) for n, i in derived.inputs.items()}
        derived = structs.replace(derived, long_columns=None, reading=stored.reading, seen_levels={}, inputs=inputs)
        derived = structs.replace(derived, outcome=None, patients=None, events=None)
    return described_alike and _same(stored, derived, 1e-12)


def _model_again(cohort: Cohort, results: Results, stored: Model) -> Model:
    """With the stored baseline, which the audit holds against the extract."""
    baseline = stored.baseline
    strata = None if baseline.strata is None else baseline.strata.astype(int)
    return model_of(cohort, results, Hazard(baseline.times, baseline.cumulative_hazard, strata))


def _same_table(folder: Folder, results: Results, name: str) -> bool:
    derived = model_files(results, folder.model)[name]  # type: ignore[arg-type]  # No table reads the model.
    return _alike(_cells(folder.text(name)), _cells(derived.decode()), 1e-12)


def _cells(text: str) -> list[list[Any]]:
    number = re.compile(r"-?\d[\d.]*(e[-+]?\d+)?$")
    rows = csv.reader(text.splitlines(keepends=True))
    return [[float(cell) if number.match(cell) and cell.count(".") < 2 else cell for cell in row] for row in rows]


def _drawn(folder: Folder, source: Source, results: Results, cohort: Cohort) -> dict[str, bytes]:
    if not ((record := folder.record) and record.stamp and (model := folder.model)):
        return {}
    test = None
    if source.test and record.test:
        test = held_out_patients(model, source.test, results.settings)[0], record.test
    return page_files(cohort, results, record.audit, record.performance, record.stamp, model, test, record.drift)


def _same_drawing(folder: Folder, name: str, drawn: dict[str, bytes]) -> bool:
    texts = [folder.text(name), drawn[name].decode()]
    if name.endswith(".csv"):
        return _alike(_cells(texts[0]), _cells(texts[1]), 1e-9)
    if folder.stamp and folder.stamp.versions != drawing_versions():
        texts = [re.sub(r"(?s)<svg\b.*?</svg>", "", text) for text in texts]  # Other charts; their digest must do.
    return texts[0] == texts[1]


def _same_record(folder: Folder, as_reported: Auditor, fresh: Audit, cohort: Cohort) -> bool:
    if (record := folder.record) is None or len(cohort.folds) != len(as_reported.results.stages[0].folds):
        return False
    results = as_reported.results
    if ours := bool(folder.stamp and not folder.is_of_another_version):
        files = [
            name for name in folder.expected(results) if name != "audit.json" and not (folder.path / name).is_dir()
        ]
        if sorted(files) != sorted(record.digests) or record.audit.statements != as_reported.statements:
            return False
    elif folder.stamp or folder.is_version_1:  # Another version chose its own horizons.
        results = structs.replace(
            results, settings=results.settings.replace(horizons=record.performance.horizons or None)
        )
    else:
        return False
    if not _same_measures(record, as_reported.source, cohort, results, folder.model if ours else None):
        return False
    stored, again = ({check.key: check for check in audit.checks} for audit in (record.audit, fresh))
    if not ours:
        return record.audit.passed == all(again[key].status != "FAIL" for key in stored.keys() & again.keys())
    return (
        record.audit.shared_choices == fresh.shared_choices
        and [check.key for check in record.audit.checks] == list(again)
        and all(_same_check(stored[key], again[key], as_reported) for key in again)
    )


def _same_measures(record: Record, source: Source, cohort: Cohort, results: Results, model: Model | None) -> bool:
    """Without the model, only those that every version defines alike. The audit holds the Brier scores either way."""
    if model is None:
        then, now = record.performance, measure_performance(cohort, results)
        return _same(
            [then.concordance, then.slope, then.horizons], [now.concordance, now.slope, now.horizons], 1e-6, ROUNDING
        )
    again = appraise(source, cohort, results, model)
    measured = [again.performance, _without_sums(again.drift), again.test_assessment]
    return _same([record.performance, _without_sums(record.drift), record.test], measured, 1e-6, ROUNDING)


def _without_sums(drift: Drift | None) -> Drift | None:
    """A score at its optimum is rounding alone. The audit holds the sums, on the scale of their variance."""
    return drift and structs.replace(drift, sums=None, competing=_without_sums(drift.competing))


def _same_check(stored: Check, fresh: Check, as_reported: Auditor) -> bool:
    """Figures within a bound are rounding, which differs from run to run. The others must be the same."""
    figures = {name: math.inf if value is None else value for name, value in stored.by_fit.items()}
    if figures.keys() != fresh.by_fit.keys() or stored.status == "NOT RUN" != fresh.status:
        return False
    rounding = fresh.threshold * (stored.key != "balance")
    return stored == as_reported.check(stored.key, figures, comparable=stored.status != "NOT RUN") and all(
        math.isclose(figures[name], math.inf if value is None else value, rel_tol=1e-2, abs_tol=rounding)
        for name, value in fresh.by_fit.items()
    )


def _same(first: Any, second: Any, tolerance: float, near_zero: float = 0.0) -> bool:
    return _alike(storage.to_builtins(first), storage.to_builtins(second), tolerance, near_zero)


def _alike(first: Any, second: Any, tolerance: float, near_zero: float = 0.0) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        close = math.isclose(first, second, rel_tol=tolerance, abs_tol=max(tolerance**2, near_zero))
        return close or (math.isnan(first) and math.isnan(second))
    if isinstance(first, dict) and isinstance(second, dict):
        return _alike(list(first.items()), list(second.items()), tolerance, near_zero)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(_alike(a, b, tolerance, near_zero) for a, b in zip(first, second))
    return bool(first == second)
