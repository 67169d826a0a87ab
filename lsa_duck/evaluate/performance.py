"""Measuring each fold's selected model on that fold's held-out patients. docs/metrics.md has the definitions."""

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.linear_predictor import with_predictors
from lsa_duck.evaluate.calibration import Deciles, calibration_deciles, calibration_slope
from lsa_duck.evaluate.horizons import default_horizons
from lsa_duck.predict.horizons import checked_horizons
from lsa_duck.risk.baseline import baseline_hazards
from lsa_duck.risk.brier import brier_and_null
from lsa_duck.risk.concordance import concordances
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable
from lsa_duck.stored.performance import Calibration, Performance
from lsa_duck.stored.results import Results, combined


def measure_performance(cohort: Cohort, results: Results) -> Performance:
    settings, engine = results.settings, cohort.engine
    horizons = (
        checked_horizons(settings.report.horizons, cohort.last_time)
        if settings.report.horizons
        else default_horizons(cohort)
    )
    folds = [fit.fold for fit in results.stages[0].folds if fit.fold is not None]
    models = [combined(results.stages, k) for k in range(len(folds))]
    with engine.scope():
        scored, etas = with_predictors(cohort, models, "eta")
        table = RiskTable.build(scored, {eta: eta for eta in etas}, settings.outcome.ties)
        trained = [Predictor(cohort.training(fold), slopes={eta: 1.0}) for fold, eta in zip(folds, etas)]
        hazards = baseline_hazards(table, trained, horizons)

        def measure(k: int) -> tuple[float, float, np.ndarray, np.ndarray, Deciles]:
            with engine.scope():
                held_out, model = table.subset(frozenset({folds[k]})), Predictor(None, slopes={etas[k]: 1.0})
                slope = calibration_slope(held_out, etas[k]) if models[k][1].any() else np.nan
                (brier,), null_brier = brier_and_null(held_out, [model], hazards[[k]], horizons)
                deciles = calibration_deciles(held_out, model, hazards[k], horizons)
                return concordances(held_out, [model])[0], slope, brier, null_brier, deciles

        concordance, slope, brier, null_brier, deciles = zip(*engine.each(measure, range(len(folds))))
    calibration = [
        Calibration(horizon, *(np.array(by_fold)[:, h] for by_fold in zip(*deciles)))
        for h, horizon in enumerate(horizons)
    ]
    return Performance(
        np.array(concordance), np.array(slope), horizons, np.array(brier), np.array(null_brier), calibration
    )
