"""Measuring a finished run, auditing it, and writing its report."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import structs

from lsa_duck.audit.run import Auditor
from lsa_duck.cohort.load import load_cohort
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.extract.source import Source
from lsa_duck.methods import progress
from lsa_duck.run.page import draw_page, stamp
from lsa_duck.run.pipeline import Run
from lsa_duck.run.r_export import export_r
from lsa_duck.run.refit import refit_figures
from lsa_duck.stored import storage
from lsa_duck.stored.checks import Audit, Record
from lsa_duck.stored.folder import write_outputs
from lsa_duck.stored.outputs import model_files


def write_report(source: Source, run: Run, folder: Path) -> Audit:
    results, study = run.results, run.results.settings
    with source.extract.engine.scope():
        progress.step("Measuring out-of-fold performance")
        cohort = run.cohort or load_cohort(source, study)
        performance = measure_performance(cohort, results)
        refit = refit_figures(cohort, results)
        progress.step("Auditing each fold against the extract")
        auditor = Auditor(source, results, run.model, performance)
        with ThreadPoolExecutor(1) as writer:  # audit.sql is written out while the database works.
            standalone = writer.submit(auditor.standalone)
            audit = auditor.audit(cohort.checksum, refit)
        progress.step("Drawing the report")
        provenance = structs.replace(results.provenance, seconds=results.provenance.seconds | progress.seconds())
        results, stamped = structs.replace(results, provenance=provenance), stamp(source.extract, study, folder)
        files = model_files(results, run.model) | {
            "audit.sql": standalone.result().encode(),
            "report.html": draw_page(cohort, results, audit, performance, stamped).encode(),
        }

        def finish(stage: Path) -> None:
            if study.report.export_r:
                export_r(cohort, results, stage)
            digests = {path.name: sha256(path) for path in sorted(stage.iterdir()) if path.is_file()}
            (stage / "audit.json").write_bytes(storage.to_json(Record(audit, performance, stamped, digests)))

        write_outputs(folder, files, source.extract.files, finish)
    return audit


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
