"""X' diag(u) X, from sums by block code and sums of products of numeric columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.engine.templates import ONE
from lsa_duck.risk.cells import Digit, batches, by_code
from lsa_duck.risk.matrix import CodedBlock, Matrix, starts_of
from lsa_duck.risk.pairs import pair_products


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
        weights = [f"u * cast(part = {k} as double)" for k in range(self.parts)] if self.parts > 1 else ["u"]
        pairs = pair_products(self.engine, self.rows, self.count, weights, [matrix] * self.parts)
        return self.within_blocks(matrix) + pairs

    def within_blocks(self, matrix: Matrix) -> np.ndarray:
        """All of the product but what crosses two blocks."""
        product, numerics = np.zeros((self.parts, matrix.width, matrix.width)), matrix.positions
        _set_pair(product, numerics, numerics, self.of_numerics(len(numerics), weighted=True))
        for block, sums in self._block_sums(matrix.blocks, len(numerics)):
            dictionary, positions = block.dictionary, block.positions
            _set_pair(product, positions, positions, dictionary.T @ (sums[..., :1] * dictionary))
            _set_pair(product, positions, numerics, dictionary.T @ sums[..., 1:])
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
            kept, shared = [*starts, *(key for key, _ in self._part)], engine.shape.shares_patient_rows
            scaled = engine.select("risk/scaled", shared=shared, rows=self.rows, kept=kept, numerics=range(numerics))
            sums = engine.fetch("risk/block_sums", scaled=scaled, groupings=groupings, numerics=range(numerics))
            cells, (cell, part) = np.zeros((parts, end, numerics + 1)), np.divmod(sums.pop("cell"), parts)
            cells[part, cell] = np.column_stack(list(sums.values()))
            yield from ((block, cells[:, starts[block.code] : starts[block.code] + block.size]) for block in batch)


def symmetric(answers: list[Columns], width: int, parts: int = 1) -> np.ndarray:
    """A matrix for each part, from the cells on and above its diagonal."""
    cells = np.zeros((width, width, parts))
    for answer in answers:
        cells.flat[answer["cell"]] = answer["value"]
    upper = cells.transpose(2, 0, 1)
    return upper + np.triu(upper, 1).swapaxes(1, 2)


def _set_pair(product: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    product[:, rows[:, None], columns] = values
    product[:, columns[:, None], rows] = values.swapaxes(1, 2)
