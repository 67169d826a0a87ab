"""Redoing the audit of a finished run, and deriving each of its files again."""

from pathlib import Path

from lsa_duck.audit.run import Auditor
from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.load import load_cohort
from lsa_duck.extract.source import Source, with_code_columns
from lsa_duck.methods import progress
from lsa_duck.run.file_checks import Folder, check_files
from lsa_duck.run.refit import refit_figures
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.model import Model
from lsa_duck.stored.results import Results


def verify(source: Source, results: Results, model: Model | None) -> Audit:
    """The audit of stored numbers, at every point of their grids."""
    with source.extract.engine.scope():
        source = _as_fitted(source, results)
        return _audit(Auditor(source, results, model, None, everywhere=True), load_cohort(source, results.settings))


def verify_folder(source: Source, results: Results, path: Path) -> Audit:
    """The same, and a check of each file. `results` is as the folder's results.json holds it."""
    with source.extract.engine.scope():
        source = _as_fitted(source, results)
        folder, cohort = Folder(path), load_cohort(source, results.settings)
        performance, drift = (folder.record.performance, folder.record.drift) if folder.record else (None, None)
        auditor = Auditor(source, results, folder.model, performance, everywhere=True, drift=drift)
        audit = _audit(auditor, cohort)
        if auditor.can_begin:
            progress.step("Deriving each file again")
            audit.checks += check_files(folder, auditor, audit, cohort)
    return audit


def _as_fitted(source: Source, results: Results) -> Source:
    """With the codes that the run made columns. If the long table lacks one, the audit says so."""
    codes = source.extract.codes
    return with_code_columns(source, codes.positions.keys() & results.code_columns) if codes else source


def _audit(auditor: Auditor, cohort: Cohort) -> Audit:
    refit = refit_figures(cohort, auditor.results) if auditor.can_begin else None
    progress.step("Auditing each fold against the extract")
    return auditor.audit(cohort.checksum, refit)
