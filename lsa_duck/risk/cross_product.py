"""X' diag(u) X, from sums by block code and sums of products of numeric columns."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.risk.matrix import CodedBlock, Matrix, starts_of

TILE = 10  # numeric columns a side
MANY_ROWS = 50_000  # enough to repay setting up an array for each pair of blocks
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
    for batch in batches(pairs, [_pair_cost(a, b, count) for a, b in pairs], CELLS_PER_QUERY):
        for (a, b), pair in zip(batch, _pair_products(engine, rows, count, batch)):
            _set_pair(product, a.positions, b.positions, pair)
    return product


def numeric_products(engine: Engine, rows: Relation, width: int, *, weighted: bool) -> np.ndarray:
    """The sums of x_i * x_j, each times u if `weighted`."""
    side = TILE if width > 2 * TILE else max(width, 1)
    corners = [(a, b) for a in range(0, width, side) for b in range(a, width, side)]
    tiles = [
        [(i, j) for i in range(a, min(a + side, width)) for j in range(max(b, i), min(b + side, width))]
        for a, b in corners
    ]
    found = engine.each(
        lambda batch: engine.fetch("risk/products", rows=rows, tiles=batch, width=width, weighted=weighted),
        batches(tiles, [len(tile) for tile in tiles], SUMS_PER_QUERY * engine.breadth),
    )
    return sum((symmetric(part, width) for part in found), np.zeros((width, width)))


def symmetric(upper: Columns, width: int) -> np.ndarray:
    """A matrix from some cells, numbered by row, on and above its diagonal."""
    square = np.zeros((width, width))
    square.flat[upper["cell"]] = upper["value"]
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


def _pair_cost(a: CodedBlock, b: CodedBlock, count: int) -> int:
    """The cells that rows can fill, and a charge for naming the pair that also keeps cell numbers within 31 bits."""
    return min(a.size * b.size, round(count * a.share)) + max(5_000, a.size * b.size // 400)


def _pair_products(
    engine: Engine, rows: Relation, count: int, pairs: list[tuple[CodedBlock, CodedBlock]]
) -> list[np.ndarray]:
    starts = np.cumsum([0, *(a.size * b.size for a, b in pairs)]).tolist()
    leads: dict[str, _Lead] = {}
    for (a, b), start in zip(pairs, starts):
        leads.setdefault(a.code, _Lead(a.code, a.sparse, count * a.share > MANY_ROWS, [])).partners.append(
            (b.code, b.size, start)
        )
    found = engine.fetch("risk/block_pairs", rows=rows, leads=list(leads.values()))
    order = np.argsort(found["cell"])
    cells, values = found["cell"][order], found["value"][order]
    ends, products = np.searchsorted(cells, starts), []
    for (a, b), start, first, last in zip(pairs, starts, ends, ends[1:]):
        own, partner = np.divmod(cells[first:last] - start, b.size)
        # Only the codes of `a` that occur have a row.
        is_new = np.diff(own, prepend=-1) > 0
        sums = np.zeros((np.count_nonzero(is_new), b.size))
        sums[np.cumsum(is_new) - 1, partner] = values[first:last]
        products.append(a.dictionary[own[is_new]].T @ sums @ b.dictionary)
    return products


def _set_pair(product: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    product[np.ix_(rows, columns)] = values
    product[np.ix_(columns, rows)] = values.T
