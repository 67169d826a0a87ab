"""The Cox lasso on the indicators of one factor, without a levels × levels matrix.

Indicators never overlap. So with the baseline hazard's shape held still, the lasso separates by level and has
a closed form. Each round solves that and then lets the hazard follow. Alone, that would crawl where levels barely
share a risk set, so each round also goes on to where the last rounds were heading (Anderson's acceleration).
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Generator

import numpy as np

from lsa_duck.solvers.newton import Evaluation

TOLERANCE = 1e-9
MAX_ROUNDS = 1000
MEMORY = 40  # rounds, or fewer beyond 5,000 levels
LONGEST_LEAP = 2.0


def level_lasso(
    events: np.ndarray, penalty: np.ndarray, start: np.ndarray, tolerance: float = TOLERANCE
) -> Generator[np.ndarray, Evaluation, np.ndarray | None]:
    """Minimise −loglik + sum(penalty * |beta|). Returns None if it does not converge."""
    beta, (loglik, score) = start, (yield start)
    rounds: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=max(4, MEMORY * 5000 // max(5000, len(start))))
    for _ in range(MAX_ROUNDS):
        expected = np.where(events - score > 1e-12, events - score, 0.0)
        solved = _separated(events, penalty, expected * np.exp(-beta))
        if np.ptp(solved - beta) < tolerance:
            return solved
        rounds.append((beta, solved))
        leap = _leap(np.array(rounds), np.sqrt(expected))
        leap *= np.sign(leap @ (score - penalty * np.sign(solved)))  # downhill
        floor = loglik - penalty @ np.abs(beta) - 1e-13 * (1 + abs(loglik))
        for share in (1.0, 0.25, 0.0):  # Without a leap, the objective always falls.
            beta = solved + share * leap
            beta[beta * solved <= 0] = 0
            loglik, score = yield beta
            if loglik - penalty @ np.abs(beta) >= floor:
                break
    return None


def _leap(rounds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From the last round's end, to the blend of all rounds' ends whose moves most nearly cancel."""
    starts, ends = rounds[:, 0], rounds[:, 1]
    moves = (ends - starts) * weights
    changes = moves[:-1] - moves[-1]
    lengths = np.linalg.norm(changes, axis=1) + 1e-300
    blend = np.linalg.lstsq(changes.T / lengths, -moves[-1], rcond=1e-10)[0] / lengths
    leap = blend @ (ends[:-1] - ends[-1]) * (ends[-1] != 0)
    return leap / max(1.0, np.abs(leap).max() / LONGEST_LEAP)


def _separated(events: np.ndarray, penalty: np.ndarray, at_zero: np.ndarray) -> np.ndarray:
    """At the optimum a level's expected events lie within its penalty of the observed, and all sum to the observed."""
    at_risk = at_zero > 0
    fewest, most, base = (events - penalty)[at_risk], (events + penalty)[at_risk], at_zero[at_risk]

    def total(scale: float) -> float:
        return np.clip(base * scale, fewest, most).sum()

    # Between these values of the hazard's overall scale, the total is linear.
    bends = np.sort(np.concatenate([[0.0], (fewest / base)[fewest > 0], most / base]))
    above = bisect_left(bends, events.sum(), 1, len(bends) - 1, key=total)
    ends = bends[above - 1 : above + 1]
    unpenalised, beta = base * np.interp(events.sum(), [total(end) for end in ends], ends), np.zeros(len(events))
    beta[at_risk] = np.log(np.clip(unpenalised, fewest, most) / unpenalised)
    return beta
