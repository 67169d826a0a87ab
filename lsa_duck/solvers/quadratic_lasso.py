"""The lasso on a p × p quadratic, solved exactly by an active set."""

import numpy as np

SLACK = 1e-13  # of the gradient's size: what rounding can leave of an optimality condition


def solve_lasso(hessian: np.ndarray, linear: np.ndarray, penalty: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Minimise x' hessian x / 2 − linear' x + sum(penalty * |x|), for a positive-definite hessian.

    Each round solves for the active coefficients with their signs fixed, stops at the first that would
    change sign and drops it, or else admits those whose gradient exceeds their penalty. The objective falls
    with every move, so the search ends, and it ends only where the optimality conditions hold.
    """
    scale = np.sqrt(np.diag(hessian))
    hessian, linear, penalty = hessian / np.outer(scale, scale), linear / scale, penalty / scale
    x = start * scale
    sign, free = np.sign(x), penalty == 0
    active = (x != 0) | free
    for _ in range(100 * len(x) + 100):
        target = np.zeros_like(x)
        target[active] = np.linalg.solve(hessian[np.ix_(active, active)], (linear - penalty * sign)[active])
        crossing = active & ~free & (target * sign <= 0)
        if crossing.any():
            gaps = np.where(crossing & (x != 0), x - target, 1.0)
            shares = np.where(crossing, x / gaps, np.inf)
            x += shares.min() * (target - x)
            leaving = shares <= shares.min()
            x[leaving], active[leaving] = 0.0, False
            continue
        x = target
        gradient = linear - hessian @ x
        entering = ~active & (np.abs(gradient) > penalty + SLACK * (np.abs(linear) + np.abs(hessian) @ np.abs(x)))
        if not entering.any():
            return x / scale
        sign[entering], active = np.sign(gradient[entering]), active | entering
    raise ArithmeticError("the lasso's active set did not settle")
