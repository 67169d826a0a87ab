"""The Brier score, weighted for the censoring of the very rows that it scores."""

from collections.abc import Sequence

import numpy as np

from lsa_duck.engine.base import Relation
from lsa_duck.risk.linear import with_etas
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable

Horizons = Sequence[float] | np.ndarray


def brier_scores(table: RiskTable, models: list[Predictor], hazards: np.ndarray, horizons: Horizons) -> np.ndarray:
    """(models, horizons), on all the table's rows; NaN where nobody is followed past the horizon.

    `hazards` has the same shape: each model's baseline cumulative hazard, from its training rows.
    """
    return brier_and_null(table, models, hazards, horizons)[0]


def brier_and_null(
    table: RiskTable, models: list[Predictor], hazards: np.ndarray, horizons: Horizons
) -> tuple[np.ndarray, np.ndarray]:
    """`brier_scores`, and at each horizon the score of giving everyone the table's own Kaplan–Meier risk."""
    engine, times = table.engine, [float(horizon) for horizon in horizons]
    scores, null = np.empty((len(models), len(times))), np.empty(len(times))
    steps = engine.select("metrics/kaplan_meier", shared=True, rows=table.rows, weight=table.weight, subgroup="0")
    observed = engine.select("metrics/observed", steps=steps, horizons=times)
    size = max(1, engine.shape.scores_per_query // max(len(times), 1))
    for start in range(0, len(models) if times else 0, size):
        batch = slice(start, start + size)
        cases = [(m, h, times[h], hazard) for (m, h), hazard in np.ndenumerate(np.asarray(hazards)[batch])]
        with engine.scope():
            scored = with_hazard_ratios(table, models[batch])
            row = engine.fetch_row(
                "metrics/brier", scored=scored, steps=steps, observed=observed, cases=cases, horizons=times
            )
        scores[batch].flat[:] = [row[f"brier_{m}_{h}"] for m, h, _, _ in cases]
        null[:] = [row[f"null_{h}"] for h in range(len(times))]
    return scores, null


def with_hazard_ratios(table: RiskTable, models: list[Predictor]) -> Relation:
    """The rows with each model's eta_m and its hazard_ratio_m, from which survival follows."""
    return table.engine.select(
        "metrics/hazard_ratios", rows=with_etas(table, models, [], []), models=range(len(models))
    )
