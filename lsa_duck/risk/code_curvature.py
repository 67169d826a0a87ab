"""The correlations that steer a fit of codes: those of its own events' columns, and of some other patients' if the
events are few.

A pair of codes is summed only once some sample's solver wants it, and then for every fold at once. A sample adds up
its own folds, so what it is given depends on no other.
"""

import threading
from dataclasses import replace

import numpy as np

from lsa_duck.engine.base import Relation
from lsa_duck.risk.cross_product import Products
from lsa_duck.risk.first_guess import with_ones
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.means import sums_by_key
from lsa_duck.risk.table import RiskTable
from lsa_duck.stored.counts import Census

MOST_EVENTS, FEWEST_DRAWN = 40_000, 20_000  # patients of all folds together
UNSEEN = 0.5  # drawn patients' worth that each column is given alone, so that no two are taken for copies
LEAST_SPREAD = 0.01  # of an ordinary column among the drawn patients, as a share of its sample's
PAIRS_PER_QUERY = 400_000


class CodeCurvature:
    def __init__(self, table: RiskTable, samples: list[tuple[Matrix, np.ndarray]], folds: dict[int, Census]) -> None:
        """Each of the `samples` is a matrix with its columns' standard deviations."""
        assert table.entries
        self._engine, self._entries, self._lock = table.engine, table.entries, threading.Lock()
        patients, events = (
            np.array([getattr(fold, name) for fold in folds.values()]) for name in ("patients", "events")
        )
        others = np.clip(FEWEST_DRAWN / len(folds) - events, 0, patients - events)
        shares = {
            "fold": np.array(list(folds), np.int8),
            "event_share": MOST_EVENTS / len(folds) / np.maximum(events, 1),
            "other_share": others / np.maximum(patients - events, 1),
            "other_weight": np.minimum(1, events / np.maximum(others, 1)),
        }
        uploaded = self._engine.upload("shares", shares)
        drawn = self._engine.store(
            "codes/drawn", rows=table.rows, shares=uploaded, columns=table.columns, weight=table.weight
        )
        self._drawn = self._engine.store("codes/drawn_entries", entries=table.entries.rows, drawn=drawn)
        self._ranks = np.full(table.entries.width, -1)
        self.likely = np.empty(0, int)  # codes that are worth summing along with the next that are wanted
        events = np.minimum(events, MOST_EVENTS / len(folds))
        sampled = replace(table, rows=drawn, size=int((events + others).sum()))

        def sample(matrix: Matrix, spreads: np.ndarray) -> _Sample:
            own = np.isin(list(folds), list(matrix.folds or folds))
            worth = (events + others * shares["other_weight"])[own].sum() / (events + others)[own].sum()
            return _Sample(sampled, self._drawn, matrix, spreads, UNSEEN * worth)

        self._samples = self._engine.each(lambda pair: sample(*pair), samples)

    def variances(self, sample: int) -> np.ndarray:
        """Of the ordinary columns, among the drawn patients."""
        return self._samples[sample].variances

    def correlations(self, sample: int, columns: np.ndarray) -> np.ndarray:
        """Of some of a sample's columns, in order."""
        own = self._samples[sample]
        places = own.places[columns[columns >= own.ordinary] - own.ordinary]
        with self._lock:
            if (self._ranks[places] < 0).any():
                self._admit(np.union1d(places, self.likely))
            known, rows = own.known, np.append(columns[columns < own.ordinary], own.ordinary + self._ranks[places])
        return known.take(rows, axis=0).take(rows, axis=1).astype(float)

    def _admit(self, places: np.ndarray) -> None:
        new, first = places[self._ranks[places] < 0], self._ranks.max() + 1
        for sample in self._samples:
            sample.reserve(first + len(new))
        size = max(1, PAIRS_PER_QUERY // (first + len(new) + 1))
        for batch in np.split(new, range(size, len(new), size)):
            self._ranks[batch], end = first + np.arange(len(batch)), first + len(batch)
            ranked = np.flatnonzero(self._ranks >= 0)
            with self._engine.scope():
                ranks = {"code": ranked.astype(np.int32), "rank": self._ranks[ranked].astype(np.int32)}
                sums = self._engine.fetch(
                    "codes/pairs",
                    entries=self._drawn,
                    ranks=self._engine.upload("ranks", ranks),
                    valued=self._entries.valued,
                    first=first,
                    width=end + 1,
                )
            by_fold = np.zeros((max(self._entries.folds) + 1, len(batch) * (end + 1)))
            by_fold[sums["fold"], sums["cell"]] = sums["value"]
            for sample in self._samples:
                sample.extend(batch, by_fold[sorted(sample.folds)].sum(axis=0).reshape(len(batch), -1))
            first = end


class _Sample:
    """`known` has the correlations of the ordinary columns, and then those of the codes by rank."""

    def __init__(self, drawn: RiskTable, entries: Relation, matrix: Matrix, spreads: np.ndarray, unseen: float) -> None:
        assert drawn.entries
        plain, width = matrix.without_codes(), drawn.entries.width
        self.folds, self.ordinary = matrix.folds or drawn.folds, plain.width
        self.places, self._unseen = np.empty(0, int), np.ones(width)
        if matrix.codes:
            self.places, self._unseen[matrix.codes.places] = matrix.codes.places, unseen * matrix.codes.typical
        sums, self._beside = _ordinary_sums(drawn.only(matrix.folds), entries, plain)
        self._total = max(sums[-1, -1], 1e-300)
        self._means = sums[-1, :-1] / self._total
        covariance = sums[:-1, :-1] / self._total - np.outer(self._means, self._means)
        self.variances = (1 + 1e-5) * np.maximum(np.diag(covariance), LEAST_SPREAD**2 * spreads[: plain.width] ** 2)
        self._scales = np.sqrt(self.variances)
        self.known = (covariance / np.outer(self._scales, self._scales)).astype(np.float32)
        np.fill_diagonal(self.known, 1)

    def reserve(self, codes: int) -> None:
        self.known = np.pad(self.known, (0, self.ordinary + codes - len(self.known)))

    def extend(self, places: np.ndarray, sums: np.ndarray) -> None:
        """With the next codes. `sums` has a row for each: see sql/codes/pairs.sql."""
        first, end = len(self._means), len(self._means) + len(places)
        means, products = sums[:, 0] / self._total, np.hstack([self._beside[places], sums[:, 1:]]) / self._total
        squares = np.diag(products, first) + self._unseen[places] / self._total
        scales = np.sqrt((1 + 1e-5) * (squares - means**2))
        self._means, self._scales = np.append(self._means, means), np.append(self._scales, scales)
        rows = (products - np.outer(means, self._means)) / np.outer(scales, self._scales)
        among = np.tril(rows[:, first:], -1)
        rows[:, first:] = among + among.T + np.eye(len(places))
        self.known[first:end, :end], self.known[:end, first:end] = rows, rows.T


def _ordinary_sums(drawn: RiskTable, entries: Relation, matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The products of the matrix's columns and a column of ones with each other; and of its columns with each code."""
    assert drawn.entries
    engine, blocks, ones = drawn.engine, [block.code for block in matrix.blocks], with_ones(matrix)
    beside = np.zeros((drawn.entries.width, matrix.width))
    with engine.scope():
        own = engine.store(
            "risk/events", rows=drawn.rows, weight="weight", carried=["person", *blocks], numerics=ones.numerics
        )
        (sums,) = Products(engine, own, drawn.size).of_matrix(ones)
        numerics, valued = range(len(matrix.numerics)), drawn.entries.valued
        rows = engine.select(
            "codes/beside", entries=entries, drawn=own, carried=blocks, numerics=numerics, valued=valued
        )
        positions = np.concatenate([*(block.positions for block in matrix.blocks), matrix.positions])
        for piece in sums_by_key(engine, matrix, rows, "place", len(beside), weight="u") if matrix.width else []:
            by_code = engine.fetch(piece)
            codes = by_code.pop("time_key").astype(int)
            for name, column in by_code.items():
                beside[codes, positions[int(name.removeprefix("e"))]] = column
    return sums, beside
