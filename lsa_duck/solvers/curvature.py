"""An estimate of the information matrix that follows the coefficients, for steering a solver.

The score alone gives a flag's share q of the expected events, and the flag's information is about events × q(1 − q).
That is most of how the matrix changes, above all for rare flags. BFGS learns the rest.
"""

from typing import NamedTuple

import numpy as np

from lsa_duck.solvers.linear import secant_update


class Guess(NamedTuple):
    """What a sample's events alone say."""

    information: np.ndarray  # where the score is 0
    rates: np.ndarray  # each flag's share of the events, and NaN for other columns
    events: float  # their total weight


class Curvature:
    """Points are known to it by their scores."""

    def __init__(self, guess: Guess, score: np.ndarray | float = 0.0) -> None:
        """Given a `score`, the guess's information is that at a point with this score."""
        self._rates, self._events = np.nan_to_num(guess.rates), guess.events
        # Nearly collinear columns are left as they are: scaling one alone would turn the direction that is nearly flat.
        scale = np.sqrt(np.maximum(np.diag(guess.information), 1e-150))
        inflation = np.diag(np.linalg.inv(guess.information / np.outer(scale, scale) + 1e-6 * np.eye(len(scale))))
        self._powers = ~np.isnan(guess.rates) / np.maximum(2.0, np.abs(inflation))
        spreads = self.spreads(score)
        self._shape = guess.information / np.outer(spreads, spreads)

    def spreads(self, score: np.ndarray | float) -> np.ndarray:
        """What each row and column of the matrix is in proportion to."""
        shares = self._rates - score / self._events
        return np.maximum(shares * (1 - shares), 1e-12) ** self._powers

    def between(self, score: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The mean information on the way from one point to another."""
        spreads = self._mean_spreads(score, other)
        return self._shape * spreads * spreads[:, None]

    def learn(self, step: np.ndarray, score: np.ndarray, other: np.ndarray) -> None:
        """Agree with a step that changed the score from one to the other."""
        spreads = self._mean_spreads(score, other)
        self._shape = secant_update(self._shape, step * spreads, (score - other) / spreads)

    def _mean_spreads(self, score: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.dot([1 / 6, 4 / 6, 1 / 6], self.spreads(np.array([score, (score + other) / 2, other])))
