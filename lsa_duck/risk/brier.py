"""The Brier score, weighted for the censoring of the very rows that it scores."""

from collections.abc import Sequence

import numpy as np

from lsa_duck.risk.chain import scored_rows
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable

SCORES_PER_QUERY = 100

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
    steps = engine.select("metrics/kaplan_meier", shared=True, scored=scored_rows(table, []), stratum="0")
    observed = engine.select("metrics/observed", steps=steps, horizons=times)
    size = max(1, SCORES_PER_QUERY * engine.breadth // max(len(times), 1))
    for start in range(0, len(models) if times else 0, size):
        batch = slice(start, start + size)
        with engine.scope():
            found = engine.fetch_row(
                "metrics/brier",
                scored=scored_rows(table, models[batch]),
                steps=steps,
                observed=observed,
                hazards=np.asarray(hazards)[batch].tolist(),
                horizons=times,
            )
        scores[batch] = [[found[f"brier_{m}_{h}"] for h in range(len(times))] for m in range(len(models[batch]))]
        null[:] = [found[f"null_{h}"] for h in range(len(times))]
    return scores, null
