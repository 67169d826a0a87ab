"""The out-of-fold measures, fold by fold, from each training sample's selected model."""

import numpy as np

from lsa_duck.audit.forecasts import Forecasts, horizons_of
from lsa_duck.audit.likelihood import Likelihoods, Model, Rows
from lsa_duck.audit.script import Statement, Subject, Test
from lsa_duck.stored.performance import Performance
from lsa_duck.stored.results import combined

SMALL_COHORT = 200_000
SLOPE_SCALE = 100  # a slope comes from an iteration, and is held to two digits fewer

Trained = list[tuple[Rows, list[Model]]]


def check_performance(causes: list[Likelihoods], performance: Performance, *, incidences: bool) -> None:
    """`causes` has the event's first. Without `incidences`, risks under competing events are not derived."""
    event = causes[0]
    script, patients = event.script, event.patients
    items = [script.item() for _ in patients.folds]
    trained = [_trained(cause, items) for cause in causes]
    predictions = script.table("ranked", predictions=_held_out(event, trained[0], identified=len(causes) > 1))
    _check_ranking(event, predictions, items, performance)
    if not performance.horizons:
        return

    horizons = horizons_of(script, patients, performance.horizons)
    steps = event.steps(trained[0], "table")
    hazard_at = script.table("hazard_at", steps=steps, horizons=horizons, strata=patients.strata)
    risks = script.view("risks", predictions=predictions, hazard_at=hazard_at)
    if len(causes) > 1 and incidences:
        competing = _held_out(causes[1], trained[1], identified=True)
        risks = script.table(
            "incidences",
            predictions=script.view("both_causes", predictions=predictions, competing=competing),
            steps=steps,
            competing_steps=causes[1].steps(trained[1], "table"),
            horizons=horizons,
            hazard_at=hazard_at,
        )
    # Format version 1, which has no assessment, asked for follow-up beyond a horizon and gave start/stop rows a risk.
    current, full = performance.assessment is not None, event.designs.stages[0].full
    for measure in ("brier", "calibration"):
        Forecasts(script, patients, hazard_at, len(causes) > 1, current).derive(measure, predictions, risks)
    for k, (fold, item) in enumerate(zip(patients.folds, items)):
        for j, calibration in enumerate(performance.calibration):
            stored = {"brier": [performance.brier[k, j]], "null_brier": [performance.null_brier[k, j]]}
            tenths = (calibration.predicted, calibration.observed, calibration.events, calibration.at_risk)
            stored |= {
                name: values[k].tolist() for name, values in zip(("predicted", "observed", "deaths", "at_risk"), tenths)
            }
            for quantity, values in stored.items():
                undefined = current and full.rows > full.patients and quantity not in ("deaths", "at_risk")
                if undefined or incidences or quantity not in ("brier", "predicted"):
                    for place, value in enumerate(values, len(values) * j):
                        script.claim(
                            Test("performance", Subject(fold)), quantity, 0 if undefined else item, value, j=place
                        )


def _trained(likelihoods: Likelihoods, items: list[int]) -> Trained:
    designs, patients = likelihoods.designs, likelihoods.patients
    return [
        (Rows(patients.rows, designs.plain(recipe), fold), [Model(item, beta)])
        for k, (fold, item) in enumerate(zip(patients.folds, items))
        for recipe, beta in [combined(designs.stages, k)]
    ]


def _held_out(likelihoods: Likelihoods, trained: Trained, *, identified: bool) -> Statement:
    views = [
        likelihoods.predictions(rows._replace(held_out=True), models, identified=identified) for rows, models in trained
    ]
    return likelihoods.script.union("out_of_fold", views, "shared")


def _check_ranking(
    likelihoods: Likelihoods, predictions: Statement, items: list[int], performance: Performance
) -> None:
    script, patients, slopes = likelihoods.script, likelihoods.patients, []
    for fold, item, concordance, slope in zip(
        patients.folds, items, performance.concordance, performance.slope.tolist()
    ):
        script.claim(test := Test("performance", Subject(fold)), "concordance", item, concordance)
        if not np.isnan(slope):
            slopes.append((item, slope))
            script.claim(test, "newton_step", item, scale=SLOPE_SCALE * max(abs(slope), 1.0))
    # A large cohort is ranked a fold at a time, which takes less memory.
    by_fold = [script.view("one_model", predictions=predictions, model=item) for item in items]
    for ranked in by_fold if patients.count > SMALL_COHORT else [predictions]:
        script.derive("concordance", predictions=ranked, slots=patients.slots, late_entry=patients.late_entry)
    if slopes:
        sloped = script.view(
            "sloped", predictions=predictions, slopes=script.stored("slopes", slopes, model=int, slope=float)
        )
        script.derived.append(script.union("slope", [likelihoods.of_predictions(sloped)], "table"))
