"""Linear algebra on information matrices, done on their correlation scale so that units do not matter."""

from collections.abc import Callable

import numpy as np

# A column is collinear when the others leave less than this share of its variance unexplained.
COLLINEAR = 1e-11


def inverse(matrix: np.ndarray, floor: float = COLLINEAR) -> np.ndarray | None:
    """The inverse of a symmetric matrix, or None unless it is finite and positive definite."""

    def invert(correlation: np.ndarray, scale: np.ndarray) -> np.ndarray | None:
        root = np.linalg.cholesky(correlation)
        if np.diag(root).min() ** 2 < floor:
            return None
        half = np.linalg.inv(root) / scale
        return half.T @ half

    return _on_correlations(matrix, invert)


def solve(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray | None:
    """A positive-definite matrix's inverse times a vector, for less than the inverse; None if it proves not to be."""
    solution = _on_correlations(matrix, lambda correlation, scale: np.linalg.solve(correlation, vector / scale) / scale)
    return solution if solution is not None and 0 <= solution @ vector < np.inf else None


def _on_correlations(
    matrix: np.ndarray, work: Callable[[np.ndarray, np.ndarray], np.ndarray | None]
) -> np.ndarray | None:
    """`work` on the correlations and the scale, or None for a matrix that has none or is singular."""
    if not np.isfinite(matrix).all() or (np.diag(matrix) <= 0).any():
        return None
    scale = np.sqrt(np.diag(matrix))
    try:
        return work(matrix / np.outer(scale, scale), scale)
    except np.linalg.LinAlgError:
        return None


def dependencies(matrix: np.ndarray) -> dict[int, list[int]]:
    """Each column that earlier ones explain, with those that do. A column without variance has none."""
    scale = np.sqrt(np.where(np.diag(matrix) > 0, np.diag(matrix), np.inf))
    correlation = matrix / np.outer(scale, scale)
    left, kept, explained = correlation.copy(), list[int](), {}
    for j in range(len(matrix)):
        if left[j, j] < 10 * COLLINEAR:
            slopes = np.linalg.solve(correlation[np.ix_(kept, kept)], correlation[kept, j])
            explained[j] = [i for i, slope in zip(kept, slopes) if abs(slope) > 1e-5]
        else:
            kept.append(j)
            left -= np.outer(left[j], left[j]) / left[j, j]
    return explained


def secant_update(curvature: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    """BFGS: make the curvature agree with the fall in the score, `change`, that a step caused."""
    pushed = curvature @ step
    if not change @ step > 1e-8 * (pushed @ step) > 0:
        return curvature
    return curvature + np.outer(change, change) / (change @ step) - np.outer(pushed, pushed) / (pushed @ step)
