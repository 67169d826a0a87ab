"""Whether predicted risks are the right size: the calibration slope, and deciles against Kaplan–Meier."""

from functools import partial
from typing import NamedTuple

import numpy as np

from lsa_duck.risk.brier import with_hazard_ratios
from lsa_duck.risk.information import exact
from lsa_duck.risk.likelihood import scores
from lsa_duck.risk.matrix import Matrix, Predictor
from lsa_duck.risk.table import RiskTable
from lsa_duck.solvers.lockstep import run_together
from lsa_duck.solvers.newton import CollinearError, DivergenceError, maximise

WIDEST_START = 15.0  # a range of eta


class Deciles(NamedTuple):
    """Arrays are (horizons, 10). An empty decile has counts of 0 and risks of NaN."""

    predicted: np.ndarray
    observed: np.ndarray
    events: np.ndarray
    at_risk: np.ndarray


def calibration_slope(table: RiskTable, eta: str) -> float:
    """The Cox coefficient of the column `eta` alone, on all the table's rows; NaN if it has no finite estimate."""
    found = table.engine.fetch_row("metrics/spread", rows=table.rows, eta=eta, weight=table.weight)
    span, mean = found["high"] - found["low"], found["mean"]
    if not span > 0 or np.isnan(found["information"]):
        return np.nan
    # With eta as an offset too, the fit starts from a slope of 1: unless a few patients would hold all the risk there.
    start = int(span < WIDEST_START)
    means, spans = np.array([mean]), np.array([span])
    matrix = Matrix(None, [], [eta], np.array([0]), means, spans, spans, eta if start else None, start * mean, span)
    solver = maximise(np.array([[found["information"]]]), partial(exact, table, matrix), spans, np.array([found["sd"]]))
    try:
        (maximum,) = run_together([solver], lambda points: scores(table, [(matrix, points[0])]))
    except (CollinearError, DivergenceError):
        return np.nan
    return start + float(maximum.beta[0])


def calibration_deciles(table: RiskTable, model: Predictor, hazards: np.ndarray, horizons: list[float]) -> Deciles:
    """`hazards` is the model's baseline cumulative hazard at each horizon, from its training rows."""
    engine = table.engine
    with engine.scope():
        deciles = engine.select("metrics/deciles", shared=True, scored=with_hazard_ratios(table, [model]))
        steps = engine.select("metrics/kaplan_meier", rows=deciles, weight="weight", subgroup="decile")
        observed = engine.select("metrics/observed", steps=steps, horizons=horizons)
        found = engine.fetch(
            "metrics/calibration", deciles=deciles, observed=observed, hazards=hazards, horizons=horizons
        )
    filled = Deciles(*(np.full((len(horizons), 10), empty) for empty in (np.nan, np.nan, 0.0, 0.0)))
    for name, values in filled._asdict().items():
        for h in range(len(horizons)):
            values[h, found["decile"]] = found[f"{name}_{h}"]
    return filled
