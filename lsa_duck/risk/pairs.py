"""The part of X' diag(u) X that crosses two blocks, from sums by pair of codes. Several u share each grouping."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.risk.cells import Grouping, adds_anything, batches
from lsa_duck.risk.matrix import CodedBlock, Matrix

Pair = tuple[CodedBlock, CodedBlock]


def pair_products(
    engine: Engine, rows: Relation, count: int, weights: list[str], matrices: list[Matrix]
) -> list[np.ndarray]:
    """For each matrix, with its own u in SQL, over about `count` stored rows. All other entries are 0."""
    blocks: dict[str, CodedBlock] = {}
    for block in (block for matrix in matrices for block in matrix.blocks):
        blocks[block.code] = max(block, blocks.get(block.code, block), key=lambda one: one.share)
    owns = [{block.code: block for block in matrix.blocks} for matrix in matrices]
    products = [np.zeros((matrix.width, matrix.width)) for matrix in matrices]

    def add(batch: list[Pair]) -> None:
        for (a, b), (leads, by_weight) in zip(batch, _sums(engine, rows, count, weights, batch), strict=True):
            for product, own, sums in zip(products, owns, by_weight):
                if (one := own.get(a.code)) and (other := own.get(b.code)):
                    product[one.positions[:, None], other.positions] = one.dictionary[leads].T @ sums @ other.dictionary

    def cost(a: CodedBlock, b: CodedBlock) -> int:
        """The sums that rows can fill, and a charge for naming the pair that keeps cell numbers within 31 bits."""
        return len(weights) * min(a.size * b.size, round(count * a.share)) + max(5_000, a.size * b.size // 400)

    pairs = list(combinations(blocks.values(), 2))
    engine.each(add, batches(pairs, [cost(*pair) for pair in pairs], engine.shape.cells_per_query))
    return [product + product.T for product in products]


def _sums(
    engine: Engine, rows: Relation, count: int, weights: list[str], pairs: list[Pair]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each pair, the codes of its first block that occur, and the sums: (weights, those codes, the second's)."""
    starts = np.cumsum([0, *(a.size * b.size for a, b in pairs)]).tolist()
    groupings: dict[str, Grouping] = {}
    for (a, b), start in zip(pairs, starts):
        grouping = groupings.setdefault(a.code, Grouping([], adds_anything(a.code, a.sparse), []))
        grouping.cells.append(engine.expression("cell", [(a.code, b.size), (b.code, 1)], start))
        if count * a.share > engine.shape.array_rows * len(weights):
            grouping.keys.append(grouping.cells[-1])
    answer = engine.fetch("risk/block_pairs", rows=rows, groupings=list(groupings.values()), weights=weights)
    order = np.argsort(answer["cell"])
    cells, values = answer.pop("cell")[order], np.array(list(answer.values()))[:, order]
    ends = np.searchsorted(cells, starts)
    for (_, b), start, first, last in zip(pairs, starts, ends, ends[1:]):
        lead, partner = np.divmod(cells[first:last] - start, b.size)
        is_new = np.diff(lead, prepend=-1) > 0
        sums = np.zeros((len(weights), np.count_nonzero(is_new), b.size))
        sums[:, np.cumsum(is_new) - 1, partner] = values[:, first:last]
        yield lead[is_new], sums
