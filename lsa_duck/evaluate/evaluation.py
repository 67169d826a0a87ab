"""Judging one model on some patients who had no part in fitting it."""

from collections.abc import Sequence

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.linear_predictor import with_predictors
from lsa_duck.evaluate.assessment import assess
from lsa_duck.evaluate.horizons import chosen_horizons
from lsa_duck.evaluate.subjects import Subjects
from lsa_duck.predict.hazards import model_curves
from lsa_duck.settings.concerns import OutcomeSettings
from lsa_duck.stored.model import Model
from lsa_duck.stored.performance import Assessment, SampleName


def evaluate(
    model: Model,
    patients: Cohort,
    *,
    sample: SampleName = "external",
    horizons: Sequence[float] | None = None,
    thresholds: Sequence[float] | None = None,
    unit: str | None = None,
) -> Assessment:
    """Every measure, for all the patients and in each of their subgroups. Their variables are the model's inputs."""
    outcome = model.outcome.settings if model.outcome else OutcomeSettings()
    times = chosen_horizons(horizons, patients, model.baseline.last_time, unit or outcome.unit, outcome.censor_at)
    curves = model_curves(model, labels=patients.strata)
    with patients.engine.scope():
        # They are new to the model, so their folds have no bearing on their encodings.
        causes = [(cause.preprocessing, cause.beta) for cause in model.causes]
        scored, etas = with_predictors(patients, causes, "eta", cross_fitted=False)
        return assess(Subjects.scored(scored, etas, curves, times, model.ties), sample, thresholds)[0]
