"""Measuring a finished run, auditing it, and writing its report."""

from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from lsa_duck.audit.run import Auditor
from lsa_duck.cohort.load import load_cohort
from lsa_duck.disclosure.clear import Findings
from lsa_duck.extract.source import Source, with_code_columns
from lsa_duck.methods import progress
from lsa_duck.run.appraisal import Appraisal, appraise, with_characteristics
from lsa_duck.run.page import Draft, sha256, stamp
from lsa_duck.run.pipeline import Run
from lsa_duck.run.r_export import export_r
from lsa_duck.run.refit import refit_figures
from lsa_duck.stored import storage
from lsa_duck.stored.checks import Audit, Record
from lsa_duck.stored.folder import write_outputs
from lsa_duck.stored.model import Model
from lsa_duck.stored.outputs import model_files
from lsa_duck.stored.stamp import Stamp


class Reported(NamedTuple):
    audit: Audit
    appraisal: Appraisal


def write_report(source: Source, run: Run, folder: Path) -> Reported:
    results, study, engine = run.results, run.results.settings, source.extract.engine
    with engine.scope():
        source = run.source or with_code_columns(source, results.code_columns)
        cohort = run.cohort or load_cohort(source, study)
        appraisal = appraise(source, cohort, results, run.model)
        performance, drift, test = appraisal.performance, appraisal.drift, appraisal.test
        refit = refit_figures(cohort, results)
        progress.step("Auditing each fold against the extract, and drawing the report")
        auditor = Auditor(source, results, run.model, performance, drift=drift)

        def drawn() -> tuple[Model, Stamp, Draft, str]:
            model, stamped = with_characteristics(run.model, cohort), stamp(source.extract, study, folder)
            draft = Draft(Findings(cohort, results, performance, stamped, model, test, drift))
            return model, stamped, draft, auditor.standalone()

        audit, meanwhile = engine.both(lambda: auditor.audit(cohort.checksum, refit), drawn)
        model, stamped, draft, audit_sql = meanwhile
        provenance = structs.replace(results.provenance, seconds=results.provenance.seconds | progress.seconds())
        results = structs.replace(results, provenance=provenance)
        files = model_files(results, model) | {"audit.sql": audit_sql.encode()}
        files |= draft.files(audit, provenance, files["results.json"])

        def finish(stage: Path) -> None:
            if study.report.export_r:
                export_r(cohort, results, stage)
            digests = {path.name: sha256(path) for path in sorted(stage.iterdir()) if path.is_file()}
            record = Record(audit, performance, stamped, digests, drift, appraisal.test_assessment)
            (stage / "audit.json").write_bytes(storage.to_json(record))

        write_outputs(folder, files, source.extract.files, finish)
    return Reported(audit, appraisal)
