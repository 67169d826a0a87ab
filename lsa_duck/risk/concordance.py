"""Harrell's C, with the pairs of R's survival::concordance."""

import numpy as np

from lsa_duck.risk.chain import scored_rows
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable

# The rows, over all its models, that one query ranks. Each model's ranking is held in memory.
ROWS_PER_QUERY = 2_500_000
MODELS_PER_QUERY = 10
RANKINGS_BY_BITS = 7  # of one row, roughly: half the bits of its time key


def concordances(table: RiskTable, models: list[Predictor]) -> np.ndarray:
    """Each model's C on all the table's rows; NaN without comparable pairs.

    An event pairs with every row at risk at its time but the events tied with it. The pair weighs the product
    of its weights, and scores 1 if the event has the higher eta, or a half if the two are equal.
    """
    engine = table.engine
    pairs = engine.fetch_row("metrics/comparable", scored=scored_rows(table, []))["weight"]
    if not pairs > 0:
        return np.full(len(models), np.nan)
    form = "rank" if engine.dialect == "duckdb" and not table.weighted else "bits"
    ranked = table.size * (1 if form == "rank" else RANKINGS_BY_BITS)
    size = max(1, min(MODELS_PER_QUERY, ROWS_PER_QUERY // ranked)) * engine.breadth
    concordant = np.zeros(len(models))
    for start in range(0, len(models), size):
        with engine.scope():
            batch = models[start : start + size]
            scored = scored_rows(table, batch, shared=True)
            found = engine.fetch(f"metrics/concordant_by_{form}", scored=scored, count=len(batch))
        concordant[start + found["model"]] = found["weight"]
    return concordant / pairs
