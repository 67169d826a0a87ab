"""The exact elastic net of very many columns, by proximal quasi-Newton steps in those that can be nonzero.

Every point has the true score of all the columns, so how far it lies from the optimality conditions is measured.
"""

from collections import deque
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from lsa_duck.solvers.group_lasso import Group, pulls, solve_group_lasso
from lsa_duck.solvers.proximal import Penalty

SECANTS = 12  # the latest steps, with which the curvature is made to agree
NEAR = 0.1  # of its penalty: a column at 0 whose score comes closer, and within twice the gap, joins the working set
LONGEST_STRIDE = 0.8  # of the penalizer. A further one is reached by way of others, solved to `ON_THE_WAY`.
ON_THE_WAY = 0.25
LONGEST_MOVE = 3.0  # of the linear predictor, as a standard deviation among the events


class Point(NamedTuple):
    beta: np.ndarray
    loglik: float
    score: np.ndarray
    diagonal: np.ndarray  # roughly the information's
    penalizer: float = 0.0  # that it was last solved for,
    gap: float = np.inf  # and how far it is from that one's conditions


Steps = Generator[np.ndarray, Point, Point]  # yields coefficients, and is sent the point there


class TooManyError(Exception):
    """More coefficients would be nonzero than the solver may hold."""


class Tracer:
    """One sample's solver. A gap is the largest breach of a condition, over the penalizer times the column's `unit`.

    `correlations` gives a new matrix, roughly the information's for some columns in order. It only steers.
    """

    def __init__(
        self,
        penalty: Penalty,
        units: np.ndarray,
        spreads: np.ndarray,
        correlations: Callable[[np.ndarray], np.ndarray],
        *,
        events: float,
        most: int,
        max_iter: int,
    ) -> None:
        self.penalty, self.units, self.spreads, self.correlations = penalty, units, spreads, correlations
        self.events, self.most, self.max_iter = events, most, max_iter
        self.passes, self.converged = 0, True
        self._secants: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=SECANTS)

    def origin(self, gap: float) -> Steps:
        """The fit of the unpenalised columns alone, with the least penalizer at which that is the solution."""
        point = yield from self._at(np.zeros(len(self.units)))
        free = self.penalty.free
        for _ in range(self.max_iter):
            pull = pulls(point.score, self.penalty.groups)
            if np.max(np.abs(point.score / self.units)[free], initial=0.0) <= gap * np.max(pull / self.units):
                break
            point = yield from self._move(point, self._step(point, np.flatnonzero(free), 0.0), 0.0)
        return point._replace(penalizer=self.penalty.holding(point.score))

    def solve(self, point: Point, penalizer: float, gap: float, tol: float = np.inf) -> Steps:
        """Until the gap is within `gap`, and a step would move no coefficient by `tol` over its column's spread."""
        while penalizer < LONGEST_STRIDE**2 * point.penalizer:
            point = yield from self.solve(point, LONGEST_STRIDE * point.penalizer, ON_THE_WAY)
        for used in range(self.max_iter + 1):
            if np.count_nonzero((point.beta != 0) | (self.penalty.l1 == 0)) > self.most:
                raise TooManyError
            point = point._replace(penalizer=penalizer, gap=self._gap(point, penalizer))
            if point.gap <= gap and tol == np.inf:
                break
            step = self._step(point, self._working(point, penalizer), penalizer)
            if point.gap <= gap and np.abs(step * self.spreads).max() <= tol:
                break
            if used == self.max_iter:
                self.converged = False
                break
            point = yield from self._move(point, step, penalizer)
        return point

    def _at(self, beta: np.ndarray) -> Steps:
        self.passes += 1
        return (yield beta)

    def _gap(self, point: Point, penalizer: float) -> float:
        beta, l1, l2, groups = point.beta, penalizer * self.penalty.l1, penalizer * self.penalty.l2, self.penalty.groups
        slope = np.sign(beta) * l1 + beta * l2
        for columns, root in groups:
            size, j = np.linalg.norm(root @ beta[columns]), columns[0]
            slope[columns] = (l1[j] / size + l2[j]) * root.T @ root @ beta[columns] if size else 0.0
        breach = pulls(point.score - slope, groups) - l1 * (pulls(beta, groups) == 0)
        return float(np.max(breach / self.units, initial=0.0) / penalizer)

    def _working(self, point: Point, penalizer: float) -> np.ndarray:
        """The columns that are not 0, and those that are near to leaving it: the nearest, if there are too many."""
        groups = self.penalty.groups
        nonzero, l1 = pulls(point.beta, groups) > 0, penalizer * self.penalty.l1
        nearness = np.where(nonzero | (l1 == 0), np.inf, pulls(point.score, groups) / np.where(l1 > 0, l1, 1))
        room = min(len(l1), 2 * int(nonzero.sum()) + 200, self.most + self.most // 5)
        return np.flatnonzero(nearness >= max(1 - min(NEAR, 2 * point.gap), np.partition(nearness, -room)[-room]))

    def _step(self, point: Point, working: np.ndarray, penalizer: float) -> np.ndarray:
        """To the minimum of the quadratic model, in units that give its curvature a diagonal of about 1."""
        scale, l2 = np.sqrt(point.diagonal[working]), penalizer * self.penalty.l2[working]
        curvature = self._curvature(working, scale)
        start, step = point.beta[working] * scale, np.zeros(len(point.beta))
        linear, ridge, groups = point.score[working] / scale + curvature @ start, l2 / scale**2, []
        for columns, root in self.penalty.groups:
            if np.isin(columns, working).all():
                at = np.searchsorted(working, columns)
                groups.append(Group(at, root / scale[at]))
                curvature[np.ix_(at, at)] += l2[at[0]] * groups[-1].root.T @ groups[-1].root
                ridge[at] = 0
        curvature[np.diag_indices(len(working))] += ridge
        l1 = penalizer * self.penalty.l1[working]
        per_unit = l1 / scale
        for at, _ in groups:
            per_unit[at] = l1[at]
        target = solve_group_lasso(curvature, linear, per_unit, start, groups)
        step[working] = target / scale - point.beta[working]
        length = np.sqrt((target - start) @ curvature @ (target - start) / self.events)
        return step / max(1.0, length / LONGEST_MOVE)

    def _curvature(self, working: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """The correlations after BFGS's update for each of the latest steps that lay within the working set."""
        curvature = self.correlations(working)
        inside = [(s, y) for s, y in self._secants if np.count_nonzero(s[working]) == np.count_nonzero(s)]
        steps = np.reshape([s[working] * scale for s, _ in inside], (len(inside), len(working)))
        added, signs = np.empty((0, len(working))), np.empty(0)
        for step, pushed, (_, y) in zip(steps, steps @ curvature, inside):
            pushed, change = pushed + (signs * (added @ step)) @ added, y[working] / scale
            if change @ step > 1e-8 * (pushed @ step) > 0:
                added = np.vstack([added, change / np.sqrt(change @ step), pushed / np.sqrt(pushed @ step)])
                signs = np.append(signs, [1.0, -1.0])
        curvature += (added.T * signs) @ added
        return curvature

    def _move(self, point: Point, step: np.ndarray, penalizer: float) -> Steps:
        """Along the step, halved until the objective does not rise."""
        floor = point.loglik - penalizer * self.penalty.at(point.beta) - 1e-12 * (1 + abs(point.loglik))
        for _ in range(60):
            trial = yield from self._at(point.beta + step)
            if (
                np.isfinite(trial.score).all()
                and floor <= trial.loglik - penalizer * self.penalty.at(trial.beta) < np.inf
            ):
                break
            step = step / 2
        self._secants.append((step, point.score - trial.score))
        return trial
