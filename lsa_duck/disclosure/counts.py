"""Small counts of patients, and the other counts that would give them away."""

import numpy as np
from msgspec import structs

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.disclosure.data import Counts, Group
from lsa_duck.disclosure.exposure import Exposure
from lsa_duck.disclosure.labels import Labels, rare_last
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.settings.concerns import FoldSettings
from lsa_duck.stored.checks import Check


def disclose_counts(
    cohorts: list[Cohort], folds: FoldSettings, threshold: Threshold, exposure: Exposure, label: Labels
) -> Counts:
    """`cohorts` has the cohort, and the same as the model of any competing events sees it."""
    cohort, *others = cohorts
    whole, flow = cohort.census(), cohort.flow
    patients, events = np.array([(fold.patients, fold.events) for fold in cohort.folds.values()]).T
    competing = np.array([sum(other.folds[k].events for other in others) for k in cohort.folds])
    held_out = np.column_stack([patients, events, competing, patients - events - competing])
    total = held_out.sum(axis=0)
    # Each fold is the total less its training patients, so a column of the fold table is hidden whole.
    hide_sizes, hide_outcomes = threshold.small(patients), threshold.small(held_out)
    # Folds that were dealt evenly are the total divided by their number.
    dealt = folds.fold_column is None
    hide_size = threshold.small(whole.patients) or (hide_sizes and dealt)
    hide_outcome = hide_size or threshold.small(total)
    hide_outcome |= dealt and folds.stratified and threshold.small(events, patients - events)

    def group(counts: np.ndarray, no_size: bool, no_outcomes: bool) -> Group:
        size, *outcomes = counts.tolist()
        return Group(None if no_size else size, *([None] * 3 if no_outcomes else outcomes))

    def by_fold(counts: np.ndarray) -> dict[int, Group]:
        return {k: group(row, hide_sizes, hide_outcomes) for k, row in zip(cohort.folds, counts)}

    missing = {label(name): rows for name, rows in _missing(cohort, threshold, exposure).items()}
    hide_rows = hide_size or threshold.small(whole.rows - whole.patients)
    return Counts(
        total=group(total, hide_size, hide_outcome),
        held_out=by_fold(held_out),
        training=by_fold(total - held_out),
        extract_rows=None if hide_rows or threshold.small(flow.dropped_rows) else flow.extract_rows,
        dropped_rows=threshold.mask(flow.dropped_rows),
        rows=None if hide_rows else whole.rows,
        unmatched_rows=threshold.mask(flow.unmatched_rows),
        at_time_zero=None if threshold.small(flow.at_time_zero, whole.rows - flow.at_time_zero) else flow.at_time_zero,
        missing={name: missing[name] for name in rare_last(missing, str)},
        treatments={
            label(name): variable.kind if variable.kind in ("factor", "encoded") else str(variable.settings.missing)
            for name, variable in cohort.variables.items()
            if name in exposure.missing
        },
    )


def _missing(cohort: Cohort, threshold: Threshold, exposure: Exposure) -> dict[str, int | None]:
    flow, analysed = cohort.flow, exposure.missing
    causes = np.array([count for name, count in flow.missing.items() if name not in analysed])
    # The dropped rows less one cause's are the other causes', and the causes' sum less the dropped is their overlap.
    hide_causes = threshold.small(causes, flow.dropped_rows - causes, causes.sum() - flow.dropped_rows)

    def hidden(name: str, count: int) -> bool:
        related = threshold.small(analysed[name], count - analysed[name]) if name in analysed else hide_causes
        return related or (name, "missing") in exposure.statistics or threshold.small(count, flow.extract_rows - count)

    return {name: None if hidden(name, count) else count for name, count in flow.missing.items()}


def cleared_check(check: Check, threshold: Threshold, counts: Counts) -> Check:
    """A hidden figure becomes NaN, since a check's None is a figure that was not computed."""
    figures = np.array([figure for figure in (check.figure, *check.by_fit.values()) if figure is not None])
    hidden = check.counts_patients and threshold.small(figures)
    if counts.folds_hidden:  # The range of the folds' events, with their total, narrows each one down.
        hidden = check.counts_patients or check.key == "balance"

    def masked(figure: float | None) -> float | None:
        return float("nan") if hidden and figure else figure

    by_fit = {fit: masked(figure) for fit, figure in check.by_fit.items()}
    return structs.replace(check, figure=masked(check.figure), by_fit=by_fit)
