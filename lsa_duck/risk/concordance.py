"""Harrell's C, with the pairs of R's survival::concordance."""

import numpy as np

from lsa_duck.risk.linear import with_etas
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable

RANKINGS_BY_BITS = 7  # of one row, roughly: half the bits of its time key


def concordances(table: RiskTable, models: list[Predictor]) -> np.ndarray:
    """Each model's C on all the table's rows; NaN without comparable pairs.

    An event pairs with every row at risk at its time, in its stratum, but the events tied with it. The pair weighs
    the product of its weights, and scores 1 if the event has the higher eta, or a half if the two are equal.
    """
    engine, shape = table.engine, table.engine.shape
    pairs = engine.fetch_row("metrics/comparable", rows=table.rows, weight=table.weight, within=table.within)["weight"]
    if not pairs > 0:
        return np.full(len(models), np.nan)
    form = "rank" if shape.ranks_in_frames and not table.weighted else "bits"
    ranked = table.size * (1 if form == "rank" else RANKINGS_BY_BITS)
    size = max(1, min(shape.rankings_per_query, shape.ranked_rows // ranked))
    concordant = np.zeros(len(models))
    for start in range(0, len(models), size):
        with engine.scope():
            batch = models[start : start + size]
            scored = with_etas(table, batch, [], [], shared=True)
            by_model = engine.fetch(
                f"metrics/concordant_by_{form}", scored=scored, models=range(len(batch)), within=table.within
            )
        concordant[start + by_model["model"]] = by_model["weight"]
    return concordant / pairs
