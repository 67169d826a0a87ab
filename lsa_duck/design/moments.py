"""Each sample's means, spreads and event counts of its own columns, added up from its own folds."""

from typing import Any, NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Sample
from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.risk.matrix import starts_of

COLUMNS_PER_QUERY = 120
PAIRS_PER_QUERY = 300


class Numeric(NamedTuple):
    sql: str
    flag: bool = False  # 0 or 1, but for an imputed value
    binary: bool = False  # 0 or 1
    encoded: bool = False


class Moments(NamedTuple):
    mean: float = 0.0
    variance: float = 0.0  # weighted, over the total weight
    low: float = 0.0
    high: float = 0.0
    reach: float = 0.0  # the greatest distance from the mean in any row of the table
    ones: float = 0.0  # events where a flag is 1, or where an encoding is not 0
    event_total: float = 0.0  # the sum over the events
    timed: float = 0.0  # the mean, weighted by follow-up

    @property
    def varies(self) -> bool:
        return bool(self.high > self.low and self.variance > 1e-13 * self.mean**2)

    def sd(self, rows: int) -> float:
        """Over n − 1."""
        return float(np.sqrt(self.variance * rows / max(rows - 1, 1))) if self.varies else 0.0


class Tallies:
    """Sums by fold. A sample's moments add up those of its folds and no others. `sizes` are those of the codes."""

    def __init__(self, engine: Engine, rows: Relation, weighted: bool, sizes: dict[str, int]) -> None:
        self._engine, self._rows, self._weighted = engine, rows, weighted
        self._numerics: dict[str, Columns] = {}
        self._products: dict[tuple[str, str], Columns] = {}
        self._starts, _ = starts_of(sizes)
        if sizes:
            self._codes = engine.fetch("design/code_counts", rows=rows, starts=self._starts, weighted=weighted)

    def measure(self, numerics: list[Numeric]) -> None:
        new = list({numeric.sql: numeric for numeric in numerics if numeric.sql not in self._numerics}.values())
        for start in range(0, len(new), COLUMNS_PER_QUERY):
            batch = {f"x{j}": numeric for j, numeric in enumerate(new[start : start + COLUMNS_PER_QUERY])}
            sums = self._sums(
                [numeric.sql for numeric in batch.values()],
                every=list(batch),
                spread=[x for x, numeric in batch.items() if not numeric.binary],
                imputed=[x for x, numeric in batch.items() if numeric.flag and not numeric.binary],
                encoded=[x for x, numeric in batch.items() if numeric.encoded],
            )
            zeros, by_fold = (
                0 * sums["weight"],
                {name: sums[name] for name in ("fold", "weight", "events", "follow_up")},
            )
            for x, numeric in batch.items():
                usual = {name: sums[f"{x}_{name}"] for name in ("total", "event_total", "timed")}
                usual |= {"squares": usual["total"], "low": zeros, "high": zeros + 1}
                usual["ones"] = usual["event_total"] if numeric.binary else zeros
                self._numerics[numeric.sql] = by_fold | {n: sums.get(f"{x}_{n}", v) for n, v in usual.items()}

    def measure_products(self, pairs: list[tuple[str, str]]) -> None:
        pairs = list(dict.fromkeys(pairs))
        for start in range(0, len(pairs), PAIRS_PER_QUERY):
            batch = pairs[start : start + PAIRS_PER_QUERY]
            position = {sql: j for j, sql in enumerate(dict.fromkeys(sql for pair in batch for sql in pair))}
            sums = self._sums(list(position), pairs=[(position[x], position[y]) for x, y in batch])
            for j, pair in enumerate(batch):
                self._products[pair] = {"fold": sums["fold"], "weight": sums["weight"], "total": sums[f"pair{j}"]}

    def _sums(self, columns: list[str], **wanted: list[Any]) -> Columns:
        lists = {name: wanted.get(name, []) for name in ("every", "spread", "imputed", "encoded", "pairs")}
        weight = "weight" if self._weighted else "1e0"
        return self._engine.fetch("design/moments", rows=self._rows, weight=weight, columns=columns, **lists)

    def of_product(self, pair: tuple[str, str], sample: Sample) -> float:
        """The weighted mean of the product of two numerics."""
        sums = _within(self._products[pair], sample)
        return float(sums["total"].sum() / sums["weight"].sum())

    def events(self, sample: Sample) -> tuple[int, float]:
        """The sample's events, and its total weight."""
        sums = _within(next(iter(self._numerics.values())), sample)
        return int(sums["events"].sum()), float(sums["weight"].sum())

    def of_numeric(self, sql: str, sample: Sample) -> Moments:
        everywhere = self._numerics[sql]
        sums = _within(everywhere, sample)
        mean, square = (sums[name].sum() / sums["weight"].sum() for name in ("total", "squares"))
        reach = max(everywhere["high"].max() - mean, mean - everywhere["low"].min())
        ones, event_total, timed, follow_up = (sums[n].sum() for n in ("ones", "event_total", "timed", "follow_up"))
        low, high, timed = sums["low"].min(), sums["high"].max(), timed / follow_up if follow_up else mean
        return Moments(mean, square - mean**2, low, high, reach, ones, event_total, timed)

    def of_coded(self, code: str, values: np.ndarray, sample: Sample) -> list[Moments]:
        """`values` has a row for each code, and a column for each of the moments."""
        sums = _within(self._codes, sample)
        cells = sums["cell"] - self._starts[code]
        here = (cells >= 0) & (cells < len(values))
        weight, events, follow_up = (
            np.bincount(cells[here], sums[name][here], len(values)) for name in ("weight", "events", "follow_up")
        )
        mean = weight @ values / weight.sum()
        variance = weight @ (values - mean) ** 2 / weight.sum()
        seen = values[weight > 0]
        reach, timed = np.abs(values - mean).max(0), follow_up @ values / follow_up.sum() if follow_up.any() else mean
        columns = (mean, variance, seen.min(0), seen.max(0), reach, events @ np.floor(values), events @ values, timed)
        return [Moments(*column) for column in zip(*columns)]


def _within(sums: Columns, sample: Sample) -> Columns:
    rows = slice(None) if sample is None else (sums["fold"][:, None] == list(sample)).any(axis=1)
    return {name: column[rows] for name, column in sums.items()}
