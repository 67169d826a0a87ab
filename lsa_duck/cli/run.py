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

from lsa_duck.cli.terminal import show_audit, show_model, step_printer
from lsa_duck.cohort import simulate
from lsa_duck.extract.source import Source
from lsa_duck.run.pipeline import Progress, open_source, run_study
from lsa_duck.settings.concerns import EngineSettings
from lsa_duck.settings.study import Study, make_study
from lsa_duck.settings.study_file import read_settings
from lsa_duck.stored import storage
from lsa_duck.stored.model import Model
from lsa_duck.stored.outputs import model_files, write_outputs
from lsa_duck.stored.results import Results


def run(extract: str | None, out: Path, config: Path | None, given: dict[str, Any], *, audited: bool) -> bool:
    """Returns whether no check failed."""
    study = make_study((read_settings(config) if config else {}) | given)
    storage.write_files(out, {})  # An unusable folder is refused before the work.
    if audited:
        if study.report.export_r:
            from lsa_duck.run.r_export import check_exportable

            check_exportable(study)
        # The charts' library loads while the database works.
        threading.Thread(target=import_module, args=["matplotlib.figure"]).start()
    say, audit = Progress(step_printer()), None
    with _opened(extract, study) as source:
        found = run_study(source, study, say, cache=out / "cache")
        if audited:
            from lsa_duck.run.reporting import write_report

            audit = write_report(source, found, say, out)
        else:
            write_outputs(out, model_files(found.results, found.model), source.extract.files)
    show_model(found.results)
    if audit:
        show_audit(audit)
    print(f"Wrote {out / 'report.html' if audited else out / 'model.json'} and the files beside it.")
    return audit is None or audit.passed


def verify_run(folder: Path, extract: str | None, given: dict[str, Any]) -> bool:
    from lsa_duck.run.reporting import verify

    results = Results.load(folder / "results.json")
    model = Model.load(folder / "model.json") if (folder / "model.json").exists() else None
    # Where the run was computed is the verifier's choice, and not the stored file's.
    here = structs.asdict(EngineSettings())
    study = results.settings.replace(**here | given)
    say = Progress(step_printer())
    with _opened(extract, study) as source:
        audit = verify(source, structs.replace(results, settings=study), model, say)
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
