"""The exact elastic net along a path, by proximal quasi-Newton steps on the true score."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field

import numpy as np

from lsa_duck.solvers.group_lasso import Group, shares, sizes, solve_group_lasso
from lsa_duck.solvers.linear import secant_update
from lsa_duck.solvers.newton import LONGEST_MOVE, Evaluation

# An exact information matrix costs about this many scores, so it is taken once that many have been wasted.
INFORMATION_COST = 20
# A step leaves an error of some share of its length. The share is measured, and never believed below this.
LEAST_SHARE = 0.03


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


def penalised_path(
    guess: np.ndarray,
    information: Callable[[np.ndarray], np.ndarray],
    penalty: Penalty,
    lambdas: np.ndarray,
    scale: np.ndarray,
    *,
    tol: float,
    max_iter: int,
    finished: Callable[[Path], bool] = lambda path: False,
) -> Generator[np.ndarray, Evaluation, Path]:
    """Each lambda starts where the last ended, and ends when its error, on columns over `scale`, is within `tol`.

    The curvature only steers: the solution is where the true score meets the optimality conditions.
    """
    beta, path = np.zeros(len(scale)), Path(passes=1)
    loglik, score = yield beta
    # A little damping keeps the steps finite where columns are collinear.
    damping = np.diag(1e-9 * np.max(np.diag(guess) / scale**2) * scale**2 + 1e-300)
    curvature, ridge, share, wasted = guess, penalty.ridge(), 1.0, 0
    for value in lambdas:
        previous = 0.0
        for used in range(max_iter + 1):
            steering = curvature + damping
            target = solve_group_lasso(
                steering + value * ridge, score + steering @ beta, value * penalty.l1, beta, penalty.groups
            )
            step = target - beta
            size = np.abs(step * scale).max()
            share = min(1.0, max(LEAST_SHARE, share / 2, 2 * size / previous)) if previous else share
            if size * share <= tol:
                break
            if used == max_iter:
                target, step, path.converged = beta, 0 * step, False
                break
            step *= min(1.0, LONGEST_MOVE / size)
            floor = loglik - value * penalty.at(beta) - 1e-12 * (1 + abs(loglik))
            for _ in range(60):
                trial, trial_score = yield beta + step
                path.passes += 1
                if np.isfinite(trial_score).all() and floor <= trial - value * penalty.at(beta + step) < np.inf:
                    break
                step, wasted = step / 2, wasted + 1
            curvature = secant_update(curvature, step, score - trial_score)
            beta, loglik, score, previous = beta + step, trial, trial_score, size
            wasted += used >= 3
            if wasted >= INFORMATION_COST:
                curvature, wasted = information(beta), 0
        path.betas.append(target)
        path.logliks.append(loglik + score @ step - step @ curvature @ step / 2)
        if finished(path):
            break
    return path
