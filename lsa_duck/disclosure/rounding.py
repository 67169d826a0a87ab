"""Figures rounded until they are no few patients' own."""

import math
from typing import NamedTuple

from lsa_duck.disclosure.threshold import Threshold

ABSENT = "–"


class Moments(NamedTuple):
    mean: float
    sd: float | None  # None for a share of patients, whose SD would only add digits to it
    places: int
    step: float = 0.0  # to which a share is rounded


def rounded_moments(mean: float, sd: float | None, patients: int, threshold: Threshold) -> Moments | None:
    """To two digits of the SD at most, and so coarsely that a small number of patients is within the last digit.

    Without an `sd`, `mean` is a share of the patients, and goes to the nearest 1, 2 or 5 in its last digit.
    """
    mean, small_share = float(f"{mean:.10g}"), (threshold.below - 1) / patients  # The order of a sum must not matter.
    if sd is None:
        least = max(small_share, 0.01 if threshold.active and 0.01 < mean < 0.99 else 0.001)
        places = -math.floor(1e-9 + math.log10(least))
        step = next(size * 10.0**-places for size in (1, 2, 5, 10) if size * 10.0**-places > least - 1e-12)
        places = -math.floor(1e-9 + math.log10(step))
        return Moments(round(step * round(mean / step), places), None, places, step) if step <= 0.2 else None
    if not sd:
        return Moments(mean, sd, 3)
    places = (1 if threshold.active else 3) - math.floor(math.log10(sd))
    if threshold.active:
        places = min(places, math.floor(1e-9 - math.log10(small_share * 2 * sd)))
    return None if 10.0**-places > sd else Moments(round(mean, places), round(sd, places), places)


def rounded_quantile(value: float, sd: float = math.inf) -> float:
    """To two digits, or to the SD's second if that is finer. In full it would be one patient's value."""
    return round(float(value), 1 - math.floor(math.log10(min(abs(value), sd or math.inf)))) if value else 0.0
