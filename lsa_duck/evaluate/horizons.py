"""The times at which a model is judged, unless the user names some."""

import math
from collections.abc import Sequence

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.predict.horizons import checked_horizons

CALENDAR = {
    "hour": (1, 2, 6, 12, 24, 48, 72, 168, 720),
    "day": (1, 7, 14, 30, 90, 180, 365, 730, 1095, 1825, 3650),
    "week": (1, 2, 4, 13, 26, 52, 104, 156, 260, 520),
    "month": (1, 3, 6, 12, 24, 36, 60, 120),
}
LIKE_DAYS = (200, 20_000)  # follow-up of this length, in no known unit, is taken to be in days


def chosen_horizons(
    named: Sequence[float] | None, cohort: Cohort, last_time: float, unit: str | None, censor_at: float | None
) -> list[float]:
    """`last_time` ends the model's follow-up. A time of censoring that it and these patients reach is the last one."""
    if named:
        return list(dict.fromkeys(checked_horizons(named, last_time)))
    times = default_horizons(cohort, unit, last_time)
    if censor_at and censor_at <= min(last_time, cohort.last_time):
        return [*(time for time in times if time < 0.95 * censor_at), float(censor_at)][-3:]
    return times


def default_horizons(cohort: Cohort, unit: str | None, last_time: float = math.inf) -> list[float]:
    """The last three round numbers up to the time by which nine in ten rows have ended."""
    end = min(cohort.engine.fetch_row("metrics/follow_up", rows=cohort.rows)["most"] or cohort.last_time, last_time)
    if end <= 0:
        return []
    if not unit and LIKE_DAYS[0] <= end <= LIKE_DAYS[1]:
        unit = "days"
    calendar = [float(time) for time in CALENDAR.get((unit or "").lower().removesuffix("s"), ()) if time <= end]
    power = math.floor(math.log10(end))
    decimals = [float(f"{digit}e{exponent}") for exponent in (power - 1, power) for digit in (1, 2, 5)]
    return (calendar if len(calendar) >= 3 else [time for time in decimals if time <= end])[-3:]
