"""Auditing a finished run, measuring it, and writing its report."""

from dataclasses import replace
from pathlib import Path

from lsa_duck.audit.run import run_audit
from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.load import load_cohort
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.extract.source import Source
from lsa_duck.run.page import draw_page, stamp
from lsa_duck.run.pipeline import Progress, Run
from lsa_duck.run.r_export import export_r
from lsa_duck.stored import storage
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.model import Model
from lsa_duck.stored.outputs import model_files, write_outputs
from lsa_duck.stored.results import Results


def write_report(source: Source, run: Run, say: Progress, folder: Path) -> Audit:
    results = run.results
    with source.extract.engine.scope():
        say("Auditing each fold against the extract")
        cohort = _cohort_again(source, results)
        audit = run_audit(cohort, results, run.model, say, everywhere=False)
        say("Measuring out-of-fold performance")
        performance = measure_performance(cohort, results)
        say("Drawing the report")
        results.provenance.seconds |= say.seconds()
        page = draw_page(cohort, results, audit, performance, stamp(source.extract, results.settings, folder))
        files = {
            "report.html": page.encode(),
            "audit.json": storage.to_json({"audit": audit, "performance": performance}),
        }
        extras = (lambda stage: export_r(cohort, results, stage)) if results.settings.report.export_r else None
        write_outputs(folder, model_files(results, run.model) | files, source.extract.files, extras)
    return audit


def verify(source: Source, results: Results, model: Model | None, say: Progress) -> Audit:
    say("Auditing each fold against the extract")
    return run_audit(_cohort_again(source, results), results, model, say, everywhere=True)


def _cohort_again(source: Source, results: Results) -> Cohort:
    """The cohort and its folds, derived afresh from the source, and stored as plain columns."""
    cohort = load_cohort(source, results.settings)
    return replace(cohort, rows=cohort.engine.store("audit/by_fold", rows=cohort.rows))
