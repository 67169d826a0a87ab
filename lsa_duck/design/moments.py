"""Each sample's means, spreads and event counts of its own columns, added up from its own folds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Sample
from lsa_duck.risk.matrix import CodedBlock, starts_of
from lsa_duck.risk.table import RiskTable

COLUMNS_PER_QUERY = 120


class Numeric(NamedTuple):
    sql: str
    flag: bool = False  # 0 or 1, but for an imputed value
    binary: bool = False  # 0 or 1
    encoded: bool = False


class Moments(NamedTuple):
    mean: float
    variance: float  # weighted, over the total weight
    low: float
    high: float
    reach: float  # the greatest distance from the mean in any row of the table
    ones: float  # events where a flag is 1, or where an encoding is not 0

    @property
    def varies(self) -> bool:
        return bool(self.high > self.low and self.variance > 1e-13 * self.mean**2)


@dataclass
class Tallies:
    """Sums by fold. A sample's moments add up those of its folds and no others."""

    table: RiskTable
    sizes: dict[str, int]

    def __post_init__(self) -> None:
        self._numerics: dict[str, dict[str, np.ndarray]] = {}
        self._starts, self._cells = starts_of(self.sizes)
        if self.sizes:
            table = self.table
            self._codes = table.engine.fetch(
                "design/code_counts", rows=table.rows, starts=self._starts, weighted=table.weighted
            )

    def measure(self, numerics: list[Numeric]) -> None:
        new = list({numeric.sql: numeric for numeric in numerics if numeric.sql not in self._numerics}.values())
        for start in range(0, len(new), COLUMNS_PER_QUERY):
            batch, table = new[start : start + COLUMNS_PER_QUERY], self.table
            found = table.engine.fetch("design/moments", rows=table.rows, columns=batch, weighted=table.weighted)
            for j, numeric in enumerate(batch):
                self._numerics[numeric.sql] = {name: column[found["j"] == j] for name, column in found.items()}

    def events(self, sample: Sample) -> tuple[int, float]:
        """The sample's events, and its total weight."""
        found = next(iter(self._numerics.values()))
        own = _within(found["fold"], sample)
        return int(found["events"][own].sum()), float(found["weight"][own].sum())

    def of_numeric(self, sql: str, sample: Sample) -> Moments:
        found = self._numerics[sql]
        own = _within(found["fold"], sample)
        weight = found["weight"][own].sum()
        mean = found["total"][own].sum() / weight
        reach = max(found["high"].max() - mean, mean - found["low"].min())
        variance = found["squares"][own].sum() / weight - mean**2
        return Moments(
            mean, variance, found["low"][own].min(), found["high"][own].max(), reach, found["ones"][own].sum()
        )

    def of_block(self, block: CodedBlock, sample: Sample) -> list[Moments]:
        cells = self._codes["cell"] - self._starts[block.code]
        own = _within(self._codes["fold"], sample) & (cells >= 0) & (cells < block.size)
        weight, events = (np.bincount(cells[own], self._codes[name][own], block.size) for name in ("weight", "events"))
        values = block.dictionary
        mean = weight @ values / weight.sum()
        variance = weight @ (values - mean) ** 2 / weight.sum()
        seen = values[weight > 0]
        columns = (mean, variance, seen.min(0), seen.max(0), np.abs(values - mean).max(0), events @ np.floor(values))
        return [Moments(*column) for column in zip(*columns)]


def _within(folds: np.ndarray, sample: Sample) -> np.ndarray:
    return np.ones(len(folds), dtype=bool) if sample is None else np.isin(folds, list(sample))
