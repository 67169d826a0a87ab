"""Harrell's C, with the pairs of R's survival::concordance."""

from dataclasses import replace
from typing import Any

import numpy as np

from lsa_duck.engine.arrangement import arrange
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.engine.templates import numbered
from lsa_duck.risk.entries import with_code_sums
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
    rows = engine.select("metrics/keyed", rows=table.rows, kept=table.within, weight=table.weight)
    pairs = engine.fetch_row("metrics/comparable", rows=rows, by=[], within=table.within)["comparable"]
    if not pairs > 0:
        return np.full(len(models), np.nan)
    ranked = table.size * (1 if _by_rank(engine, table.weighted) else RANKINGS_BY_DIGITS)
    most = shape.layers_of_few_rows if table.size <= shape.few_rows else shape.rankings_per_query
    size = max(1, min(most, shape.ranked_rows // ranked))
    return np.concatenate([_concordant(table, models[i : i + size]) for i in range(0, len(models), size)]) / pairs


def _concordant(table: RiskTable, models: list[Predictor]) -> np.ndarray:
    """In one query, whose models are columns or layers."""
    engine = table.engine
    with engine.scope():
        table, models = with_code_sums(table, models)
        rows, carried, keys, predictors, *_ = arrange(engine, table.rows, models, table.folds)
        rows = with_etas(replace(table, rows=rows), predictors, carried, [], shared=True)
        etas, layer = numbered("eta_", range(len(predictors))), ["layer"] * len(keys)
        kept = [*(f"{key} as layer" for key in keys), *table.within, *etas]
        rows = engine.select("metrics/keyed", rows=rows, kept=kept, weight=table.weight)
        sums = engine.fetch(concordant_pairs(engine, rows, etas, table.weighted, layer, layer + table.within))
    return np.bincount(sums.get("layer", sums["model"]), sums["concordant"], len(models))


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
