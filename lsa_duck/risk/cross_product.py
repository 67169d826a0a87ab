"""X' diag(u) X, from sums by block code and sums of products of numeric columns."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.risk.matrix import CodedBlock, Matrix, starts_of

TILE = 10  # numeric columns a side
MANY_ROWS = 100_000  # enough to repay setting up an array for each pair of blocks
SUMS_PER_QUERY = 1_500
CELLS_PER_QUERY = 4_000_000

Item = TypeVar("Item")


class _Lead(NamedTuple):
    code: str
    sparse: bool
    many: bool
    partners: list[tuple[str, int, int]]  # each one's code, its size, and the pair's first cell


def cross_product(engine: Engine, rows: Relation, count: int, matrix: Matrix) -> np.ndarray:
    """Over about `count` stored `rows`, which have u, the codes and x0, x1, ..."""
    product = np.zeros((matrix.width, matrix.width))
    numerics = matrix.positions
    product[np.ix_(numerics, numerics)] = numeric_products(engine, rows, len(numerics), weighted=True)
    for blocks in batches(matrix.blocks, [len(numerics) + 1] * len(matrix.blocks), SUMS_PER_QUERY * engine.breadth):
        starts, end = starts_of({block.code: block.size for block in blocks})
        found = engine.fetch("risk/block_sums", rows=rows, blocks=blocks, starts=starts, numerics=len(numerics))
        cells, present = np.zeros((end, len(numerics) + 1)), found.pop("cell")
        cells[present] = np.column_stack(list(found.values()))
        for code, dictionary, positions, _ in blocks:
            own = cells[starts[code] : starts[code] + len(dictionary)]
            product[np.ix_(positions, positions)] = (dictionary.T * own[:, 0]) @ dictionary
            _set_pair(product, positions, numerics, dictionary.T @ own[:, 1:])
    pairs = [(a, b) for i, a in enumerate(matrix.blocks) for b in matrix.blocks[i + 1 :]]
    for batch in batches(pairs, [a.size * b.size for a, b in pairs], CELLS_PER_QUERY * engine.breadth):
        for (a, b), cells in zip(batch, _pair_sums(engine, rows, count, batch)):
            _set_pair(product, a.positions, b.positions, a.dictionary.T @ cells @ b.dictionary)
    return product


def numeric_products(engine: Engine, rows: Relation, width: int, *, weighted: bool) -> np.ndarray:
    """The sums of x_i * x_j, each times u if `weighted`."""
    side = TILE if width > 2 * TILE else max(width, 1)
    corners = [(a, b) for a in range(0, width, side) for b in range(a, width, side)]
    tiles = [
        [(i, j) for i in range(a, min(a + side, width)) for j in range(max(b, i), min(b + side, width))]
        for a, b in corners
    ]
    upper = np.zeros(width * width)
    for found in engine.each(
        lambda batch: engine.fetch("risk/products", rows=rows, tiles=batch, width=width, weighted=weighted),
        batches(tiles, [len(tile) for tile in tiles], SUMS_PER_QUERY * engine.breadth),
    ):
        upper[found["cell"]] = found["value"]
    square = upper.reshape(width, width)
    return square + np.triu(square, 1).T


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


def _pair_sums(
    engine: Engine, rows: Relation, count: int, pairs: list[tuple[CodedBlock, CodedBlock]]
) -> list[np.ndarray]:
    starts = np.cumsum([0, *(a.size * b.size for a, b in pairs)]).tolist()
    leads: dict[str, _Lead] = {}
    for (a, b), start in zip(pairs, starts):
        leads.setdefault(a.code, _Lead(a.code, a.sparse, count * a.share > MANY_ROWS, [])).partners.append(
            (b.code, b.size, start)
        )
    found = engine.fetch("risk/block_pairs", rows=rows, leads=list(leads.values()))
    cells = np.zeros(starts[-1])
    cells[found["cell"]] = found["value"]
    return [cells[start:end].reshape(a.size, b.size) for (a, b), start, end in zip(pairs, starts, starts[1:])]


def _set_pair(product: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    product[np.ix_(rows, columns)] = values
    product[np.ix_(columns, rows)] = values.T
