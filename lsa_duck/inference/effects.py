"""The hazard ratios that show a term's drift: one for each flag, level or number, and one for a whole spline."""

from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.stored.drift import Effect
from lsa_duck.stored.recipe import Column


class Estimate(NamedTuple):
    b: np.ndarray
    covariance: np.ndarray
    estimable: np.ndarray


def units_of(cohort: Cohort, columns: list[Column]) -> np.ndarray:
    """The difference in each column that its hazard ratio is for."""
    return np.array([1.0 if _is_flag(cohort, column) else column.sd for column in columns])


def effects_of(
    cohort: Cohort,
    columns: list[Column],
    group: list[int],
    b: np.ndarray,
    spread: np.ndarray,
    by_period: list[Estimate | None],
) -> list[Effect]:
    """Of the term whose columns are at `group`. `spread` is the columns' covariance among those at risk."""
    curve = [j for j in group if all(part.kind != "missing" for part in columns[j].parts)]
    if not any(part.kind == "spline" for j in curve for part in columns[j].parts):
        curve = []
    units = units_of(cohort, [columns[j] for j in group])
    contrasts = [
        (columns[j].name, not _is_flag(cohort, columns[j]), [j], np.array([unit]))
        for j, unit in zip(group, units)
        if j not in curve
    ]
    if curve:
        # The slope of any curve on the overall one, times the SD of that one.
        along = spread[np.ix_(curve, curve)] @ b[curve]
        contrasts.insert(0, (":".join(columns[curve[0]].term), True, curve, along / np.sqrt(along @ b[curve])))
    effects = []
    for name, per_sd, places, weights in contrasts:
        fits = [fit if fit and fit.estimable[places].all() else None for fit in by_period]
        estimates = [float(weights @ fit.b[places]) if fit else None for fit in fits]
        errors = [float(np.sqrt(weights @ f.covariance[np.ix_(places, places)] @ weights)) if f else None for f in fits]
        effects.append(Effect(name, per_sd, float(weights @ b[places]), estimates, errors))
    return effects


def _is_flag(cohort: Cohort, column: Column) -> bool:
    return all(p.kind == "missing" or cohort.variables[p.variable].kind in ("flag", "factor") for p in column.parts)
