"""Small counts of patients, and the other counts that would give them away.

A hidden figure is None. The page marks all alike, so a reader cannot tell the small one from its companions.
"""

from dataclasses import dataclass

import numpy as np
from msgspec import structs

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.settings.study import Study
from lsa_duck.stored.checks import Check
from lsa_duck.stored.performance import Calibration


@dataclass(frozen=True)
class Threshold:
    below: int

    @property
    def active(self) -> bool:
        return self.below > 1

    def small(self, *counts: float | np.ndarray | list[int]) -> bool:
        """Whether any of these counts is from 1 to `below` − 1."""
        return any(bool(np.any((np.abs(count) > 0) & (np.abs(count) < self.below))) for count in counts)

    def mask(self, count: int) -> int | None:
        return None if self.small(count) else count


@dataclass(frozen=True)
class Group:
    patients: int | None
    events: int | None
    censored: int | None


@dataclass(frozen=True)
class Counts:
    total: Group
    held_out: dict[int, Group]
    training: dict[int, Group]
    extract_rows: int | None
    dropped_rows: int | None
    rows: int | None
    at_time_zero: int | None
    missing: dict[str, int | None]

    @property
    def folds_hidden(self) -> bool:
        return any(group.events is None for group in self.held_out.values())


def disclose_counts(cohort: Cohort, study: Study, analysed_missing: dict[str, int]) -> Counts:
    """`analysed_missing` counts the missing values that remain, by variable, which an indicator's mean reveals."""
    threshold, whole, flow = Threshold(study.report.suppress_below), cohort.census(), cohort.flow
    patients, events = np.array([(fold.patients, fold.events) for fold in cohort.folds.values()]).T
    # Each fold is the total less its training patients, so a column of the fold table is hidden whole.
    hide_sizes = threshold.small(patients)
    hide_outcomes = hide_sizes or threshold.small(events, patients - events)
    # Folds that were dealt evenly are the total divided by their number.
    dealt = study.folds.fold_column is None
    hide_size = threshold.small(whole.patients) or (hide_sizes and dealt)
    hide_outcome = hide_size or threshold.small(whole.events, whole.patients - whole.events)
    hide_outcome |= hide_outcomes and dealt and study.folds.stratified

    def group(size: int, outcomes: int, no_size: bool, no_outcomes: bool) -> Group:
        split = (None, None) if no_outcomes else (int(outcomes), int(size - outcomes))
        return Group(None if no_size else int(size), *split)

    def by_fold(sizes: np.ndarray, outcomes: np.ndarray) -> dict[int, Group]:
        return {k: group(n, e, hide_sizes, hide_outcomes) for k, n, e in zip(cohort.folds, sizes, outcomes)}

    hide_rows = hide_size or threshold.small(whole.rows - whole.patients)
    return Counts(
        total=group(whole.patients, whole.events, hide_size, hide_outcome),
        held_out=by_fold(patients, events),
        training=by_fold(whole.patients - patients, whole.events - events),
        extract_rows=None if hide_rows or threshold.small(flow.dropped_rows) else flow.extract_rows,
        dropped_rows=threshold.mask(flow.dropped_rows),
        rows=None if hide_rows else whole.rows,
        at_time_zero=None if threshold.small(flow.at_time_zero, whole.rows - flow.at_time_zero) else flow.at_time_zero,
        missing=_missing(cohort, threshold, analysed_missing),
    )


def _missing(cohort: Cohort, threshold: Threshold, analysed: dict[str, int]) -> dict[str, int | None]:
    flow = cohort.flow
    causes = np.array([count for name, count in flow.missing.items() if name not in analysed])
    # The dropped rows less one cause's are the other causes', and the causes' sum less the dropped is their overlap.
    hide_causes = threshold.small(causes, flow.dropped_rows - causes, causes.sum() - flow.dropped_rows)

    def hidden(name: str, count: int) -> bool:
        related = threshold.small(count - analysed[name]) if name in analysed else hide_causes
        return related or threshold.small(count, flow.extract_rows - count)

    return {name: None if hidden(name, count) else count for name, count in flow.missing.items()}


def check_is_hidden(check: Check, threshold: Threshold, counts: Counts) -> bool:
    """Whether the check's figures, other than zeros, are counts that cannot be shown."""
    figures = np.array([figure for figure in (check.figure, *check.by_fit.values()) if figure is not None])
    if counts.folds_hidden:  # The range of the folds' events, with their total, narrows each one down.
        return check.counts_patients or check.key == "balance"
    return check.counts_patients and threshold.small(figures)


def without_hidden_figures(check: Check) -> Check:
    """A hidden figure becomes NaN, since a check's None is a figure that was not computed."""

    def masked(figure: float | None) -> float | None:
        return float("nan") if figure else figure

    by_fit = {fit: masked(figure) for fit, figure in check.by_fit.items()}
    return structs.replace(check, figure=masked(check.figure), by_fit=by_fit)


def risk_groups(calibration: Calibration, threshold: Threshold) -> list[list[int]]:
    """The deciles, with neighbours merged until each group has enough events and enough survivors."""
    events, at_risk = np.nansum(calibration.events, axis=0), np.nansum(calibration.at_risk, axis=0)
    fewest = threshold.below if threshold.active else 0
    groups: list[list[int]] = []
    waiting: list[int] = []
    for decile in np.flatnonzero(np.isfinite(calibration.observed).any(axis=0)).tolist():
        waiting.append(decile)
        if min(events[waiting].sum(), at_risk[waiting].sum()) >= fewest:
            groups.append(waiting)
            waiting = []
    if groups:
        groups[-1] += waiting
    return groups


def sparse_horizon(calibration: Calibration | None, threshold: Threshold) -> tuple[bool, bool]:
    """Whether too few had the event by this horizon, or outlived it: among all patients, and in some fold."""
    if calibration is None or not threshold.active:
        return threshold.active, threshold.active
    events, at_risk = np.nansum(calibration.events, axis=1), np.nansum(calibration.at_risk, axis=1)
    overall = threshold.small(events.sum()) or bool(at_risk.sum() < threshold.below)
    return overall, overall or threshold.small(events, at_risk)
