"""A formula's term: a column for each way to take one part from each of its variables."""

from itertools import product
from typing import NamedTuple

from lsa_duck.design.terms.term import Term
from lsa_duck.stored.recipe import Column, Recipe


class Product(NamedTuple):
    """What a column's parts say of their product."""

    flag: bool  # 0 or 1, but for an imputed value
    binary: bool  # 0 or 1
    fewest_events: int

    @classmethod
    def of(cls, column: Column, terms: dict[str, Term], recipe: Recipe) -> "Product":
        parts = [(terms[part.variable], part) for part in column.parts]
        return cls(
            all(term.is_flag(part) for term, part in parts),
            all(term.is_binary(part, recipe.rule(part.variable)) for term, part in parts),
            max(term.fewest_events for term, _ in parts),
        )


def product_columns(products: list[tuple[str, ...]], terms: dict[str, Term], recipe: Recipe) -> list[list[Column]]:
    """Each product's columns under the recipe's rules."""
    present = {frozenset(names) for names in products} | {frozenset[str]()}
    columns = []
    for names in products:
        # As in R, a factor keeps its reference level in an interaction whose other margin is not in the model.
        choices = [terms[name].parts(recipe.rule(name), frozenset(names) - {name} in present) for name in names]
        crossed = [list(parts[::-1]) for parts in product(*choices[::-1])]
        if len(names) == 1:
            crossed += [[part] for part in terms[names[0]].indicators(recipe.rule(names[0]))]
        columns.append([Column(":".join(part.name for part in parts), parts) for parts in crossed])
    return columns
