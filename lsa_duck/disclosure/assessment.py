"""A sample's measures and curves, cleared for the page and for performance.csv alike."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import structs

from lsa_duck.disclosure.groups import Key, curve_points, shown_counts, shown_figures
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.stored.performance import Assessment, AtHorizon, Figure, Group, RiskGroups, SampleName, performance_rows

WITHHELD = "hidden: it rests on few patients, or would give away a figure that does (see --suppress-below)"


class GroupView(NamedTuple):
    column: str | None
    name: str
    patients: int | None
    events: int | None
    figures: dict[tuple[str, float | None, float | None], Figure]  # by measure, horizon and threshold
    hidden: bool  # at every horizon


class RiskGroup(NamedTuple):
    tenths: str
    predicted: float
    observed: float
    lower: float
    upper: float


@dataclass(frozen=True)
class HorizonView:
    """Everyone's curves. Each array has a row for each point, and may have none."""

    time: float
    observed: float | None
    expected: float | None
    risk_groups: list[RiskGroup]
    smooth: np.ndarray  # predicted and observed risk
    decisions: np.ndarray  # threshold, and the net benefit of the model and of treating everyone


@dataclass(frozen=True)
class AssessmentView:
    sample: SampleName
    times: list[float]  # every horizon, shown or not
    horizons: list[HorizonView]  # those that are shown
    groups: list[GroupView]  # everyone first; none with a rare level
    rare_groups: int
    unscored: dict[str, int | None]
    rows: list[tuple[str | float | None, ...]]  # of performance.csv

    @property
    def headline(self) -> HorizonView | None:
        horizons = [horizon for horizon in self.horizons if horizon.risk_groups] or self.horizons
        return horizons[-1] if horizons else None

    @property
    def reasons(self) -> list[str]:
        """Why figures could not be computed."""
        figures = (figure for group in self.groups for figure in group.figures.values())
        return [reason for reason in dict.fromkeys(figure.reason for figure in figures) if reason not in ("", WITHHELD)]

    def measures(self, times: list[float]) -> list[tuple[str, float | None]]:
        """Those given at these horizons, each with its threshold."""
        keys = dict.fromkeys((measure, risk) for measure, time, risk in self.groups[0].figures if time in times)
        return sorted(keys, key=lambda key: key[1] or 0)


def performance_table(assessments: Iterable[Assessment], suppress_below: int) -> list[tuple[str | float | None, ...]]:
    """The rows of performance.csv, under `stored.performance.COLUMNS`."""
    return [row for assessment in assessments for row in assessment_view(assessment, Threshold(suppress_below)).rows]


def assessment_view(
    assessment: Assessment, threshold: Threshold, dropped: int = 0, *, hide_counts: bool = False
) -> AssessmentView:
    """`dropped` is the rows that were excluded from the sample, which the page also gives."""
    groups, numbers = assessment.groups, itertools.count(1)
    shown, everyone = shown_figures(groups, threshold), groups[0]
    # The sample's size is printed elsewhere, so those who have a risk would give away those who have none.
    unscored = np.array([0, dropped, *assessment.unscored.values()])
    hide_unscored = threshold.small(np.subtract.outer(unscored, unscored))
    hide_counts |= threshold.small([rows - dropped for rows in assessment.unscored.values()])
    cleared, views = [], []
    for group, keys, counted in zip(groups, shown, shown_counts(groups, threshold)):
        figures = [_cleared(figure, keys) for figure in group.figures]
        rare = group.column is not None and threshold.small(group.patients)
        level = f"(rare level {next(numbers)})" if rare else group.level
        cleared.append(structs.replace(group, level=level, figures=figures))
        if not rare:
            patients, events = (group.patients, group.events) if counted and not hide_counts else (None, None)
            by_key = {(str(figure.measure), figure.horizon, figure.threshold): figure for figure in figures}
            views.append(GroupView(group.column, group.name, patients, events, by_key, not keys))
    horizons = sorted((at for at in everyone.horizons if (at.horizon, None) in shown[0]), key=lambda at: at.horizon)
    return AssessmentView(
        sample=assessment.sample,
        times=sorted(assessment.horizons),
        horizons=[_horizon(everyone, at, horizons[j + 1 :], shown[0], threshold) for j, at in enumerate(horizons)],
        groups=views,
        rare_groups=len(groups) - len(views),
        unscored={reason: None if hide_unscored else rows for reason, rows in assessment.unscored.items()},
        rows=performance_rows([structs.replace(assessment, groups=cleared)]),
    )


def _cleared(figure: Figure, shown: set[Key]) -> Figure:
    if figure.estimate is None or (figure.horizon, figure.threshold) in shown:
        return figure
    return Figure(figure.measure, figure.horizon, figure.threshold, reason=WITHHELD)


def _horizon(
    everyone: Group, at: AtHorizon, later: list[AtHorizon], shown: set[Key], threshold: Threshold
) -> HorizonView:
    groups = risk_groups(at.risk_groups, [o.risk_groups for o in later], threshold) if at.risk_groups else []
    smooth, decisions = np.empty((0, 2)), np.empty((0, 3))
    if at.calibration and groups:
        smooth = np.column_stack([at.calibration.predicted, at.calibration.observed])
        if everyone.patients < 100 * threshold.below:  # Its ends are centiles, beyond which there would be few.
            smooth = smooth[(groups[0].predicted <= smooth[:, 0]) & (smooth[:, 0] <= groups[-1].predicted)]
    if curve := at.decisions:
        tabulated = [risk for horizon, risk in shown if horizon == at.horizon and risk]
        points = curve_points(everyone, at, tabulated, threshold)
        decisions = np.column_stack([curve.thresholds, curve.net_benefit, curve.treat_all])[points]
    known = decisions[np.isfinite(decisions).all(axis=1)]
    return HorizonView(at.horizon, at.observed, at.expected, groups, smooth, known)


def risk_groups(tenths: RiskGroups, later: list[RiskGroups | None], threshold: Threshold) -> list[RiskGroup]:
    """The tenths, merged until each group has enough survivors and events, and enough more by each `later` horizon."""
    tally, size = tenths.tally, len(tenths.predicted)
    after = [other.tally.events for other in later if other and len(other.predicted) == size]
    counts = np.column_stack([tally.reached, tally.events, *(events - tally.events for events in after)])
    groups: list[list[int]] = []
    waiting: list[int] = []

    def enough(members: list[int]) -> bool:
        sums = counts[members].sum(axis=0)
        return not threshold.active or (sums[:2].min() >= threshold.below and not threshold.small(sums))

    for tenth in np.flatnonzero(np.isfinite(tenths.observed)).tolist():
        waiting.append(tenth)
        if enough(waiting):
            groups.append(waiting)
            waiting = []
    if groups:
        groups[-1] += waiting

    def merged(members: list[int]) -> RiskGroup:
        """The tenths are independent, so the margins of their mean add as variances do."""
        shares, observed = tally.patients[members] / tally.patients[members].sum(), tenths.observed[members]
        below, above = (np.linalg.norm(shares * (end[members] - observed)) for end in (tenths.lower, tenths.upper))
        name, mean = "–".join(dict.fromkeys(str(members[end] + 1) for end in (0, -1))), float(shares @ observed)
        return RiskGroup(
            name, float(shares @ tenths.predicted[members]), mean, mean - float(below), mean + float(above)
        )

    return list(map(merged, groups))
