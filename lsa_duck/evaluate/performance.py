"""Out-of-fold performance: each fold's selected model, evaluated on that fold's held-out patients."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.folds import patient_key
from lsa_duck.design.linear_predictor import with_predictors
from lsa_duck.evaluate.assessment import assess
from lsa_duck.evaluate.by_fold import fold_risks, fold_slopes
from lsa_duck.evaluate.horizons import chosen_horizons
from lsa_duck.evaluate.subjects import Subjects
from lsa_duck.predict.hazards import Curve, make_curves
from lsa_duck.risk.baseline import baseline_hazards, baselines
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable
from lsa_duck.settings.concerns import Ties
from lsa_duck.stored.performance import Performance
from lsa_duck.stored.results import Results, combined

CARRIED = ("entry", "stop", "event", "competing", "weight", "stratum", "cluster")


def measure_performance(cohort: Cohort, results: Results) -> Performance:
    engine, outcome, report = cohort.engine, results.settings.outcome, results.settings.report
    folds, causes = len(cohort.folds), [results, *filter(None, [results.competing])]
    with engine.scope():
        # One reading of the cohort serves every fold's baseline hazard and every measure.
        scored, names = with_predictors(cohort, [combined(c.stages, k) for c in causes for k in range(folds)], "eta")
        kept = [role for role in CARRIED if role in cohort.roles] + [*cohort.subgroups.values(), "fold", "tag"]
        kept += [patient_key(cohort.roles)] * ("entry" in cohort.roles)
        rows = engine.store("metrics/columns", rows=scored.rows, kept=kept, columns=dict(zip(names, names)))
        scored, etas = (
            replace(scored, rows=rows),
            [names[start : start + folds] for start in range(0, len(names), folds)],
        )
        horizons = chosen_horizons(report.horizons, scored, cohort.last_time, outcome.unit, outcome.censor_at)

        def by_fold(values: list[str] | range) -> str:
            return f"case fold {' '.join(f'when {fold} then {value}' for fold, value in zip(cohort.folds, values))} end"

        curves = _training_curves(scored, etas, outcome.ties, horizons)
        own = [by_fold(columns) for columns in etas]
        subjects = Subjects.scored(scored, own, curves, horizons, outcome.ties, by_fold(range(folds)))
        assessment, concordance = assess(subjects, "out_of_fold", report.thresholds, folds)
        jobs: list[Callable[[Subjects, int], Any]] = [fold_slopes, fold_risks]
        slope, (brier, null_brier, deciles) = engine.each(lambda job: job(subjects, folds), jobs)
    return Performance(concordance, slope, horizons, brier, null_brier, deciles, assessment)


def _training_curves(cohort: Cohort, etas: list[list[str]], ties: Ties, horizons: list[float]) -> list[Curve]:
    """For each fold and stratum in turn. One that the fit saw holds for as long as the cohort follows it."""
    engine, last_times = cohort.engine, np.array(list(cohort.strata.values()) or [math.inf])

    def trained(rows: Cohort, columns: list[str]) -> tuple[RiskTable, list[Predictor]]:
        models = [Predictor(cohort.training(fold), slopes={eta: 1.0}) for fold, eta in zip(cohort.folds, columns)]
        return RiskTable.build(rows, dict(zip(columns, columns)), ties), models

    with engine.scope():
        table, models = trained(cohort, etas[0])
        if len(etas) == 1:  # Then risk needs a baseline at the horizons alone.
            times = np.sort(horizons)
            hazards = baseline_hazards(table, models, [0.0, *times]).reshape(len(models), 1 + len(times), -1)
            return [
                Curve(times, np.append(0.0, np.nan_to_num(hazard[1:]))[:, None], -1 if np.isnan(hazard[0]) else last)
                for by_stratum in hazards
                for hazard, last in zip(by_stratum.T, last_times)
            ]
        swapped = replace(cohort, rows=engine.select("cohort/swapped", rows=cohort.rows))
        curves = []
        for model, *causes in zip(models, baselines(table, models), baselines(*trained(swapped, etas[1]))):
            unseen = table.stratified and np.isnan(table.only(model.folds).events_by_stratum())
            curves += make_curves(causes, np.where(unseen, -1, last_times))
        return curves
