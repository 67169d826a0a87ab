"""Flags, levels and missing values that say who has an event, or how long a patient is followed."""

import math
from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.screen.orders import EVENT, FOLLOW_UP
from lsa_duck.cohort.screen.sample import Drawn
from lsa_duck.engine.base import Columns, Engine, Relation

FEWEST = 10  # patients in a level, with an event and without
PURE = 0.97
BY_ABSENCE = "says who has an event by whether it is missing"
EVENTS_ONLY = "has values that only patients with an event have"


class Group(NamedTuple):
    """Sums over some patients: see sql/cohort/screen/groups.sql."""

    patients: float
    events: float
    event_time: float
    other_time: float
    places: float

    @property
    def others(self) -> float:
        return self.patients - self.events

    def share(self, drawn: Drawn) -> float:
        """Of the patients whom the group stands for, those with an event."""
        return 1 / (1 + self.others * drawn.weights[0] / (self.events * drawn.weights[1])) if self.events else 0.0

    def time(self, drawn: Drawn) -> float:
        return self.other_time * drawn.weights[0] + self.event_time * drawn.weights[1]


def measure_groups(
    engine: Engine, drawn: Drawn, row: str, numbers: list[tuple[str, float, float]], factors: list[str]
) -> dict[str, Columns]:
    """Each column's groups, by the row of each patient that `row` marks. `numbers` come with their ranges."""
    columns = [column for column, _, _ in numbers] + factors
    banded = engine.select(
        "cohort/screen/banded",
        placed=engine.select("cohort/screen/placed", sample=drawn.rows, row=row),
        numbers=numbers,
        factors=factors,
        columns=columns,
        positions=list(map(str, range(len(columns)))),
    )
    by_position = fetch_groups(engine, engine.select("cohort/screen/levels", banded=banded))
    return {columns[position]: groups for position, groups in by_position.items()}


def fetch_groups(engine: Engine, levels: Relation) -> dict[int, Columns]:
    sums = engine.fetch("cohort/screen/groups", levels=levels, fewest=FEWEST)
    sums["sums"] = np.array([sums[name] for name in Group._fields], float)
    positions, starts = np.unique(sums["position"], return_index=True)
    return {
        position: {name: values[..., start:end] for name, values in sums.items()}
        for position, start, end in zip(positions.tolist(), starts, [*starts[1:], None])
    }


def event_fault(groups: Columns, drawn: Drawn) -> str | None:
    patients, events, levels = (groups[name].sum() for name in ("patients", "events", "levels"))
    if min(events, patients - events) < FEWEST:
        return None
    for members in _divisions(groups):
        by_absence = any(np.array_equal(side, groups["is_missing"]) for side in (members, ~members))
        if _marks_events(_sum(groups, members), _sum(groups, ~members), drawn):
            return BY_ABSENCE if by_absence else EVENT
        if _events_only(groups, members, drawn):
            return BY_ABSENCE if by_absence else EVENTS_ONLY
    explained = _explained(patients, levels, events, events, groups["explained_events"].sum())
    return EVENT if levels > 2 * FEWEST and explained >= 0.9 else None


def follow_up_fault(groups: Columns, drawn: Drawn) -> str | None:
    sums = (groups[name].sum() for name in ("events", "event_levels", "places", "place_squares", "explained_places"))
    if _explained(*sums) >= 0.85:
        return FOLLOW_UP
    for members in _divisions(groups):
        inside, outside = _sum(groups, members), _sum(groups, ~members)
        parted = min(inside.events, outside.events) >= 2 * FEWEST and _lead(inside, outside)[0] >= 0.495
        if parted and _rate_ratio(inside, outside, drawn) >= 2:
            return "says whether follow-up reached a certain length"
    return None


def _divisions(groups: Columns) -> list[np.ndarray]:
    """Each group against the rest, the missing values first, and those with many events against those with few."""
    large = sorted(np.flatnonzero(groups["patients"] >= FEWEST), key=lambda index: not groups["is_missing"][index])
    chosen = [np.arange(len(groups["patients"])) == index for index in large]
    if len(large) > 2:
        chosen.append(groups["events"] * groups["patients"].sum() > groups["patients"] * groups["events"].sum())
    return [side for members in chosen if members.any() and not members.all() for side in (members, ~members)]


def _events_only(groups: Columns, members: np.ndarray, drawn: Drawn) -> bool:
    """Whether these groups hold events alone, which neither chance nor a high risk explains."""
    inside, outside = _sum(groups, members), _sum(groups, ~members)
    censored_by_chance = inside.patients * (inside.others + outside.others) / (inside.patients + outside.patients)
    if inside.share(drawn) < PURE or censored_by_chance < max(15, 20 * inside.others):
        return False
    if np.array_equal(~members, groups["is_missing"]):
        return _rate_ratio(inside, outside, drawn) >= 1.2
    # A middling level of a strong predictor has its events after some levels and before others.
    rivals = ~members & (groups["patients"] >= FEWEST) & (groups["events"] >= 0.9 * groups["patients"])
    lead, error = _lead(inside, outside)
    return not rivals.any() and abs(lead) < 0.1 and error < 0.09 and _rate_ratio(inside, outside, drawn) >= 2


def _sum(groups: Columns, members: np.ndarray) -> Group:
    return Group(*(groups["sums"] @ members).tolist())


def _marks_events(inside: Group, outside: Group, drawn: Drawn) -> bool:
    """Whether nearly all the events are inside, and few others."""
    events, others = inside.events + outside.events, inside.others + outside.others
    youden = inside.events / events - inside.others / others
    chi_square = youden**2 * (events + others) * events * others / (inside.patients * outside.patients)
    # An early index year has more events only because it has more time.
    if youden < 0.7 or chi_square < 30 or _rate_ratio(inside, outside, drawn) < 2:
        return False
    # Those who are honestly at a high risk also have their events sooner than the others who have one.
    lead, error = _lead(inside, outside)
    if youden >= 0.85:
        return youden >= 0.95 or abs(lead) < max(0.1, 2.5 * error)
    return inside.share(drawn) >= 0.7 and abs(lead) < 0.07 and error < 0.05


def _rate_ratio(inside: Group, outside: Group, drawn: Drawn) -> float:
    divisor = outside.events * inside.time(drawn)
    return inside.events * outside.time(drawn) / divisor if divisor else math.inf


def _lead(inside: Group, outside: Group) -> tuple[float, float]:
    """The chance that an event inside comes before one outside, less a half, and its standard error."""
    if not (inside.events and outside.events):
        return 0.0, math.inf
    error = math.sqrt((1 / inside.events + 1 / outside.events) / 12)
    return outside.places / outside.events - inside.places / inside.events, error


def _explained(count: float, levels: float, total: float, squares: float, between: float) -> float:
    """The share of a variance that lies between levels, less what that many levels would explain by chance."""
    if count - levels < 3 * FEWEST or (spread := squares - total**2 / count) < 1e-9 * count:
        return 0.0
    return 1 - (squares - between) / (count - levels) / (spread / (count - 1))
