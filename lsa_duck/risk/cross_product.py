"""X' diag(u) X, from sums by block code and sums of products of numeric columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.engine.templates import ONE
from lsa_duck.risk.cells import Digit, Grouping, adds_anything, by_code
from lsa_duck.risk.matrix import CodedBlock, Matrix, starts_of

Item = TypeVar("Item")
Pair = tuple[CodedBlock, CodedBlock]


@dataclass(frozen=True)
class Products:
    """Over about `count` stored `rows`, which have u, the codes and x0, x1, ...

    With several `parts`, their column `part` numbers those from 0. Each result has a first axis for the parts.
    """

    engine: Engine
    rows: Relation
    count: int
    parts: int = 1

    def of_matrix(self, matrix: Matrix) -> np.ndarray:
        product, numerics = np.zeros((self.parts, matrix.width, matrix.width)), matrix.positions
        _set_pair(product, numerics, numerics, self.of_numerics(len(numerics), weighted=True))
        for block, sums in self._block_sums(matrix.blocks, len(numerics)):
            _, dictionary, positions, _ = block
            _set_pair(product, positions, positions, dictionary.T @ (sums[..., :1] * dictionary))
            _set_pair(product, positions, numerics, dictionary.T @ sums[..., 1:])
        pairs = [(a, b) for i, a in enumerate(matrix.blocks) for b in matrix.blocks[i + 1 :]]
        runs = batches(pairs, [self._cost(a, b) for a, b in pairs], self.engine.shape.cells_per_query)
        answers = self.engine.each(lambda batch: list(self._of_pairs(batch)), runs)
        for (a, b), pair in zip(pairs, (pair for batch in answers for pair in batch), strict=True):
            _set_pair(product, a.positions, b.positions, pair)
        return product

    def of_columns(self, width: int) -> np.ndarray:
        """The sums of x_i * x_j, in one part. Here alone the `rows` need not be stored."""
        engine, shape = self.engine, self.engine.shape
        if self.count > min(shape.longest_list, shape.listed_values / width):
            with engine.scope():
                return replace(self, rows=engine.store(self.rows)).of_numerics(width, weighted=False)[0]
        lists = engine.select("risk/mean_lists", shared=True, rows=self.rows, columns=range(width))
        return symmetric([engine.fetch("risk/mean_products", lists=lists, width=width)], width)[0]

    def of_numerics(self, width: int, *, weighted: bool) -> np.ndarray:
        """The sums of x_i * x_j, each times u if `weighted`."""
        tile = self.engine.shape.tile
        side = tile if width > 2 * tile else max(width, 1)
        corners = [(a, b) for a in range(0, width, side) for b in range(a, width, side)]
        tiles = [
            [(i, j) for i in range(a, min(a + side, width)) for j in range(max(b, i), min(b + side, width))]
            for a, b in corners
        ]

        def fetch(batch: list[list[tuple[int, int]]]) -> Columns:
            return self.engine.fetch(
                "risk/products",
                rows=self.rows,
                tiles=[(pairs, [(i * width + j) * self.parts for i, j in pairs]) for pairs in batch],
                keys=[key for key, _ in self._part],
                u="u" if weighted else ONE,
            )

        runs = batches(tiles, [len(pairs) for pairs in tiles], self.engine.shape.sums_per_query)
        return symmetric(self.engine.each(fetch, runs), width, self.parts)

    @property
    def _part(self) -> list[Digit]:
        """In every answer, the part is the last digit of a cell's number."""
        return [("part", 1)] * (self.parts > 1)

    def _block_sums(self, blocks: list[CodedBlock], numerics: int) -> Iterator[tuple[CodedBlock, np.ndarray]]:
        engine, parts = self.engine, self.parts
        for batch in batches(blocks, [numerics + 1] * len(blocks), engine.shape.sums_per_query):
            starts, end = starts_of({block.code: block.size for block in batch})
            groupings = [by_code(engine, b.code, b.sparse, parts, starts[b.code] * parts, self._part) for b in batch]
            sums = engine.fetch("risk/block_sums", rows=self.rows, groupings=groupings, numerics=range(numerics))
            cells, (cell, part) = np.zeros((parts, end, numerics + 1)), np.divmod(sums.pop("cell"), parts)
            cells[part, cell] = np.column_stack(list(sums.values()))
            yield from ((block, cells[:, starts[block.code] : starts[block.code] + block.size]) for block in batch)

    def _cost(self, a: CodedBlock, b: CodedBlock) -> int:
        """The cells that rows can fill, and a charge for naming the pair that keeps cell numbers within 31 bits."""
        cells = self.parts * a.size * b.size
        return min(cells, round(self.count * a.share)) + max(5_000, cells // 400)

    def _of_pairs(self, pairs: list[Pair]) -> Iterator[np.ndarray]:
        starts = np.cumsum([0, *(a.size * b.size for a, b in pairs)]).tolist()
        groupings: dict[str, Grouping] = {}
        for (a, b), start in zip(pairs, starts):
            grouping = groupings.setdefault(a.code, Grouping([], adds_anything(a.code, a.sparse), []))
            grouping.cells.append(self.engine.expression("cell", [(a.code, b.size), (b.code, 1)], start, self.parts))
            if self.parts == 1 and self.count * a.share > self.engine.shape.array_rows:
                grouping.keys.append(grouping.cells[-1])
        answer = self.engine.fetch("risk/block_pairs", rows=self.rows, groupings=list(groupings.values()))
        order = np.argsort(answer["cell"])
        (cells, parts), values = np.divmod(answer["cell"][order], self.parts), answer["value"][order]
        ends = np.searchsorted(cells, starts)
        for (a, b), start, first, last in zip(pairs, starts, ends, ends[1:]):
            lead, partner = np.divmod(cells[first:last] - start, b.size)
            # Only the codes of `a` that occur have a row.
            is_new = np.diff(lead, prepend=-1) > 0
            sums = np.zeros((self.parts, np.count_nonzero(is_new), b.size))
            sums[parts[first:last], np.cumsum(is_new) - 1, partner] = values[first:last]
            yield a.dictionary[lead[is_new]].T @ sums @ b.dictionary


def symmetric(answers: list[Columns], width: int, parts: int = 1) -> np.ndarray:
    """A matrix for each part, from the cells on and above its diagonal."""
    cells = np.zeros((width, width, parts))
    for answer in answers:
        cells.flat[answer["cell"]] = answer["value"]
    upper = cells.transpose(2, 0, 1)
    return upper + np.triu(upper, 1).swapaxes(1, 2)


def batches(items: list[Item], costs: list[int], budget: int) -> Iterator[list[Item]]:
    """Runs of items, each within the budget unless one item alone exceeds it."""
    batch: list[Item] = []
    spent = 0
    for item, cost in zip(items, costs):
        if batch and spent + cost > budget:
            yield batch
            batch, spent = [], 0
        batch.append(item)
        spent += cost
    if batch:
        yield batch


def _set_pair(product: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    product[:, rows[:, None], columns] = values
    product[:, columns[:, None], rows] = values.swapaxes(1, 2)
