"""The Brier score, weighted for the censoring of the very rows that it scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsa_duck.engine.base import Relation
from lsa_duck.engine.templates import double
from lsa_duck.risk.linear import with_etas
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable

Horizons = Sequence[float] | np.ndarray


def brier_scores(table: RiskTable, models: list[Predictor], hazards: np.ndarray, horizons: Horizons) -> np.ndarray:
    """(models, horizons), on all the table's rows; NaN where nobody is followed past the horizon.

    `hazards` has the same shape: each model's baseline cumulative hazard, from its training rows. With a last
    axis for the strata, each patient takes their own stratum's. Those whose stratum has NaN are left out altogether.
    Censoring is estimated over all strata together.
    """
    engine, times = table.engine, [float(horizon) for horizon in horizons]
    scores = np.empty((len(models), len(times)))
    if (hazards := np.asarray(hazards)).ndim == 3:
        table = _of_strata(table, ~np.isnan(hazards).any(axis=(0, 1)))
    steps = engine.select("metrics/kaplan_meier", shared=True, rows=table.rows, weight=table.weight, subgroup="0")
    observed = engine.select("metrics/observed", steps=steps, horizons=times)
    size = max(1, engine.shape.scores_per_query // max(len(times), 1))
    for start in range(0, len(models) if times else 0, size):
        batch = slice(start, start + size)
        with engine.scope():
            scored, values = _with_hazards(table, models[batch], hazards[batch])
            cases = [(m, h, times[h], hazard) for (m, h), hazard in values.items()]
            row = engine.fetch_row(
                "metrics/brier", scored=scored, steps=steps, observed=observed, cases=cases, horizons=times
            )
        scores[batch].flat[:] = [row[f"brier_{m}_{h}"] for m, h, _, _ in cases]
    return scores


def _of_strata(table: RiskTable, known: np.ndarray) -> RiskTable:
    """The rows of some strata, with slots that all of them share."""
    strata = table.engine.upload("strata", {"stratum": np.flatnonzero(known).astype(np.int32)})
    rows = table.engine.select("risk/of_strata", rows=table.rows, strata=strata)
    return replace(table, rows=rows).pooled()


def _with_hazards(table: RiskTable, models: list[Predictor], hazards: np.ndarray) -> tuple[Relation, dict[tuple, str]]:
    """The rows with their hazard ratios, and the SQL of each model's baseline at each horizon."""
    etas = with_etas(table, models, [], [])
    scored = table.engine.select("metrics/hazard_ratios", rows=etas, models=range(len(models)))
    if hazards.ndim == 2:
        return scored, {case: double(hazard) for case, hazard in np.ndenumerate(hazards)}
    names = {(m, h): f"hazard_{m}_{h}" for m, h in np.ndindex(hazards.shape[:2])}
    columns = {"stratum": np.arange(table.strata, dtype=np.int32)} | {names[case]: hazards[case] for case in names}
    by_stratum = table.engine.upload("hazards", columns)
    return table.engine.select("risk/of_strata", rows=scored, strata=by_stratum), names
