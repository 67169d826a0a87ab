"""Counting a factor's levels by fold."""

from collections import Counter

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Variable


def level_counts(cohort: Cohort, variables: list[Variable]) -> list[dict[int, tuple[Counter[str], Counter[str]]]]:
    """For each variable and fold: the rows, and the events, at each level."""
    if not variables:
        return []
    counts = cohort.engine.fetch("design/level_events", rows=cohort.rows, columns=[v.column for v in variables])

    def counters(here: np.ndarray) -> tuple[Counter[str], Counter[str]]:
        rows, events = (
            Counter(dict(zip(counts["level"][here], counts[n][here].tolist()))) for n in ("n_rows", "events")
        )
        return rows, events

    return [
        {fold: counters((counts["factor"] == i) & (counts["fold"] == fold)) for fold in cohort.folds}
        for i in range(len(variables))
    ]
