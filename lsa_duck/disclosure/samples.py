"""A paper's first tables: who is in each sample, and for how long they were followed.

Shares are rounded as the means are, and never given as counts, since two columns that nearly agree could be subtracted.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lsa_duck.disclosure.labels import Labels, rare_last
from lsa_duck.disclosure.rounding import ABSENT, Moments, rounded_moments, rounded_quantile
from lsa_duck.disclosure.splines import number_of
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.stored.characteristics import Characteristics, Distribution
from lsa_duck.stored.model import Model
from lsa_duck.stored.recipe import MISSING_LEVEL

MOST_DESCRIBED = 40  # variables: beyond that, only those that the model uses
DESCRIBED_CODES = 20  # of those that stay rows: the ones that move the linear predictor most

Cell = Moments | list[float] | str | None


class FollowUp(NamedTuple):
    patients: int | None
    events: int | None
    competing: int | str | None
    person_time: float | str | None
    median: float | str | None


class Trait(NamedTuple):
    variable: str
    level: str
    statistic: str  # mean, quartiles, share or missing
    cells: list[Cell]  # by sample

    @property
    def shift(self) -> float | None:
        """The last sample's mean less the first's, in their pooled SDs. It is made of the figures as they are shown."""
        first, last = self.cells[0], self.cells[-1]
        if not (isinstance(first, Moments) and isinstance(last, Moments)):
            return None
        variance = sum(m.mean * (1 - m.mean) if m.sd is None else m.sd**2 for m in (first, last)) / 2
        return (last.mean - first.mean) / math.sqrt(variance) if variance else None


@dataclass(frozen=True)
class Samples:
    follow_up: dict[str, FollowUp]  # by sample, the training one first
    traits: list[Trait]


def described(model: Model) -> dict[str, list[str]]:
    """The variables of the table, each with its kept levels. Pooled and encoded ones are never named."""
    columns = [pair for cause in model.causes for pair in zip(cause.preprocessing.columns, cause.beta) if pair[1]]
    used = {name for column, _ in columns for name in column.term}
    strongest = sorted(columns, key=lambda pair: -abs(pair[1]) * pair[0].sd)
    codes = list(dict.fromkeys(column.name for column, _ in strongest if column.is_code))[:DESCRIBED_CODES]
    variables = [name for name in model.inputs if name in used or len(model.inputs) <= MOST_DESCRIBED]
    return {name: model.preprocessing.rule(name).levels or [] for name in [*variables, *sorted(codes)]}


def samples_view(
    samples: dict[str, Characteristics],
    levels: dict[str, list[str]],
    hidden: set[tuple[str, str]],
    threshold: Threshold,
    label: Labels,
) -> Samples:
    """`levels` has the variables to describe, each with the levels that may be named.

    `hidden` is of the first sample: a variable and moments or missing, as in `Exposure.statistics`.
    """
    by_sample = [
        {
            (variable.name, *row): cell
            for variable in sample.variables
            if variable.name in levels
            for *row, cell in _cells(variable, levels[variable.name], sample, set() if s else hidden, threshold)
        }
        for s, sample in enumerate(samples.values())
    ]
    order = {name: j for j, name in enumerate(levels)}
    keys = sorted(dict.fromkeys(key for cells in by_sample for key in cells), key=lambda key: order[key[0]])
    traits = [
        Trait(
            number_of(label(name)),
            label.level(name, level),
            kind,
            [cells.get((name, level, kind), ABSENT) for cells in by_sample],
        )
        for name, level, kind in keys
    ]
    traits = rare_last(traits, lambda trait: trait.variable)
    return Samples({name: _follow_up(sample, threshold) for name, sample in samples.items()}, traits)


def _follow_up(sample: Characteristics, threshold: Threshold) -> FollowUp:
    if threshold.small(sample.patients):
        return FollowUp(None, None, None, None, None)
    few = threshold.small(sample.events, sample.competing, sample.patients - sample.events - sample.competing)
    events, competing = (None, None) if few else (sample.events, sample.competing)
    median: float | str | None = ABSENT
    if (middle := sample.median_follow_up) is not None:
        median = rounded_quantile(middle) if threshold.active else middle
        median = None if threshold.active and sample.beyond_median < threshold.below else median
    person_time = ABSENT if math.isnan(sample.person_time) else float(f"{sample.person_time:.3g}")
    return FollowUp(sample.patients, events, competing, person_time, median)


def _cells(
    variable: Distribution,
    levels: list[str],
    sample: Characteristics,
    hidden: set[tuple[str, str]],
    threshold: Threshold,
) -> Iterator[tuple[str, str, Cell]]:
    each = sample.patients / sample.rows  # With start/stop rows, a row is so much of a patient.
    known = each * (sample.rows - variable.missing)
    no_moments = (variable.name, "moments") in hidden or threshold.small(known)

    def share(rows: int, hide: bool) -> Cell:
        if hide or threshold.small(each * rows, each * (sample.rows - rows)):
            return None
        return rounded_moments(rows / sample.rows, None, sample.patients, threshold)

    if variable.mean is not None and variable.sd is not None:
        dominated = variable.sd and threshold.small(each * (variable.contributors or 1))
        moments = rounded_moments(variable.mean, variable.sd, math.ceil(known), threshold)
        yield "", "mean", None if no_moments or dominated else moments
    if variable.quartiles:
        shown = [rounded_quantile(value) if threshold.active else value for value in variable.quartiles]
        if threshold.active and (spread := variable.quartiles[2] - variable.quartiles[0]):
            shown = [rounded_quantile(value, spread) for value in variable.quartiles]
        yield "", "quartiles", None if threshold.active and known < 4 * threshold.below else shown
    if variable.levels is not None and (levels or set(variable.levels) <= {"1"}):
        named = [level for level in levels if level != MISSING_LEVEL] if levels else ["1"]
        for level in named:
            yield level if levels else "", "share", share(variable.levels.get(level, 0), no_moments)
        if levels and (others := sample.rows - variable.missing - sum(variable.levels.get(n, 0) for n in named)):
            yield "other levels", "share", share(others, no_moments)
    if variable.missing:
        yield "", "missing", share(variable.missing, (variable.name, "missing") in hidden)
