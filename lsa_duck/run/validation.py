"""Judging a stored model on another extract."""

from pathlib import Path
from typing import Any, NamedTuple

from lsa_duck.engine.connect import connect
from lsa_duck.evaluate.evaluation import evaluate
from lsa_duck.methods import progress
from lsa_duck.predict.bands import with_bands
from lsa_duck.predict.validation import new_patients
from lsa_duck.settings.study import OF_VALIDATION, Study, make_study, picked
from lsa_duck.stored.folder import check_validation_folder, write_outputs
from lsa_duck.stored.model import Model
from lsa_duck.stored.performance import Assessment


class Validated(NamedTuple):
    assessment: Assessment
    study: Study
    notices: list[str]  # of what the patients have that the model never saw


def validate(model: Model, data: Any, given: dict[str, Any], out: Path | None, bands: list[str]) -> Validated:
    """With `out`, the page and its tables are written there.

    `given` may be a whole study.toml, of which only what describes these patients is read.
    """
    given = {setting.name: given[setting.name] for setting in picked(*OF_VALIDATION) if setting.name in given}
    if out:
        check_validation_folder(out)
    reading, banded = with_bands(model, bands)
    progress.start("Reading the extract")
    with connect(make_study(given).engine, data) as engine:
        cohort, notices, study, extract, reading = new_patients(engine, reading, data, given)
        progress.step("Measuring performance")
        asked, unit = study.report, study.outcome.unit
        assessment = evaluate(reading, cohort, horizons=asked.horizons, thresholds=asked.thresholds, unit=unit)
        if out:
            from lsa_duck.run.page import stamp, validation_files

            progress.step("Drawing the page")
            files = validation_files(cohort, model, assessment, study, stamp(extract, study, out))
            write_outputs(out, files, extract.files)
    return Validated(assessment, study, banded + notices)
