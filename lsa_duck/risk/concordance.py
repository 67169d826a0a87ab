"""Harrell's C, with the pairs of R's survival::concordance."""

import numpy as np

from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.engine.templates import ONE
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
    keys = {"within": table.within, "by": [], "cases": {"pairs": table.weight}}
    pairs = engine.fetch_row("metrics/comparable", rows=table.rows, weight=table.weight, **keys)["pairs"]
    if not pairs > 0:
        return np.full(len(models), np.nan)
    form = _form(engine, table.weighted)
    ranked = table.size * (1 if form == "rank" else RANKINGS_BY_BITS)
    size = max(1, min(shape.rankings_per_query, shape.ranked_rows // ranked))
    concordant = np.zeros(len(models))
    for start in range(0, len(models), size):
        with engine.scope():
            batch = models[start : start + size]
            scored = with_etas(table, batch, [], [], shared=True)
            by_model = engine.fetch(f"metrics/concordant_by_{form}", scored=scored, models=range(len(batch)), **keys)
        concordant[start + by_model["model"]] = by_model["pairs"]
    return concordant / pairs


def concordant_pairs(
    engine: Engine, rows: Relation, weighted: bool, by: list[str], within: list[str], cases: list[str]
) -> tuple[Columns, Columns]:
    """The weight of the concordant pairs and of all pairs, for each value of the keys `by` and each of the `cases`.

    `rows` has slot, event, eta_0, weight, the keys, and the events' weight in each case. Pairs agree in all the keys.
    """
    keys = {"within": by + within, "by": by, "cases": {name: name for name in cases}}
    return (
        engine.fetch(f"metrics/concordant_by_{_form(engine, weighted)}", scored=rows, models=[0], **keys),
        engine.fetch("metrics/comparable", rows=rows, weight="weight" if weighted else ONE, **keys),
    )


def _form(engine: Engine, weighted: bool) -> str:
    return "rank" if engine.shape.ranks_in_frames and not weighted else "bits"
