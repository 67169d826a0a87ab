"""The exact elastic net along a path, by proximal quasi-Newton steps on the true score."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from lsa_duck.solvers.curvature import Curvature, Guess
from lsa_duck.solvers.group_lasso import Group, pulls, shares, sizes, solve_group_lasso
from lsa_duck.solvers.linear import inverse
from lsa_duck.solvers.newton import LONGEST_MOVE, Asked, Evaluation

# An exact information matrix costs about this many scores, so it is taken once that many have been wasted.
INFORMATION_COST = 20
# A step leaves an error of some share of its length. The share is measured, and never believed below these:
# the first where the exact information was taken, and the second far from there.
LEAST_SHARE, GUESSED_SHARE = 0.01, 0.08


@dataclass(frozen=True)
class Penalty:
    """lambda * sum(l1 * size + l2 * size² / 2), to be added to the negative log likelihood.

    A column's size is |beta|. A group has one size, and counts once.
    """

    l1: np.ndarray
    l2: np.ndarray
    groups: list[Group] = field(default_factory=list)

    def at(self, beta: np.ndarray) -> float:
        size = sizes(beta, self.groups)
        return float(shares(len(beta), self.groups) @ (self.l1 * size + self.l2 * size**2 / 2))

    @property
    def free(self) -> np.ndarray:
        """Which columns take none."""
        return self.l1 + self.l2 == 0

    def holding(self, score: np.ndarray) -> float:
        """The least lambda whose lasso part holds its columns at 0 against this score."""
        lasso = self.l1 > 0
        return float(np.max(pulls(score, self.groups)[lasso] / self.l1[lasso], initial=0.0))

    def ridge(self) -> np.ndarray:
        """The second derivative of the squared part."""
        ridge = np.diag(self.l2)
        for columns, root in self.groups:
            ridge[np.ix_(columns, columns)] = self.l2[columns[0]] * root.T @ root
        return ridge


@dataclass
class Path:
    betas: list[np.ndarray] = field(default_factory=list)
    logliks: list[float] = field(default_factory=list)
    converged: bool = True
    passes: int = 0


class _Point(NamedTuple):
    beta: np.ndarray
    loglik: float
    score: np.ndarray


class _Solution(NamedTuple):
    beta: np.ndarray
    loglik: float
    converged: bool


def penalised_path(
    guess: Guess,
    penalty: Penalty,
    lambdas: np.ndarray,
    scale: np.ndarray,
    *,
    tol: float,
    max_iter: int,
    abreast: int = 1,
    look_ahead: bool = False,
    finished: Callable[[Path], bool] = lambda path: False,
) -> Generator[Asked, Any, Path]:
    """Solve for each lambda until its error, on columns over `scale`, is within `tol`.

    So many lambdas are solved `abreast`: a request has a row of coefficients for each, and is answered by a list.
    They all teach one curvature, and a new one starts from the furthest point yet. With `look_ahead`, that curvature
    starts as the exact information near the middle of the path. It only steers: a solution is where the true score
    meets the optimality conditions.
    """
    zero, path = np.zeros(len(scale)), Path(passes=1)
    singular = inverse(guess.information, floor=1e-7) is None
    (origin,) = yield Asked(zero[None], exact=singular)
    curvature = (
        Curvature(guess._replace(information=origin.information), origin.score) if singular else Curvature(guess)
    )
    tracer = _Tracer(guess, curvature, penalty, scale, _Point(zero, *origin[:2]), abreast)
    if look_ahead:
        yield from tracer.look_ahead(lambdas[len(lambdas) // 2])
    running: dict[int, tuple[Generator[np.ndarray, Evaluation, _Solution], np.ndarray]] = {}
    solved: dict[int, _Solution] = {}

    def advance(k: int, solver: Generator[np.ndarray, Evaluation, _Solution], answer: Any = None) -> None:
        try:
            running[k] = solver, solver.send(answer)
        except StopIteration as stop:
            solved[k] = stop.value
            running.pop(k, None)

    while True:
        for k in range(len(path.betas), len(lambdas)):
            if len(running) < tracer.abreast and k not in running and k not in solved:
                advance(k, tracer.settle(k, lambdas[k], tol, max_iter))
        while solution := solved.pop(len(path.betas), None):
            path.betas.append(solution.beta)
            path.logliks.append(solution.loglik)
            path.converged &= solution.converged
            if finished(path) or len(path.betas) == len(lambdas):
                return path
        if tracer.wasted >= INFORMATION_COST:
            if tracer.abreast > 1:  # One curvature cannot serve so many, so fewer start again.
                tracer.abreast, tracer.points = tracer.abreast // 2, {min(running): tracer.points[min(running)]}
                running.clear()
            tracer.adopt(tracer.furthest.beta, *(yield Asked(tracer.furthest.beta[None], exact=True)))
            continue
        answers = yield Asked(np.array([beta for _, beta in running.values()]))
        path.passes += 1
        for (k, (solver, _)), answer in zip(list(running.items()), answers):
            advance(k, solver, answer)


class _Tracer:
    """What the lambdas of one path share."""

    def __init__(
        self, guess: Guess, curvature: Curvature, penalty: Penalty, scale: np.ndarray, origin: _Point, abreast: int
    ) -> None:
        self.guess, self.curvature, self.penalty, self.scale = guess, curvature, penalty, scale
        self.ridge, self.abreast, self.wasted = penalty.ridge(), abreast, 0.0
        self.share = 1.0  # of its length, that recent steps left as error
        self.points = {0: origin}  # how far each lambda has come
        self.exact_at: np.ndarray | None = None
        # A little damping keeps the steps finite where columns are collinear.
        largest = np.max(np.diag(curvature.between(origin.score, origin.score)) / scale**2)
        self.damping = np.diag(1e-9 * largest * scale**2 + 1e-300)

    @property
    def furthest(self) -> _Point:
        return self.points[max(self.points)]

    def adopt(self, beta: np.ndarray, exact: Any) -> None:
        self.curvature = Curvature(self.guess._replace(information=exact.information), exact.score)
        self.exact_at, self.wasted = beta, 0

    def look_ahead(self, value: float) -> Generator[Asked, Any, None]:
        beta, _ = self.aim(self.furthest, value)
        (exact,) = yield Asked(beta[None], exact=True)
        if self.improves(self.furthest, value, beta, exact.loglik, exact.score):
            self.adopt(beta, exact)

    def settle(self, k: int, value: float, tol: float, max_iter: int) -> Generator[np.ndarray, Evaluation, _Solution]:
        point, previous = self.furthest, 0.0
        for used in range(max_iter + 1):
            target, loglik = self.aim(point, value)
            step = target - point.beta
            size = np.abs(step * self.scale).max()
            if previous:
                self.share = max(self.share / 2 ** (1 / self.abreast), min(1.0, 2 * size / previous))
            self.points[k] = point
            if size * max(self.share, self.least_share(target)) <= tol:
                return _Solution(target, loglik, True)
            if used == max_iter:
                break
            step *= min(1.0, LONGEST_MOVE / size)
            for _ in range(60):
                loglik, score = yield point.beta + step
                if self.improves(point, value, point.beta + step, loglik, score):
                    break
                step, self.wasted = step / 2, self.wasted + 1 / self.abreast
            self.curvature.learn(step, point.score, score)
            point, previous = _Point(point.beta + step, loglik, score), size
            self.wasted += (used >= 3) / self.abreast
        return _Solution(point.beta, point.loglik, False)

    def aim(self, point: _Point, value: float) -> tuple[np.ndarray, float]:
        """The solution as it looks from a point, and its log likelihood. The curvature on the way depends on it."""
        target, arrival = point.beta, point.score
        for _ in range(3):
            information, assumed = self.curvature.between(point.score, arrival), self.curvature.spreads(arrival)
            steering = information + self.damping
            linear, l1 = point.score + steering @ point.beta, value * self.penalty.l1
            target = solve_group_lasso(steering + value * self.ridge, linear, l1, target, self.penalty.groups)
            arrival = point.score - information @ (target - point.beta)
            if np.abs(self.curvature.spreads(arrival) / assumed - 1).max() < LEAST_SHARE / 3:
                break
        return target, point.loglik + (point.score + arrival) @ (target - point.beta) / 2

    def improves(self, point: _Point, value: float, beta: np.ndarray, loglik: float, score: np.ndarray) -> bool:
        floor = point.loglik - value * self.penalty.at(point.beta) - 1e-12 * (1 + abs(point.loglik))
        return bool(np.isfinite(score).all() and floor <= loglik - value * self.penalty.at(beta) < np.inf)

    def least_share(self, beta: np.ndarray) -> float:
        """How wrong the curvature may be in directions that no step has tried."""
        if self.exact_at is None:
            return GUESSED_SHARE
        return min(GUESSED_SHARE, LEAST_SHARE + np.abs((beta - self.exact_at) * self.scale).max() / 2)
