"""The lasso on a p × p quadratic in which some columns enter or leave together."""

from typing import NamedTuple

import numpy as np

from lsa_duck.solvers.quadratic_lasso import solve_lasso

SLACK = 1e-12  # of the gradient's size: what rounding can leave of a group's optimality condition
MAX_ROUNDS = 500


class Group(NamedTuple):
    """Columns whose size is the length of `root @ x[columns]`. They share one penalty."""

    columns: np.ndarray
    root: np.ndarray


def sizes(x: np.ndarray, groups: list[Group]) -> np.ndarray:
    """|x|, but in each column of a group, the group's size."""
    size = np.abs(x)
    for columns, root in groups:
        size[columns] = np.linalg.norm(root @ x[columns])
    return size


def pulls(gradient: np.ndarray, groups: list[Group]) -> np.ndarray:
    """In each column, the least penalty that holds it, or its group, at 0 against this gradient."""
    return sizes(gradient, [Group(columns, np.linalg.inv(root).T) for columns, root in groups])


def shares(width: int, groups: list[Group]) -> np.ndarray:
    """1 over the number of columns in each column's group, so that a sum over columns counts a group once."""
    share = np.ones(width)
    for columns, _ in groups:
        share[columns] = 1 / len(columns)
    return share


def solve_group_lasso(
    hessian: np.ndarray, linear: np.ndarray, penalty: np.ndarray, start: np.ndarray, groups: list[Group]
) -> np.ndarray:
    """Minimise x' hessian x / 2 − linear' x + the sum of penalty * size over the groups and the other columns.

    Each round solves for each group in turn, which settles the groups that are 0, and then takes one Newton step in
    all the rest together. The objective falls with every move.
    """
    groups = [group for group in groups if penalty[group.columns[0]] > 0]
    if not groups:
        return solve_lasso(hessian, linear, penalty, start)
    basis = np.eye(len(linear))  # In it, a group's size is its plain length.
    for columns, root in groups:
        basis[np.ix_(columns, columns)] = np.linalg.inv(root)
    problem = _Problem(basis.T @ hessian @ basis, basis.T @ linear, penalty, [columns for columns, _ in groups])
    x = np.linalg.solve(basis, start)
    for _ in range(MAX_ROUNDS):
        x, whole_step = problem.newton(problem.sweep(x))
        if whole_step and problem.is_solved(x):
            return basis @ x
    raise ArithmeticError("the group lasso did not settle")


class _Problem:
    def __init__(self, hessian: np.ndarray, linear: np.ndarray, penalty: np.ndarray, groups: list[np.ndarray]) -> None:
        self.hessian, self.linear, self.groups = hessian, linear, groups
        self.weights, self.single = [penalty[columns[0]] for columns in groups], penalty.copy()
        self.single[np.concatenate(groups)] = 0

    def sweep(self, x: np.ndarray) -> np.ndarray:
        x = x.copy()
        for columns, weight in zip(self.groups, self.weights):
            x[columns] = 0
            gradient = self.linear[columns] - self.hessian[columns] @ x
            if np.linalg.norm(gradient) > weight * (1 + SLACK):
                x[columns] = _one_group(self.hessian[np.ix_(columns, columns)], gradient, weight)
        return x

    def newton(self, x: np.ndarray) -> tuple[np.ndarray, bool]:
        """Away from 0 a length is smooth, so this is a plain lasso. Also says whether its step was taken whole."""
        hessian, linear, moving = self.hessian.copy(), self.linear.copy(), np.ones(len(x), dtype=bool)
        for columns, weight in zip(self.groups, self.weights):
            if size := np.linalg.norm(x[columns]):
                unit = x[columns] / size
                hessian[np.ix_(columns, columns)] += weight / size * (np.eye(len(columns)) - np.outer(unit, unit))
                linear[columns] -= weight * unit
            else:
                moving[columns] = False
        target = np.zeros(len(x))
        if moving.any():
            target[moving] = solve_lasso(
                hessian[np.ix_(moving, moving)], linear[moving], self.single[moving], x[moving]
            )
        ceiling = self._objective(x) + 1e-14 * np.abs(x) @ (np.abs(self.linear) + np.abs(self.hessian) @ np.abs(x))
        for halvings in range(40):
            trial = x + (target - x) / 2**halvings if halvings else target
            if self._objective(trial) <= ceiling:
                return trial, not halvings
        return x, False

    def is_solved(self, x: np.ndarray) -> bool:
        gradient = self.linear - self.hessian @ x
        slack = SLACK * (np.abs(self.linear) + np.abs(self.hessian) @ np.abs(x))
        for columns, weight in zip(self.groups, self.weights):
            size, pull = np.linalg.norm(x[columns]), gradient[columns]
            missed = np.linalg.norm(pull - weight * x[columns] / size) if size else np.linalg.norm(pull) - weight
            if missed > 2 * np.linalg.norm(slack[columns]):
                return False
        return True

    def _objective(self, x: np.ndarray) -> float:
        lengths = [np.linalg.norm(x[columns]) for columns in self.groups]
        return float(
            x @ self.hessian @ x / 2 - self.linear @ x + self.single @ np.abs(x) + np.dot(self.weights, lengths)
        )


def _one_group(hessian: np.ndarray, linear: np.ndarray, weight: float) -> np.ndarray:
    """The minimiser for a group alone that is not 0. Newton's method finds its length from below."""
    values, vectors = np.linalg.eigh(hessian)
    turned, size = vectors.T @ linear, 0.0
    for _ in range(100):
        unit = turned / (values * size + weight)
        length = np.linalg.norm(unit)
        step = (length - 1) * length**2 / (unit**2 @ (values / (values * size + weight)))
        size += step
        if step <= 1e-15 * size:
            break
    return vectors @ (size * turned / (values * size + weight))


def lasso_path(
    hessian: np.ndarray, linear: np.ndarray, weights: np.ndarray, lambdas: np.ndarray, groups: list[Group]
) -> np.ndarray:
    """One row for each of the descending `lambdas`, each started from the one before."""
    path = [np.zeros(len(linear))]
    for value in lambdas:
        path.append(solve_group_lasso(hessian, linear, value * weights, path[-1], groups))
    return np.array(path[1:]).reshape(len(lambdas), len(linear))
