"""The commands `fit`, `report` and `verify`."""

import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec import structs

from lsa_duck.cli.terminal import show_audit, show_model, show_performance
from lsa_duck.cohort import simulate
from lsa_duck.extract.source import Source
from lsa_duck.methods.select import Earlier
from lsa_duck.run.pipeline import open_source, run_study
from lsa_duck.settings.concerns import EngineSettings
from lsa_duck.settings.study import Study, make_study
from lsa_duck.settings.study_file import read_settings
from lsa_duck.stored.folder import MODEL_FILES, R_FILES, REPORT_FILES, check_folder, write_outputs
from lsa_duck.stored.outputs import model_files
from lsa_duck.stored.results import Results


def run(extract: str | None, out: Path, config: Path | None, given: dict[str, Any], *, audited: bool) -> bool:
    """Returns whether no check failed."""
    study = make_study(read_settings(config, given) if config else given)
    check_folder(out, MODEL_FILES + REPORT_FILES * audited + R_FILES * (audited and study.report.export_r))
    if audited:
        if study.report.export_r:
            from lsa_duck.run.r_export import check_exportable

            check_exportable(study)
        load_meanwhile("lsa_duck.run.reporting")
    reported = None
    with _opened(extract, study) as source:
        fitted = run_study(source, study, earlier=Earlier(cache=out / "cache"))
        if audited:
            from lsa_duck.run.reporting import write_report

            reported = write_report(source, fitted, out)
        else:
            write_outputs(out, model_files(fitted.results, fitted.model), source.extract.files)
    show_model(fitted.results)
    if reported:
        show_performance(reported.appraisal.assessments, study, reported.appraisal.notices)
        show_audit(reported.audit)
    print(f"Wrote {out / 'report.html' if audited else out / 'model.json'} and the files beside it.")
    return reported is None or reported.audit.passed


def load_meanwhile(job: str) -> None:
    """Import that module, and prepare the charts and the page, while the database works."""
    threading.Thread(target=lambda: (import_module(job), import_module("lsa_duck.report.render").prepare())).start()


def verify_run(folder: Path, extract: str | None, given: dict[str, Any]) -> bool:
    from lsa_duck.run.verify import verify_folder

    results = Results.load(folder / "results.json")
    # Where the run was computed is the verifier's choice, and not the stored file's.
    here = structs.asdict(EngineSettings())
    study = results.settings.replace(**here | given)
    with _opened(extract, study) as source:
        audit = verify_folder(source, results, folder)
    show_audit(audit)
    return audit.passed


@contextmanager
def _opened(extract: str | None, study: Study) -> Iterator[Source]:
    if extract is not None or (study.source.table and study.engine.engine == "spark"):
        with open_source(extract, study) as source:
            yield source
        return
    print(f"No extract was named, so this runs on {simulate.DESCRIPTION}.", file=sys.stderr)
    with (
        tempfile.TemporaryDirectory() as folder,
        open_source(simulate.write_demo(Path(folder) / "demo.parquet"), study) as source,
    ):
        yield replace(source, extract=replace(source.extract, description=simulate.DESCRIPTION))
