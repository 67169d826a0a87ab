"""The terms that enter or leave a model whole, with the covariance of their columns in each sample."""

from bisect import bisect_left
from collections import defaultdict
from itertools import combinations

import numpy as np

from lsa_duck.design.layout import Layout
from lsa_duck.design.moments import Moments
from lsa_duck.stored.recipe import Column

# The least eigenvalue of a term's correlations. Below it, a covariance would have fewer than five sound digits.
LEAST_EIGENVALUE = 1e-10


def whole_groups(layout: Layout, whole_factors: bool) -> dict[str, list[int]]:
    """Each whole term's columns, if it has two or more. A flag for missing values is no part of one.

    A forced spline is among them, to be checked for collinearity.
    """
    groups = defaultdict(list)
    for j, column in enumerate(layout.draft.columns):
        factors = whole_factors and column.term not in layout.cohort.forced
        if any(layout.terms[name].is_whole(factors) for name in column.term) and column.parts[0].kind != "missing":
            groups[":".join(column.term)].append(j)
    return {name: columns for name, columns in groups.items() if len(columns) > 1}


def overlapping(layout: Layout, columns: list[int]) -> dict[tuple[int, int], tuple[str, str]]:
    """The SQL of each pair of a term's columns whose product needs a scan."""
    return {
        (i, j): (layout.numerics[i].sql, layout.numerics[j].sql)
        for i, j in combinations(columns, 2)
        if not _exclusive(layout.draft.columns[i], layout.draft.columns[j])
    }


def covariance_of(layout: Layout, columns: list[int], moments: list[Moments], rows: int) -> np.ndarray:
    """Over n − 1, as the standard deviations are."""
    means, position = np.array([moments[j].mean for j in columns]), {j: i for i, j in enumerate(columns)}
    uncentred = means + layout.centres[columns]
    covariance = -np.outer(uncentred, uncentred)
    for pair, sqls in overlapping(layout, columns).items():
        i, j = (position[each] for each in pair)
        covariance[i, j] = covariance[j, i] = layout.tallies.of_product(sqls, layout.sample) - means[i] * means[j]
    np.fill_diagonal(covariance, [moments[j].variance for j in columns])
    return covariance * rows / max(rows - 1, 1)


def first_collinear(covariance: np.ndarray) -> int | None:
    """The first column at which a term's columns are collinear, or too nearly so to compute with."""
    sds = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(sds, sds)

    def is_singular(j: int) -> bool:
        return bool(np.linalg.eigvalsh(correlation[: j + 1, : j + 1])[0] < LEAST_EIGENVALUE)

    return bisect_left(range(len(sds)), True, key=is_singular) if is_singular(len(sds) - 1) else None


def _exclusive(one: Column, other: Column) -> bool:
    """Whether they take different levels of a factor, so that their product is 0 in every row."""
    return any(a != b and a.kind in ("level", "other") for a, b in zip(one.parts, other.parts))
