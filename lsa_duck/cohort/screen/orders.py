"""Numbers that put the patients in the order of their outcome. Only ranks count, so no transform hides one."""

import math
from dataclasses import dataclass

import numpy as np

from lsa_duck.cohort.screen.sample import Drawn
from lsa_duck.engine.base import Engine, Relation

EVENT, FOLLOW_UP = "is nearly the event itself", "is nearly the length of follow-up"
DATE = "looks like the date on which follow-up ends"
SURE = 5  # standard errors from chance

# Kinds of pair: whether the patient who leaves first has an event, and whether the other has one in the end.
Kinds = list[tuple[int, int]]
AT_EVENTS: Kinds = [(1, 0), (1, 1)]  # Harrell's C
AT_CENSORINGS: Kinds = [(0, 0), (0, 1)]
AMONG_EVENTS: Kinds = [(1, 1)]

# Recent dates as years, 202001, 20200131, days since 1960 or 1970, Excel's days, and seconds or their thousandths.
_DAYS = (7_000, 27_000)
_DATES = [(1990 * 10**digits, 2100 * 10**digits) for digits in (0, 2, 4, 10)] + [_DAYS, (32_000, 49_000)]
_DATES += [(_DAYS[0] * 86_400 * 1000**power, _DAYS[1] * 86_400 * 1000**power) for power in range(4)]


@dataclass(frozen=True)
class Order:
    """One number's figures from sql/cohort/screen/pairs.sql, each indexed by the kind of pair."""

    drawn: Drawn
    every: np.ndarray  # the pairs, known or not
    pairs: np.ndarray
    excess: np.ndarray
    distance: float  # between two patients, on average

    def estimate(self, kinds: Kinds, signs: tuple[int, ...] = (1, 1)) -> tuple[float, float]:
        """The share of pairs in which the patient who stays longer has the greater value, and its standard error."""
        index = tuple(np.transpose(kinds))
        weights = np.array([self.drawn.weights[first] * self.drawn.weights[second] for first, second in kinds])
        if not (pairs := self.pairs[index]).any():
            return 0.5, math.inf
        lean = float((weights * signs[: len(kinds)]) @ self.excess[index] / (weights @ pairs)) / 2
        # The rarer side of the pairs sets the standard error.
        sides = set.intersection(*map(set, kinds))
        patients = min(self.drawn.counts[side] for side in sides) * pairs.sum() / self.every[index].sum()
        return 0.5 + lean, 1 / math.sqrt(12 * min(patients, pairs.sum() / 4))

    def concordance(self, kinds: Kinds, signs: tuple[int, ...] = (1, 1)) -> float:
        """That share, or a half if it may be chance."""
        share, error = self.estimate(kinds, signs)
        return share if abs(share - 0.5) >= SURE * error else 0.5

    def fault(self, low: float, high: float) -> str | None:
        """What the number gives away, if anything. `low` and `high` are its range."""
        harrell, (timing, error) = self.estimate(AT_EVENTS)[0], self.estimate(AMONG_EVENTS)
        separation = self.concordance([(1, 0), (0, 1)], (1, -1))  # the censored patient's value is the greater
        figures = [harrell, timing, separation, *map(self.concordance, (AT_EVENTS, AT_CENSORINGS, AMONG_EVENTS))]
        rising = harrell >= 0.5
        harrell, timing, separation, at_events, at_censorings, among_events = (f if rising else 1 - f for f in figures)
        at_censorings = min(at_censorings, 0.5) if self.drawn.one_cause else at_censorings
        # An honest predictor says little about when patients are censored, and an index date little about events.
        if among_events >= 0.93 or min(at_events, at_censorings) >= 0.75:
            return f"{FOLLOW_UP} (alone, it has C = {harrell:.2f})"
        # Survival may well improve from year to year, but a late index date does not put censoring off.
        is_date = rising and any(first <= low and high <= min(last, 1.6 * low) for first, last in _DATES)
        enough = 0.55 if at_censorings >= 0.55 else 0.75 if at_censorings < 0.45 or high <= 2100 else 0.6
        if is_date and at_events >= enough:
            return f"{DATE} (alone, it has C = {harrell:.2f})"
        # An honest predictor that tells so well who has an event also tells who has it first.
        if at_events >= 0.99 or (harrell >= 0.57 and separation >= (0.93 if timing + 2 * error < 0.6 else 0.985)):
            return f"{EVENT} (it tells events from censorings in {separation:.0%} of pairs)"
        return None


def measure_orders(engine: Engine, drawn: Drawn, rows: Relation, columns: list[str]) -> dict[str, Order]:
    if not columns:
        return {}
    sums = engine.fetch("cohort/screen/pairs", sample=rows, columns=columns)

    def by_kind(name: str) -> np.ndarray:
        table = np.zeros((2, 2))
        table[sums["first_event"].astype(int), sums["second_event"].astype(int)] = np.nan_to_num(sums[name])
        return table

    return {
        column: Order(
            drawn,
            by_kind("pairs"),
            pairs := by_kind(f"{column}_pairs"),
            by_kind(f"{column}_excess"),
            float((pairs * by_kind(f"{column}_distance")).sum() / max(pairs.sum(), 1)),
        )
        for column in columns
    }
