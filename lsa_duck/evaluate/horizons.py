"""The times at which a model is judged, unless the user names some."""

import math

from lsa_duck.cohort.cohort import Cohort

DAYS = (30, 90, 180, 365, 730, 1095, 1825, 3650)
LIKE_DAYS = (200, 20_000)  # follow-up of this length is taken to be in days


def default_horizons(cohort: Cohort) -> list[float]:
    """The last three round numbers before nine in ten rows have ended."""
    end = cohort.engine.fetch_row("metrics/follow_up", rows=cohort.rows)["most"] or cohort.last_time
    if end <= 0:
        return []
    power = math.floor(math.log10(end))
    decimals = [float(f"{digit}e{exponent}") for exponent in (power - 1, power) for digit in (1, 2, 5)]
    return [float(time) for time in (DAYS if LIKE_DAYS[0] <= end <= LIKE_DAYS[1] else decimals) if time < end][-3:]
