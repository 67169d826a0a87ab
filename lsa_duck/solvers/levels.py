"""The Cox lasso on the indicators of one factor, without a levels × levels matrix.

Indicators never overlap. So with the baseline hazard's shape held still, the lasso separates by level and has
a closed form. Each round solves that and then lets the hazard follow.
"""

from collections.abc import Generator

import numpy as np

TOLERANCE = 1e-9
MAX_ROUNDS = 1000


def level_lasso(
    events: np.ndarray, penalty: np.ndarray, start: np.ndarray, tolerance: float = TOLERANCE
) -> Generator[np.ndarray, np.ndarray, np.ndarray | None]:
    """Minimise −loglik + sum(penalty * |beta|). Is sent each level's score; returns None if it does not converge."""
    beta = start
    for _ in range(MAX_ROUNDS):
        expected = events - (yield beta)
        at_zero = np.where(expected > 1e-12, expected, 0.0) * np.exp(-beta)
        earlier, beta = beta, _separated(events, penalty, at_zero)
        if np.ptp(beta - earlier) < tolerance:
            return beta
    return None


def _separated(events: np.ndarray, penalty: np.ndarray, at_zero: np.ndarray) -> np.ndarray:
    """At the optimum a level's expected events lie within its penalty of the observed, and all sum to the observed."""
    at_risk = at_zero > 0
    fewest, most, base = (events - penalty)[at_risk], (events + penalty)[at_risk], at_zero[at_risk]
    low, high = -40.0, 40.0  # the log of the hazard's overall scale
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if np.clip(base * np.exp(middle), fewest, most).sum() < events.sum() else (low, middle)
        )
    unpenalised, beta = base * np.exp(high), np.zeros(len(events))
    beta[at_risk] = np.log(np.clip(unpenalised, fewest, most) / unpenalised)
    return beta
