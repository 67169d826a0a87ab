"""The times at which a model is judged, unless the user names some."""

import math

from lsa_duck.cohort.cohort import Cohort

CALENDAR = {
    "hour": (1, 2, 6, 12, 24, 48, 72, 168, 720),
    "day": (1, 7, 14, 30, 90, 180, 365, 730, 1095, 1825, 3650),
    "week": (1, 2, 4, 13, 26, 52, 104, 156, 260, 520),
    "month": (1, 3, 6, 12, 24, 36, 60, 120),
}
LIKE_DAYS = (200, 20_000)  # follow-up of this length, in no known unit, is taken to be in days


def default_horizons(cohort: Cohort, unit: str | None) -> list[float]:
    """The last three round numbers before nine in ten rows have ended."""
    end = cohort.engine.fetch_row("metrics/follow_up", rows=cohort.rows)["most"] or cohort.last_time
    if end <= 0:
        return []
    if not unit and LIKE_DAYS[0] <= end <= LIKE_DAYS[1]:
        unit = "days"
    calendar = [float(time) for time in CALENDAR.get((unit or "").lower().removesuffix("s"), ()) if time < end]
    power = math.floor(math.log10(end))
    decimals = [float(f"{digit}e{exponent}") for exponent in (power - 1, power) for digit in (1, 2, 5)]
    return (calendar if len(calendar) >= 3 else [time for time in decimals if time < end])[-3:]
