"""X' diag(u) X, from sums by block code and sums of products of numeric columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.risk.matrix import CodedBlock, Matrix, starts_of

TILE = 10  # numeric columns a side
MANY_ROWS = 50_000  # enough to repay setting up an array for each pair of blocks
SUMS_PER_QUERY = 1_500
CELLS_PER_QUERY = 4_000_000

Item = TypeVar("Item")
Pair = tuple[CodedBlock, CodedBlock]


class _Lead(NamedTuple):
    code: str
    sparse: bool
    many: bool
    partners: list[tuple[str, int, int]]  # each one's code, its size, and the pair's first cell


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
        runs = batches(pairs, [self._cost(a, b) for a, b in pairs], CELLS_PER_QUERY)
        found = self.engine.each(lambda batch: list(self._of_pairs(batch)), runs)
        for (a, b), pair in zip(pairs, (pair for batch in found for pair in batch), strict=True):
            _set_pair(product, a.positions, b.positions, pair)
        return product

    def of_numerics(self, width: int, *, weighted: bool) -> np.ndarray:
        """The sums of x_i * x_j, each times u if `weighted`."""
        side = TILE if width > 2 * TILE else max(width, 1)
        corners = [(a, b) for a in range(0, width, side) for b in range(a, width, side)]
        tiles = [
            [(i, j) for i in range(a, min(a + side, width)) for j in range(max(b, i), min(b + side, width))]
            for a, b in corners
        ]
        found = self.engine.each(
            lambda batch: self._fetch("risk/products", tiles=batch, width=width, weighted=weighted),
            batches(tiles, [len(tile) for tile in tiles], SUMS_PER_QUERY * self.engine.breadth),
        )
        return symmetric(found, width, self.parts)

    def _fetch(self, template: str, **context: object) -> Columns:
        """In every answer, the part is the last digit of a cell's number."""
        return self.engine.fetch(template, rows=self.rows, parts=self.parts, **context)

    def _block_sums(self, blocks: list[CodedBlock], numerics: int) -> Iterator[tuple[CodedBlock, np.ndarray]]:
        for batch in batches(blocks, [numerics + 1] * len(blocks), SUMS_PER_QUERY * self.engine.breadth):
            starts, end = starts_of({block.code: block.size for block in batch})
            found = self._fetch("risk/block_sums", blocks=batch, starts=starts, numerics=numerics)
            cells, (cell, part) = np.zeros((self.parts, end, numerics + 1)), np.divmod(found.pop("cell"), self.parts)
            cells[part, cell] = np.column_stack(list(found.values()))
            yield from ((block, cells[:, starts[block.code] : starts[block.code] + block.size]) for block in batch)

    def _cost(self, a: CodedBlock, b: CodedBlock) -> int:
        """The cells that rows can fill, and a charge for naming the pair that keeps cell numbers within 31 bits."""
        cells = self.parts * a.size * b.size
        return min(cells, round(self.count * a.share)) + max(5_000, cells // 400)

    def _of_pairs(self, pairs: list[Pair]) -> Iterator[np.ndarray]:
        starts = np.cumsum([0, *(a.size * b.size for a, b in pairs)]).tolist()
        leads: dict[str, _Lead] = {}
        for (a, b), start in zip(pairs, starts):
            many = self.parts == 1 and self.count * a.share > MANY_ROWS
            leads.setdefault(a.code, _Lead(a.code, a.sparse, many, [])).partners.append((b.code, b.size, start))
        found = self._fetch("risk/block_pairs", leads=list(leads.values()))
        order = np.argsort(found["cell"])
        (cells, parts), values = np.divmod(found["cell"][order], self.parts), found["value"][order]
        ends = np.searchsorted(cells, starts)
        for (a, b), start, first, last in zip(pairs, starts, ends, ends[1:]):
            own, partner = np.divmod(cells[first:last] - start, b.size)
            # Only the codes of `a` that occur have a row.
            is_new = np.diff(own, prepend=-1) > 0
            sums = np.zeros((self.parts, np.count_nonzero(is_new), b.size))
            sums[parts[first:last], np.cumsum(is_new) - 1, partner] = values[first:last]
            yield a.dictionary[own[is_new]].T @ sums @ b.dictionary


def symmetric(answers: list[Columns], width: int, parts: int = 1) -> np.ndarray:
    """A matrix for each part, from the cells on and above its diagonal."""
    cells = np.zeros((width, width, parts))
    for found in answers:
        cells.flat[found["cell"]] = found["value"]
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
