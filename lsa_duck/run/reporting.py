"""Measuring a finished run, auditing it, and writing its report."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from lsa_duck.audit.run import Auditor
from lsa_duck.cohort.load import load_cohort
from lsa_duck.extract.source import Source
from lsa_duck.methods import progress
from lsa_duck.run.appraisal import Appraisal, appraise, with_characteristics
from lsa_duck.run.page import page_files, sha256, stamp
from lsa_duck.run.pipeline import Run
from lsa_duck.run.r_export import export_r
from lsa_duck.run.refit import refit_figures
from lsa_duck.stored import storage
from lsa_duck.stored.checks import Audit, Record
from lsa_duck.stored.folder import write_outputs
from lsa_duck.stored.outputs import model_files


class Reported(NamedTuple):
    audit: Audit
    appraisal: Appraisal


def write_report(source: Source, run: Run, folder: Path) -> Reported:
    results, study = run.results, run.results.settings
    with source.extract.engine.scope():
        cohort = run.cohort or load_cohort(source, study)
        model = with_characteristics(run.model, cohort)
        appraisal = appraise(source, cohort, results, model)
        performance, drift, test = appraisal.performance, appraisal.drift, appraisal.test
        refit = refit_figures(cohort, results)
        progress.step("Auditing each fold against the extract")
        auditor = Auditor(source, results, model, performance, drift=drift)
        with ThreadPoolExecutor(1) as writer:  # audit.sql is written out while the database works.
            standalone = writer.submit(auditor.standalone)
            audit = auditor.audit(cohort.checksum, refit)
        progress.step("Drawing the report")
        provenance = structs.replace(results.provenance, seconds=results.provenance.seconds | progress.seconds())
        results, stamped = structs.replace(results, provenance=provenance), stamp(source.extract, study, folder)
        files = model_files(results, model) | {"audit.sql": standalone.result().encode()}
        files |= page_files(cohort, results, audit, performance, stamped, model, test, drift)

        def finish(stage: Path) -> None:
            if study.report.export_r:
                export_r(cohort, results, stage)
            digests = {path.name: sha256(path) for path in sorted(stage.iterdir()) if path.is_file()}
            record = Record(audit, performance, stamped, digests, drift, appraisal.test_assessment)
            (stage / "audit.json").write_bytes(storage.to_json(record))

        write_outputs(folder, files, source.extract.files, finish)
    return Reported(audit, appraisal)
