"""A formula's term: a column for each way to take one part from each of its variables, as in R's model.matrix."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.terms.term import Term
from lsa_duck.errors import CohortError
from lsa_duck.extract.plan import too_wide
from lsa_duck.settings.concerns import MAX_COEFFICIENTS
from lsa_duck.solvers.linear import dependencies
from lsa_duck.stored.recipe import Column, Component, Recipe


class Product(NamedTuple):
    """A column, and what its parts say of it."""

    column: Column
    flag: bool  # 0 or 1, but for an imputed value
    binary: bool  # 0 or 1
    fewest_events: int
    implied: bool  # the user did not name it
    forced: bool  # it is never set aside

    @classmethod
    def of(cls, column: Column, terms: dict[str, Term], recipe: Recipe, forced: bool) -> "Product":
        parts = [(terms[part.variable], part, recipe.rule(part.variable)) for part in column.parts]
        added = any(part in term.indicators(rule) for term, part, rule in parts)
        return cls(
            column,
            all(term.is_flag(part) for term, part, _ in parts),
            all(term.is_binary(part, rule) for term, part, rule in parts),
            max(term.fewest_events for term, _, _ in parts),
            added or (not forced and any(term.variable.implied for term, _, _ in parts)),
            forced and not added,
        )


def product_columns(cohort: Cohort, terms: dict[str, Term], recipe: Recipe) -> list[list[Column]]:
    """Each product's columns under the recipe's rules. They are counted before they are made."""
    products, of_blocks = cohort.terms, [names for block in cohort.blocks.values() for names in block]
    # A block of the priority lasso has some of the formula's terms, and codes them as the whole formula does.
    contrasted = _contrasted(sorted(dict.fromkeys(products + of_blocks), key=len))
    # Where columns are picked by name, a reference level may be among them.
    picked = {names for names in products if _is_picked(names, cohort.columns, terms, recipe)}
    contrasted |= {names: set() for names in picked}
    choices = [[terms[n].parts(recipe.rule(n), n in contrasted[names]) for n in names] for names in products]
    if (count := sum(math.prod(map(len, listed)) for listed in choices)) > 2 * MAX_COEFFICIENTS:
        raise CohortError(too_wide(count))
    crossed = [[parts[::-1] for parts in product(*listed[::-1])] for listed in choices]
    whole = [parts for names, listed in zip(products, crossed) if names not in picked for parts in listed]
    aliased = _aliased(whole, terms, recipe)
    for names, listed in zip(products, crossed):
        listed += [(part,) for part in terms[names[0]].indicators(recipe.rule(names[0])) if len(names) == 1]
        if names in picked:
            listed[:] = [parts for parts in listed if _wanted_as(parts) & (cohort.columns or set())]
    return [[Column.of(*parts) for parts in listed if parts not in aliased] for listed in crossed]


def _is_picked(names: tuple[str, ...], wanted: frozenset[str] | None, terms: dict[str, Term], recipe: Recipe) -> bool:
    """Whether a product gives only the columns that are wanted by name. A factor's own name asks for all of its."""
    if wanted is None:
        return False
    has_levels = any(part.kind == "level" for name in names for part in terms[name].parts(recipe.rule(name), False))
    return not (has_levels and ":".join(names) in wanted)


def _wanted_as(parts: tuple[Component, ...]) -> set[str]:
    """The names that ask for a column. That of a spline's linear column asks for the whole curve."""
    linear = (Component(part.variable) if part.kind == "spline" else part for part in parts)
    return {Column.of(*parts).name, Column.of(*linear).name}


def _contrasted(products: list[tuple[str, ...]]) -> dict[tuple[str, ...], set[str]]:
    """For each product, the variables that lose their reference: those whose partners lie within an earlier one."""
    holders: dict[str, set[int]] = {}
    contrasted = {}
    for i, names in enumerate(products):
        partners = {name: [holders.get(other, set()) for other in names if other != name] for name in names}
        contrasted[names] = {name for name, sets in partners.items() if not sets or set.intersection(*sets)}
        for name in names:
            holders.setdefault(name, set()).add(i)
    return contrasted


def _aliased(
    columns: list[tuple[Component, ...]], terms: dict[str, Term], recipe: Recipe
) -> set[tuple[Component, ...]]:
    """The columns that a constant and earlier columns add up to in any data, for which R's coxph gives NA.

    A reference is 1 less its variable's other parts, and products of those other parts are independent.
    """
    references: dict[Component, list[tuple[Component | None, int]]] = {}
    for name, term in terms.items():
        others = term.parts(recipe.rule(name), True)
        for part in set(term.parts(recipe.rule(name), False)) - set(others):
            references[part] = [(None, 1), *((other, -1) for other in others)]
    if not any(part in references for parts in columns for part in parts):
        return set()
    basis: dict[frozenset[Component], int] = {}
    entries = [
        (j, basis.setdefault(frozenset(p for p, _ in picked if p), len(basis)), math.prod(s for _, s in picked))
        for j, parts in enumerate([(), *columns])
        for picked in product(*(references.get(part, [(part, 1)]) for part in parts))
    ]
    rows, places, signs = np.array(entries).T
    expanded = np.zeros((len(columns) + 1, len(basis)))
    expanded[rows, places] = signs
    return {columns[j - 1] for j in dependencies(expanded @ expanded.T)}
