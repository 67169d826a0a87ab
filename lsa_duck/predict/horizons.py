"""The times at which survival is predicted or judged."""

import math
from collections.abc import Iterable

from lsa_duck.errors import OptionError


def checked_horizons(horizons: Iterable[float | str], last_time: float) -> list[float]:
    """The horizons as numbers within follow-up. The refusal does not say when that ends: it is one patient's time."""
    times, problems = [], []
    for horizon in horizons:
        try:
            times.append(time := float(horizon) + 0.0)
        except (TypeError, ValueError):
            time = math.nan
        if math.isnan(time):
            problems.append(f"The horizon {str(horizon)!r} is not a number. Write horizons like 365,730.")
        elif time < 0:
            problems.append(f"The horizon {time:g} is negative. Give times since the start of follow-up.")
        elif time > last_time:
            problems.append(
                f"The horizon {time:g} is beyond the cohort's follow-up, where survival is unknown. "
                "Choose an earlier one, in the units of the cohort's times."
            )
    if problems:
        raise OptionError(*problems)
    return times
