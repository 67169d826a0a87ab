"""Out-of-fold performance: each fold's selected model, evaluated on that fold's held-out patients."""

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.linear_predictor import with_predictors
from lsa_duck.evaluate.evaluation import evaluate
from lsa_duck.evaluate.horizons import default_horizons
from lsa_duck.evaluate.subjects import Figures, Forecast, Scored
from lsa_duck.predict.horizons import checked_horizons
from lsa_duck.risk.baseline import baseline_hazards
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable
from lsa_duck.stored.performance import Calibration, Performance
from lsa_duck.stored.results import Results, combined


def measure_performance(cohort: Cohort, results: Results) -> Performance:
    engine, outcome, chosen = cohort.engine, results.settings.outcome, results.settings.report.horizons
    horizons = checked_horizons(chosen, cohort.last_time) if chosen else default_horizons(cohort, outcome.unit)
    folds = list(cohort.folds)
    models = [combined(results.stages, k) for k in range(len(folds))]
    with engine.scope():
        # One reading of the cohort serves every fold's baseline hazard and every fold's measures.
        scored, etas = with_predictors(cohort, models, "eta")
        table = RiskTable.build(scored, {eta: eta for eta in etas}, outcome.ties)
        trained = [Predictor(cohort.training(fold), slopes={eta: 1.0}) for fold, eta in zip(folds, etas)]
        hazards = baseline_hazards(table, trained, horizons)

        def out_of_fold(k: int) -> Figures:
            with engine.scope():
                held_out = Scored(table.subset(frozenset({folds[k]})), etas[k])
                return evaluate(Forecast(*models[k], outcome.ties, horizons, hazards[k]), held_out)

        by_fold = engine.each(out_of_fold, range(len(folds)))
    figures = {name: np.array([fold[name] for fold in by_fold]) for name in by_fold[0]}
    deciles = [figures[f"decile_{name}"] for name in ("predicted", "observed", "events", "at_risk")]
    calibration = [Calibration(time, *(figure[:, h] for figure in deciles)) for h, time in enumerate(horizons)]
    return Performance(
        figures["concordance"], figures["slope"], horizons, figures["brier"], figures["null_brier"], calibration
    )
