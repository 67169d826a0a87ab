"""The baseline cumulative hazard, which follows the tie method as R's survfit does."""

import numpy as np

from lsa_duck.risk.chain import make_chain, scans
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable


def baselines(table: RiskTable, models: list[Predictor]) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each model: its sample's event times, and the cumulative hazard there of a patient whose eta is 0."""
    with table.engine.scope():
        steps = table.engine.fetch("risk/baseline", hazard=make_chain(table, models, [], []).hazard, rows=table.rows)
    order = np.argsort(steps["event_time"], kind="stable")
    owners, times, hazards = (steps[name][order] for name in ("model", "event_time", "cumulative"))
    return [(times[owners == m].astype(float), hazards[owners == m]) for m in range(len(models))]


def hazard_at(baseline: tuple[np.ndarray, np.ndarray], horizons: np.ndarray | list[float]) -> np.ndarray:
    times, hazard = baseline
    return np.append(0.0, hazard)[np.searchsorted(times, horizons, side="right")]


def baseline_hazards(table: RiskTable, models: list[Predictor], horizons: list[float]) -> np.ndarray:
    """(models, horizons): the baseline cumulative hazard of each model's own sample, without fetching its curve."""
    engine, hazards = table.engine, np.zeros((len(models), len(horizons)))
    for batch in scans(table.engine, len(models), rows=table.size):
        with engine.scope():
            hazard = make_chain(table, models[batch], [], []).hazard
            baseline = engine.select("risk/baseline", hazard=hazard, rows=table.rows)
            by_model = engine.fetch("metrics/hazard_at", baseline=baseline, horizons=horizons)
        for h in range(len(horizons)):
            hazards[batch][by_model["model"], h] = by_model[f"hazard_{h}"]
    return hazards
