"""The unpenalised fit nearest to some coefficients, on rows that may be unable to estimate every column."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsa_duck.risk.likelihood import scores
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.table import RiskTable
from lsa_duck.solvers.linear import inverse, secant_update
from lsa_duck.stored.drift import TimedSums

PASSES = 50
SCORES_FIRST = 15  # at most so many passes go without the exact information, which costs several times as much
RIDGE = 1e-9  # of the expected information, so that a column without any still has a step
INESTIMABLE = 1e3  # times the expected variance. A coefficient on its way to infinity soon has more.
LONGEST_STEP = 3.0


class Point(NamedTuple):
    """The exact sums at some coefficients."""

    loglik: float
    score: np.ndarray
    information: np.ndarray
    timed: TimedSums | None = None


class Refit(NamedTuple):
    beta: np.ndarray  # where `sums` were taken
    sums: Point
    step: np.ndarray  # from there to the maximum
    covariance: np.ndarray
    estimable: np.ndarray


def refit(
    table: RiskTable,
    matrix: Matrix,
    beta: np.ndarray,
    expected: np.ndarray,
    units: np.ndarray,
    exact: Callable[[np.ndarray], Point],
    *,
    tolerance: float,
    at_start: Point | None = None,
) -> Refit | None:
    """Climb from `beta` until no estimable column's step would move a patient's eta by `tolerance`.

    `expected` is roughly the information, and `units` are the columns' typical differences. None if it never ends.
    """
    ridge, curvature, step = RIDGE * np.diag(np.diag(expected)), expected, np.zeros(matrix.width)
    if (usual := inverse(expected + ridge)) is None:
        return None
    best, slope, move = -np.inf, None, np.inf
    for done in range(PASSES):
        sums = None if done else at_start
        if done >= SCORES_FIRST or move < tolerance:
            sums = exact(beta + step)
        loglik, score = (sums.loglik, sums.score) if sums else scores(table, [(matrix, beta + step)])[0]
        if not loglik >= best - 1e-10 * abs(loglik):
            step = step / 2
            continue
        if sums:
            curvature = sums.information
        elif slope is not None:
            curvature = secant_update(curvature, step, slope - score)
        if (covariance := inverse(curvature + ridge)) is None:
            return None
        beta, best, slope, step = beta + step, loglik, score, covariance @ score
        estimable = np.diag(covariance) < INESTIMABLE * np.diag(usual)
        move = np.abs(step * matrix.spans)[estimable].max(initial=0.0)
        if sums and move < tolerance:
            return Refit(beta, sums, step, covariance, estimable)
        step = step / max(1.0, np.abs(step * units).max() / LONGEST_STEP)
    return None
