"""Maximising a Cox likelihood with as few information matrices as possible.

A score costs a fraction of an information matrix. So quasi-Newton steps do the travelling, and the exact
matrix is taken only where they expect to have arrived. A Newton step from it confirms that they have.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lsa_duck.solvers.curvature import Curvature, Guess
from lsa_duck.solvers.linear import dependencies, inverse, solve

# Converged: the last step is this small as score' V score, and moves no patient's eta by more than
# MOVE through any one column. The second keeps V, which is taken before that step, exact to about MOVE.
STATISTIC = 1e-9
MOVE = 3e-6
# What is left of V's error reaches the held-out loss, by way of the path. That is held to about this.
LOSS = 4e-8
NOISE = 1e-18  # a statistic that rounding alone explains
MAX_ROUNDS = 12
PASSES_PER_ROUND = 25
USUAL_WIDTH = 125  # With more columns the exact matrix costs more passes, so more are spent to need it only once.
LONGEST_MOVE = 10.0

Evaluation = tuple[float, np.ndarray]  # log likelihood and score


@dataclass(frozen=True)
class Maximum:
    beta: np.ndarray
    covariance: np.ndarray
    statistic: float  # score' V score before the last step
    passes: int
    last: Any  # the exact answer that confirmed it


class Asked(NamedTuple):
    """The answer is an `Evaluation`; or, if `exact`, has a `loglik`, a `score` and the `information`."""

    beta: np.ndarray
    exact: bool = False


class CollinearError(Exception):
    def __init__(self, columns: dict[int, list[int]]) -> None:
        self.columns = columns


class DivergenceError(Exception):
    def __init__(self, columns: list[int]) -> None:
        self.columns = columns


def maximise(guess: Guess, spans: np.ndarray, sds: np.ndarray) -> Generator[Asked, Any, Maximum]:
    """Start from 0, with `guess` for the information. `spans` and `sds` are the columns' ranges and spreads."""
    beta, passes, stalled = np.zeros(len(spans)), 0, 0
    point = None
    if inverse(guess.information, floor=1e-7) is None:
        first = yield from _exact(beta)
        guess, point = guess._replace(information=first.information), (first.loglik, first.score)
        if inverse(first.information) is None:
            raise CollinearError(dependencies(first.information))
    for _ in range(MAX_ROUNDS):
        beta, used = yield from _travel(beta, point, guess, spans, sds)
        here, passes = (yield from _exact(beta)), passes + used + 1
        if (covariance := inverse(here.information)) is None:
            if inverse(at_zero := (yield from _exact(0 * beta)).information) is None:
                raise CollinearError(dependencies(at_zero))
            raise DivergenceError(_largest(beta * spans))
        step = covariance @ here.score
        statistic, move = float(here.score @ step), np.abs(step * spans).max()
        if statistic < _bound(beta, here.information, sds) and (move < MOVE or (statistic < NOISE and move < 1e-2)):
            return Maximum(beta + step, covariance, statistic, passes, here)
        # Towards an infinite coefficient the likelihood flattens while the steps stay long.
        # Or, once eta is held at its limit, the score promises gains that no step delivers.
        undelivered = point is not None and statistic > 1e-3 and here.loglik - point[0] < 1e-3 * statistic
        stalled = stalled + 1 if undelivered or (statistic < 1e-7 and move > 0.1) else 0
        if stalled == 2:
            break
        guess, point = guess._replace(information=here.information), (here.loglik, here.score)
    raise DivergenceError(_largest(step * spans))


def _exact(beta: np.ndarray) -> Generator[Asked, Any, Any]:
    """An answer of None says to wait for other solvers."""
    answer = None
    while answer is None:
        answer = yield Asked(beta, exact=True)
    return answer


def _travel(
    beta: np.ndarray, point: Evaluation | None, guess: Guess, spans: np.ndarray, sds: np.ndarray
) -> Generator[Asked, Evaluation, tuple[np.ndarray, int]]:
    """BFGS with step halving, until the next point promises to be converged. At a `point`, the guess is exact."""
    curvature = Curvature(guess, point[1] if point else 0.0)
    loglik, score = point or (yield Asked(beta))
    passes, previous = int(point is None), 0.0
    patience = max(1.0, len(beta) / USUAL_WIDTH)
    while passes < patience * PASSES_PER_ROUND:
        if (step := solve(information := curvature.between(score, 0 * score), score)) is None:
            break
        statistic, move = score @ step, np.abs(step * spans).max()
        shrink = patience * (min(1.0, 2 * np.sqrt(statistic / previous)) if previous else 1.0)
        if statistic * shrink**2 < _bound(beta, information, sds) and move * shrink < MOVE:
            return beta + step, passes
        if statistic < (1e-9 if move > 0.1 else NOISE) and passes > 1:
            break
        step *= min(1.0, LONGEST_MOVE / np.abs(step * sds).max())
        for _ in range(20):
            trial, trial_score = yield Asked(beta + step)
            passes += 1
            if np.isfinite(trial_score).all() and loglik - 1e-12 * (1 + abs(loglik)) <= trial < np.inf:
                break
            step = step / 2
        else:
            break
        curvature.learn(step, score, trial_score)
        beta, loglik, score, previous = beta + step, trial, trial_score, statistic
    return beta, passes


def _bound(beta: np.ndarray, information: np.ndarray, sds: np.ndarray) -> float:
    """The statistic that counts as converged. It is below STATISTIC only with few events or strong effects.

    V is wrong by about the spread of the last step's change in eta, which is sqrt(statistic / events). The loss is
    wrong by that share of its own size, which is about the variance of eta.
    """
    events = np.median(np.diag(information) / sds**2)  # Each adds about a column's variance to its information.
    loss = max(beta @ information @ beta / events, 0.25)
    return float(np.clip(events * (LOSS / loss) ** 2, NOISE, STATISTIC))


def _largest(moves: np.ndarray) -> list[int]:
    return np.flatnonzero(np.abs(moves) >= 0.2 * np.abs(moves).max()).tolist()
