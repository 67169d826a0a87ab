"""Choosing from a descending grid by its held-out losses: equation (4), and the one-standard-error rule."""

from typing import NamedTuple

import numpy as np

# Mean losses this close to the minimum tie with it, and the strongest penalty among them wins.
TIE_TOLERANCE = 1e-10


class Choice(NamedTuple):
    mean: np.ndarray
    se: np.ndarray
    best: int
    one_se: int

    def selected(self, rule: str) -> int:
        return self.one_se if rule == "1se" else self.best


def choose(losses: np.ndarray, weights: np.ndarray | None = None, allowed: np.ndarray | None = None) -> Choice:
    """`losses` has a row for each fold. Only the `allowed` grid values can be chosen."""
    mean = np.average(losses, axis=0, weights=weights)
    se = np.sqrt(np.average((losses - mean) ** 2, axis=0, weights=weights) / (len(losses) - 1))
    open_ = np.where(np.isfinite(mean) & (True if allowed is None else allowed), mean, np.inf)
    best = int(np.argmax(open_ <= open_.min() + TIE_TOLERANCE))
    return Choice(mean, se, best, int(np.argmax(open_ <= open_[best] + se[best])))
