"""Harrell's C, with the pairs of R's survival::concordance."""

from typing import Any

import numpy as np

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.engine.templates import numbered
from lsa_duck.risk.linear import with_etas
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable

RANKINGS_BY_DIGITS = 6  # of one row, roughly


def concordances(table: RiskTable, models: list[Predictor]) -> np.ndarray:
    """Each model's C on all the table's rows; NaN without comparable pairs.

    An event pairs with every row at risk at its time, in its stratum, but the events tied with it. The pair weighs
    the product of its weights, and scores 1 if the event has the higher eta, or a half if the two are equal.
    """
    engine, shape = table.engine, table.engine.shape

    def keyed(rows: Relation, etas: list[str]) -> Relation:
        return engine.select("metrics/keyed", rows=rows, kept=[*table.within, *etas], weight=table.weight)

    pairs = engine.fetch_row("metrics/comparable", rows=keyed(table.rows, []), by=[], within=table.within)["comparable"]
    if not pairs > 0:
        return np.full(len(models), np.nan)
    ranked = table.size * (1 if _by_rank(engine, table.weighted) else RANKINGS_BY_DIGITS)
    size = max(1, min(shape.rankings_per_query, shape.ranked_rows // ranked))
    concordant = np.zeros(len(models))
    for start in range(0, len(models), size):
        with engine.scope():
            batch = models[start : start + size]
            etas = numbered("eta_", range(len(batch)))
            rows = keyed(with_etas(table, batch, [], [], shared=True), etas)
            by_model = engine.fetch(concordant_pairs(engine, rows, etas, table.weighted, [], table.within))
        concordant[start + by_model["model"]] = by_model["concordant"]
    return concordant / pairs


def concordant_pairs(
    engine: Engine, rows: Relation, etas: list[str], weighted: bool, by: list[str], within: list[str]
) -> Relation:
    """Their weight under each of the `etas`, among `rows` like those of sql/metrics/keyed.sql.

    Pairs agree in the columns `within`. They are summed `by` some of those, and perhaps their event's time_key.
    """
    keys: dict[str, Any] = {"rows": rows, "etas": etas, "by": by, "within": within}
    if _by_rank(engine, weighted):
        higher = engine.select("metrics/concordant_by_rank", **keys)
    else:
        places = engine.select("metrics/places", shared=True, **keys)
        digits = engine.select("metrics/digits", places=places, **keys)
        higher = engine.select("metrics/concordant_by_digits", digits=digits, **keys)
    return engine.select("metrics/concordant", higher=higher, **keys)


def _by_rank(engine: Engine, weighted: bool) -> bool:
    return engine.shape.ranks_in_frames and not weighted
