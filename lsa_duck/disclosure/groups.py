"""Which figures of a sample and its subgroups rest on few patients.

Two horizons give the events between them, two thresholds the patients between them, and everyone less the groups that
are shown gives the others. So each of those differences must be large too.
"""

import itertools
from typing import Any

import numpy as np

from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.stored.performance import AtHorizon, Group

Key = tuple[float | None, float | None]  # a figure's horizon and threshold


def shown_figures(groups: list[Group], threshold: Threshold) -> list[set[Key]]:
    """For each group. Everyone is the first."""
    shown: list[set[Key]] = [set() for _ in groups]
    earlier: list[list[AtHorizon]] = []
    for at in sorted(zip(*(group.horizons for group in groups)), key=lambda at: at[0].horizon):
        counts = [
            [group.patients, own.events, own.reached, *(own.events - before[g].events for before in earlier)]
            for g, (group, own) in enumerate(zip(groups, at))
        ]
        if not (allowed := _releasable(groups, np.array(counts), threshold))[0]:
            continue
        earlier.append(list(at))
        horizon = at[0].horizon
        for g in np.flatnonzero(allowed):
            shown[g].add((horizon, None))
        lower = [np.array([_with_risk(group, own) for group, own in zip(groups, at)])]
        telling = _telling(groups[0], at[0], threshold)
        for risk in sorted({f.threshold for f in groups[0].figures if f.horizon == horizon and f.threshold}):
            above = np.array([_above(own, risk) for own in at])
            bands = np.hstack([above, *((other - above) * telling for other in lower)])
            if (also := _releasable(groups, bands, threshold, allowed))[0]:
                lower.append(above)
            for g in np.flatnonzero(also):
                shown[g].add((horizon, risk))
    return shown


def shown_counts(groups: list[Group], threshold: Threshold) -> list[bool]:
    """Whether each group's patients and events may be printed."""
    counts = np.array([[*_split(group.patients, group.events), group.competing] for group in groups])
    columns, repeated = np.array([group.column for group in groups]), np.zeros(len(groups), dtype=bool)
    # A group that another column's could contain with a few to spare, as one age band does a slightly narrower one.
    for g in range(1, len(groups)):
        spare = counts[1:g][columns[1:g] != columns[g]] - counts[g]
        repeated[g] = threshold.small(spare[spare[:, 1] * spare[:, 2] >= 0, 0])
    return _releasable(groups, counts, threshold, ~repeated).tolist()


def curve_points(group: Group, at: AtHorizon, tabulated: list[float], threshold: Threshold) -> list[int]:
    """The thresholds of the decision curve that may stand beside those `tabulated`."""
    if at.decisions is None:
        return []
    above = np.column_stack(_split(at.decisions.above.patients, at.decisions.above.events))
    order = np.argsort(~np.isin(at.decisions.thresholds, tabulated), kind="stable").tolist()
    order = [j for j in order if above[j, 0] and not threshold.small(above[j])]  # A first 0 would be the highest risk.
    telling = _telling(group, at, threshold)
    return threshold.apart(above * telling, order, np.array([_with_risk(group, at)]) * telling)


def _telling(group: Group, at: AtHorizon, threshold: Threshold) -> np.ndarray:
    """Which of the counts between two thresholds could be read off their net benefits.

    That is one equation in the events and the others. It can be solved only if both are whole, as without censoring.
    """
    whole = group.patients - at.events - at.competing - at.reached < threshold.below
    return np.array([1, whole, whole])


def _releasable(
    groups: list[Group], counts: np.ndarray, threshold: Threshold, allowed: np.ndarray | bool = True
) -> np.ndarray:
    """`counts` has a row a group. While a column's hidden groups are few together, its smallest joins them."""
    shown = allowed & np.array([not threshold.small(row) for row in counts])
    for _, numbered in itertools.groupby(range(1, len(groups)), key=lambda g: groups[g].column):
        left = sorted((g for g in numbered if shown[g]), key=lambda g: -groups[g].patients)
        while left and threshold.small(counts[0] - counts[left].sum(axis=0)):
            shown[left.pop()] = False
    return shown & shown[0]


def _split(patients: Any, events: Any) -> list[Any]:
    return [patients, events, patients - events]


def _with_risk(group: Group, at: AtHorizon) -> list[int]:
    events = int(at.risk_groups.tally.events.sum()) if at.risk_groups else at.events
    return _split(group.patients - at.without_risk, events)


def _above(at: AtHorizon, risk: float) -> list[int]:
    """Without a curve there is no net benefit either, and so nothing to hide."""
    if at.decisions is None:
        return [0, 0, 0]
    j = int(np.argmin(np.abs(at.decisions.thresholds - risk)))
    return _split(int(at.decisions.above.patients[j]), int(at.decisions.above.events[j]))
