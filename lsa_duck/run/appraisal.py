"""All that a report measures of a finished run, and that `verify` measures again."""

import math
from dataclasses import dataclass

from msgspec import structs

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.disclosure.samples import described
from lsa_duck.evaluate.characteristics import characteristics
from lsa_duck.evaluate.evaluation import evaluate
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.extract.source import Source
from lsa_duck.inference.drift import proportional_hazards
from lsa_duck.methods import progress
from lsa_duck.predict.validation import held_out_patients
from lsa_duck.stored.drift import Drift
from lsa_duck.stored.model import Model
from lsa_duck.stored.performance import Assessment, Performance
from lsa_duck.stored.results import Results


@dataclass(frozen=True)
class Appraisal:
    performance: Performance  # out of fold
    drift: Drift
    test: tuple[Cohort, Assessment] | None  # the hold-out
    notices: list[str]  # of what the hold-out has that the model never saw

    @property
    def test_assessment(self) -> Assessment | None:
        return self.test[1] if self.test else None

    @property
    def assessments(self) -> list[Assessment]:
        return [assessment for assessment in (self.test_assessment, self.performance.assessment) if assessment]


def appraise(source: Source, cohort: Cohort, results: Results, model: Model) -> Appraisal:
    study, test, notices = results.settings, None, list[str]()
    progress.step("Measuring out-of-fold performance, and testing proportional hazards")
    performance, drift = cohort.engine.both(
        lambda: measure_performance(cohort, results), lambda: proportional_hazards(cohort, results)
    )
    if source.test:
        progress.step("Measuring performance on the hold-out")
        patients, notices = held_out_patients(model, source.test, study)
        # Later patients are often followed for less long, and then get horizons of their own.
        shared = performance.horizons if max(performance.horizons, default=math.inf) <= patients.last_time else None
        horizons, thresholds = study.report.horizons or shared, study.report.thresholds
        test = patients, evaluate(model, patients, sample="test", horizons=horizons, thresholds=thresholds)
    return Appraisal(performance, drift, test, notices)


def with_characteristics(model: Model, cohort: Cohort) -> Model:
    """The model with a description of its training patients, beside which a validation sets its own."""
    return structs.replace(model, characteristics=characteristics(cohort, list(described(model))))
