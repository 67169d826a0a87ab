"""The risks at which net benefit is tabulated, and those at which its curve is drawn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

ROUND = np.array([0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, *np.arange(1, 10) / 10])
POINTS = 19  # of a curve, in even steps of at most 0.05


class Thresholds(NamedTuple):
    rising: np.ndarray  # one that is tabulated may come twice
    tabulated: np.ndarray  # whether each is


def thresholds_around(mean_risk: float, chosen: Sequence[float] | None) -> Thresholds:
    """Unless some are chosen, the round risk nearest the mean and its two neighbours. The curve goes well past all."""
    mean_risk = mean_risk if mean_risk > 0 else ROUND[0]
    nearest = int(np.clip(np.argmin(abs(np.log(ROUND / mean_risk))), 1, len(ROUND) - 2))
    named = np.unique(chosen) if chosen else ROUND[nearest - 1 : nearest + 2]
    step = min(ROUND[ROUND.searchsorted(max(3 * mean_risk, named[-1]) / POINTS)], 0.05)
    every = np.append(named, (step * np.arange(1, POINTS + 1)).round(12))
    order = np.argsort(every, kind="stable")
    return Thresholds(every[order], order < len(named))
