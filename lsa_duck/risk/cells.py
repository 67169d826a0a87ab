"""Sums by block code. Each has a numbered cell, so that one query returns those of many blocks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from lsa_duck.engine.base import Engine

Item = TypeVar("Item")
Digit = tuple[str, int]  # a column of whole numbers, and its stride


class Grouping(NamedTuple):
    """What the macro sums_by_cell groups by."""

    cells: list[str]  # SQL: the numbers of the cells that a row adds to
    condition: str  # SQL: the rows that add anything
    keys: list[str]  # SQL: what to group by for each cell, if each is worth an array of its own


def by_code(engine: Engine, code: str, sparse: bool, stride: int, start: int, others: Sequence[Digit]) -> Grouping:
    """A cell for each of a block's codes and each value of the `others`."""
    cell = engine.expression("cell", [(code, stride), *others], start)
    return Grouping([cell], adds_anything(code, sparse), [", ".join([code, *(column for column, _ in others)])])


def adds_anything(code: str, sparse: bool) -> str:
    """All the columns of a sparse block are 0 at code 0, so those rows are passed over."""
    return f"{code} <> 0" if sparse else "true"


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
