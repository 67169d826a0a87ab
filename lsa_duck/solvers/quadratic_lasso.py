"""The lasso on a p × p quadratic, solved exactly by an active set."""

import numpy as np

SLACK = 1e-13  # of the gradient's size: what rounding can leave of an optimality condition
MANY = 150  # columns, from which a factorisation repays SciPy's import and is worth using again


def solve_lasso(hessian: np.ndarray, linear: np.ndarray, penalty: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Minimise x' hessian x / 2 − linear' x + sum(penalty * |x|), for a positive-definite hessian.

    Each round solves for the active coefficients with their signs fixed. It drops all that would change sign if that
    is no worse, and otherwise stops at the first; or else it admits those whose gradient exceeds their penalty. The
    objective falls with every move, so the search ends, and it ends only where the optimality conditions hold.
    """
    scale = np.sqrt(np.diag(hessian))
    x, sign, free, faces = start.astype(float), np.sign(start), penalty == 0, _Faces(hessian, scale)
    active = (x != 0) | free

    def objective(at: np.ndarray) -> float:
        return at @ (hessian @ at / 2 - linear) + penalty @ np.abs(at)

    def admit() -> bool:
        gradient = linear - hessian @ x
        entering = np.flatnonzero(~active & (np.abs(gradient) > penalty))
        rounding = SLACK * (np.abs(linear[entering]) + np.abs(hessian[entering]) @ np.abs(x))
        entering = entering[np.abs(gradient[entering]) > penalty[entering] + rounding]
        sign[entering], active[entering] = np.sign(gradient[entering]), True
        return bool(entering.size)

    if len(x) > MANY:
        admit()
    for _ in range(100 * len(x) + 100):
        target = faces.minimum(active, linear - penalty * sign)
        crossing = active & ~free & (target * sign <= 0)
        if not crossing.any():
            x = target
            if not admit():
                return x
        elif crossing.sum() > 1 and objective(clipped := np.where(crossing, 0.0, target)) < objective(x):
            x, active[crossing] = clipped, False
        else:
            gaps = np.where(crossing & (x != 0), x - target, 1.0)
            shares = np.where(crossing, x / gaps, np.inf)
            x += shares.min() * (target - x)
            leaving = shares <= shares.min()
            x[leaving], active[leaving] = 0.0, False
    raise ArithmeticError("the lasso's active set did not settle")


class _Faces:
    """Minima of the quadratic over some columns. One factorisation serves all the sets that differ little from its."""

    def __init__(self, hessian: np.ndarray, scale: np.ndarray) -> None:
        self.hessian, self.scale, self.factored = hessian, scale, np.zeros(len(scale), bool)
        self.root, self.borders = np.empty((0, 0)), dict[int, np.ndarray]()

    def minimum(self, active: np.ndarray, linear: np.ndarray) -> np.ndarray:
        x, columns = np.zeros(len(active)), np.flatnonzero(active)
        if len(columns) > MANY:
            try:
                return self._bordered(active, linear)
            except np.linalg.LinAlgError:  # Rounding can leave a nearly singular matrix without a root.
                self.factored = np.zeros(len(active), bool)
        scale = self.scale[columns]
        correlation = self.hessian[columns][:, columns] / np.outer(scale, scale)
        x[columns] = np.linalg.solve(correlation, linear[columns] / scale) / scale
        return x

    def _bordered(self, active: np.ndarray, linear: np.ndarray) -> np.ndarray:
        """A column that has joined borders the factored matrix, and so does the constraint on one that has left."""
        from scipy.linalg import solve_triangular

        if np.count_nonzero(active != self.factored) > np.count_nonzero(active) / 5:
            self.root = np.linalg.cholesky(self.hessian[active].compress(active, axis=1))
            self.factored, self.borders = active.copy(), {}
        inside, changed = self.factored, np.flatnonzero(active != self.factored)
        new = np.array([j for j in changed if j not in self.borders], int)
        edges = np.where(inside[new, None], new[:, None] == np.flatnonzero(inside), self.hessian[new][:, inside])
        *solved, half = solve_triangular(
            self.root, np.vstack([edges, linear[inside]]).T, lower=True, check_finite=False
        ).T
        self.borders |= zip(new.tolist(), solved)
        borders, joined = (
            np.reshape([self.borders[j] for j in changed.tolist()], (len(changed), len(half))),
            active[changed],
        )
        corner = self.hessian[np.ix_(changed, changed)] * np.outer(joined, joined)
        outer = np.linalg.solve(corner - borders @ borders.T, linear[changed] * joined - borders @ half)
        x = np.zeros(len(active))
        x[inside] = solve_triangular(self.root, half - outer @ borders, lower=True, trans="T", check_finite=False)
        x[changed] = outer * joined
        return x
