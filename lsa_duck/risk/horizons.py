"""The times at which survival is predicted or judged, and the baseline hazard there."""

import math
from collections.abc import Iterable

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.errors import OptionError
from lsa_duck.risk.chain import make_chain, scans
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable

DAYS = (30, 90, 180, 365, 730, 1095, 1825, 3650)
LIKE_DAYS = (200, 20_000)  # follow-up of this length is taken to be in days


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


def default_horizons(cohort: Cohort) -> list[float]:
    """The last three round numbers before nine in ten rows have ended."""
    end = cohort.engine.fetch_row("metrics/follow_up", rows=cohort.rows)["most"] or cohort.last_time
    if end <= 0:
        return []
    power = math.floor(math.log10(end))
    decimals = [float(f"{digit}e{exponent}") for exponent in (power - 1, power) for digit in (1, 2, 5)]
    return [float(time) for time in (DAYS if LIKE_DAYS[0] <= end <= LIKE_DAYS[1] else decimals) if time < end][-3:]


def baseline_hazards(table: RiskTable, models: list[Predictor], horizons: list[float]) -> np.ndarray:
    """(models, horizons): the baseline cumulative hazard of each model's own sample, without fetching its curve."""
    engine, hazards = table.engine, np.zeros((len(models), len(horizons)))
    for batch in scans(table.engine, len(models)):
        with engine.scope():
            hazard = make_chain(table, models[batch], [], []).hazard
            baseline = engine.select("risk/baseline", hazard=hazard, rows=table.rows)
            found = engine.fetch("metrics/hazard_at", baseline=baseline, horizons=horizons)
        for h in range(len(horizons)):
            hazards[batch][found["model"], h] = found[f"hazard_{h}"]
    return hazards
