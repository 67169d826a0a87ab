"""The baseline cumulative hazard, which follows the tie method as R's survfit does."""

from dataclasses import dataclass

import numpy as np

from lsa_duck.engine.base import Relation
from lsa_duck.risk.chain import make_chain, scans, to_rows
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable


@dataclass(frozen=True)
class Hazard:
    """Event times, and the cumulative hazard there of a patient whose eta is 0. Sorted by stratum and time."""

    times: np.ndarray
    cumulative: np.ndarray
    strata: np.ndarray | None = None  # positions in `Cohort.strata`. A stratum without events has no entry.


def _steps(table: RiskTable, models: list[Predictor]) -> Relation:
    """The baseline of each model's own sample, left in the engine: see sql/risk/baseline.sql."""
    arrangement, _, _, hazard = make_chain(table, models, [], [], events_only=True)
    return to_rows(table.engine, "risk/baseline", arrangement, hazard=hazard, rows=table.rows, within=table.within)


def baselines(table: RiskTable, models: list[Predictor]) -> list[Hazard]:
    """The baseline of each model's own sample."""
    with table.engine.scope():
        steps = table.engine.fetch(_steps(table, models))
    steps["event_time"] = steps["event_time"].astype(float)
    order = np.lexsort([steps[name] for name in ("event_time", *table.within)])
    columns = [steps[name][order] for name in ("event_time", "cumulative", *table.within)]
    return [Hazard(*(column[steps["model"][order] == m] for column in columns)) for m in range(len(models))]


def hazard_at(baseline: Hazard, horizons: np.ndarray | list[float]) -> np.ndarray:
    """Of a baseline without strata."""
    return np.append(0.0, baseline.cumulative)[np.searchsorted(baseline.times, horizons, side="right")]


def baseline_hazards(table: RiskTable, models: list[Predictor], horizons: list[float]) -> np.ndarray:
    """(models, horizons): the baseline cumulative hazard of each model's own sample, without fetching its curve.

    A stratified table adds a last axis for the strata: 0 for one without events, NaN for one that the sample lacks.
    """
    engine, hazards = table.engine, np.zeros((len(models), len(horizons), *[table.strata] * table.stratified))
    if table.stratified:
        events = {folds: table.only(folds).events_by_stratum() for folds in {model.folds for model in models}}
        hazards += 0 * np.array([events[model.folds] for model in models])[:, None]
    for batch in scans(table.engine, len(models), rows=table.size):
        with engine.scope():
            baseline = _steps(table, models[batch])
            by_model = engine.fetch("metrics/hazard_at", baseline=baseline, horizons=horizons, within=table.within)
        for h in range(len(horizons)):
            hazards[batch, h][tuple(by_model[key] for key in ("model", *table.within))] = by_model[f"hazard_{h}"]
    return hazards
