"""Intervals from influence functions: the variance of a figure is the sum of its squared derivatives by each unit."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from statistics import NormalDist

import numpy as np

from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.evaluate.subjects import Subjects, curve, placed

UPPER_TAIL = 0.975


@dataclass(frozen=True)
class Covariance:
    """See sql/metrics/covariance.sql."""

    sums: Columns
    clustered: bool

    @classmethod
    def of(
        cls, subjects: Subjects, rows: Relation, columns: list[str], *, squares: str = "weight * weight", **sizes: int
    ) -> "Covariance":
        fetched = subjects.engine.fetch(
            "metrics/covariance",
            rows=rows,
            keys=list(sizes),
            columns=columns,
            pairs=list(combinations_with_replacement(sorted(columns), 2)),
            squares=squares,
            by_unit=subjects.has("cluster", "entry"),
        )
        return cls(placed(fetched, **sizes), subjects.has("cluster"))

    def margin(self, **factors: np.ndarray | float) -> np.ndarray:
        """Half the 95% interval of a figure whose influence is the sum of these columns times their factors."""
        variance = sum(factors[a] * factors[b] * self.sums["_".join(sorted((a, b)))] for a in factors for b in factors)
        if not self.clustered:
            return margin(np.maximum(variance, 0))
        from scipy.special import stdtrit

        freedom = self.sums["units"] - 1  # Clusters may be few.
        return stdtrit(freedom, UPPER_TAIL) * np.sqrt(np.maximum(variance, 0) * (1 + 1 / freedom))


def margin(variance: np.ndarray) -> np.ndarray:
    return NormalDist().inv_cdf(UPPER_TAIL) * np.sqrt(variance)


def influence(engine: Engine, rows: Relation, keys: list[str], kept: list[str], **values: str) -> Relation:
    """See sql/metrics/influence.sql."""
    steps = curve(engine, rows, keys, **values)
    return engine.select("metrics/influence", rows=rows, curve=steps, keys=keys, kept=kept, values=values)
