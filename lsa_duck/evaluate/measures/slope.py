"""Whether predicted risks are too extreme or too shrunken."""

from typing import NamedTuple

import numpy as np

from lsa_duck.evaluate.subjects import Figures, Forecast, Scored
from lsa_duck.risk.information import exact
from lsa_duck.risk.likelihood import scores
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.table import RiskTable
from lsa_duck.solvers.lockstep import run_together
from lsa_duck.solvers.newton import CollinearError, DivergenceError, maximise

WIDEST_START = 15.0  # a range of eta
NUDGE = 1e-4  # the change in eta, over its range, that the score's fall is measured across


class _Point(NamedTuple):
    loglik: float
    score: np.ndarray
    information: np.ndarray


def slope(model: Forecast, patients: Scored) -> Figures:
    return {"slope": calibration_slope(*patients) if model.beta.any() else np.nan}


def calibration_slope(table: RiskTable, eta: str) -> float:
    """The Cox coefficient of the column `eta` alone, on all the table's rows; NaN if it has no finite estimate."""
    spread = table.engine.fetch_row("metrics/spread", rows=table.rows, eta=eta, weight=table.weight)
    span, mean = spread["high"] - spread["low"], spread["mean"]
    if not span > 0 or np.isnan(spread["variance"]):
        return np.nan
    # With eta as an offset too, the fit starts from a slope of 1: unless a few patients would hold all the risk there.
    start = int(span < WIDEST_START)
    means, spans = np.array([mean]), np.array([span])
    matrix = Matrix(None, [], [eta], np.array([0]), means, spans, spans, eta if start else None, start * mean, span)

    def with_information(beta: np.ndarray) -> _Point:
        """Of one coefficient, that is the fall in its score, which one query gives. Rounding can hide a slight fall."""
        (loglik, score), (_, nudged) = scores(table, [(matrix, beta), (matrix, beta + NUDGE / span)])
        if score - nudged < 1e-10 * spread["events"] * (span + abs(mean)):
            return _Point(*exact(table, matrix, beta)[:3])
        return _Point(loglik, score, (score - nudged)[None] * span / NUDGE)

    guess = np.array([[spread["events"] * spread["variance"]]])
    solver = maximise(guess, with_information, spans, np.array([spread["sd"]]))
    try:
        (maximum,) = run_together([solver], lambda points: scores(table, [(matrix, points[0])]))
    except (CollinearError, DivergenceError):
        return np.nan
    return start + float(maximum.beta[0])
