"""Whether a recipe accounts for every column of the study's terms, as kept or as set aside."""

import re
from collections.abc import Iterator
from itertools import product

import numpy as np

from lsa_duck.audit.patients import Variable
from lsa_duck.extract.expressions import requests
from lsa_duck.settings.concerns import Block
from lsa_duck.stored.recipe import Component, Recipe

Columns = dict[str, list[Component]]


def terms_of(block: Block, terms: list[tuple[str, ...]], variables: dict[str, Variable], blocks: list[Block]) -> list:
    """A block names a term as the formula does, or names the one column that it reads. That of codes has the rest."""

    def spelled(label: str) -> tuple[str, ...]:
        bare = re.sub(r"[`\s]" if "(" in label else "`", "", label.casefold())
        return tuple(sorted(map(str.strip, bare.split(":"))))

    def key(term: tuple[str, ...]) -> tuple[str, ...]:
        read = {r.name for name in term for r in requests(variables[name].candidate.expression, "auto")}
        return label if (label := spelled(":".join(term))) in named or len(read) != 1 else spelled(read.pop())

    named = {spelled(name) for other in blocks for name in other.columns}
    own = set(map(spelled, block.columns))
    return [term for term in terms if key(term) in own or (block.codes and key(term) not in named)]


def set_aside_columns(recipe: Recipe, terms: list[tuple[str, ...]], variables: dict[str, Variable]) -> Columns | None:
    """The parts of each column that is set aside; None if a column is missing, or belongs to no term."""
    kept = {column.name: column.parts for column in recipe.columns}
    listed, present, absent = kept.keys() | recipe.set_aside, Columns(), Columns()
    # Format version 1 ordered an interaction's variables as they were written.
    orders = {frozenset(order): order for parts in kept.values() for order in [tuple(p.variable for p in parts)]}
    for term in terms:
        # The coding that explains the most of the recipe, and then asks for the least.
        codings = (
            c
            for order in dict.fromkeys([term, orders.get(frozenset(term), term[::-1])])
            for c in _codings(order, recipe, variables)
        )
        coding = max(codings, key=lambda c: (len(c.keys() & listed), -len(c)))
        present |= {name: parts for name, parts in coding.items() if name in listed}
        absent |= {name: parts for name, parts in coding.items() if name not in listed}
        if not coding and ":".join(term) not in kept:
            listed -= {":".join(term)}
    if listed != present.keys() or any(present[name] != parts for name, parts in kept.items()):
        return None
    if len(kept) < len(recipe.columns) or (absent and not _adds_nothing(absent, present, recipe)):
        return None
    return {name: parts for name, parts in present.items() if name not in kept}


def _codings(term: tuple[str, ...], recipe: Recipe, variables: dict[str, Variable]) -> Iterator[Columns]:
    """In an interaction, each factor or logical flag has either its contrasts or all its levels."""
    used = " ".join([*recipe.names, *recipe.set_aside]) if len(term) > 1 else ""
    options = []
    for name in term:
        rule, variable = recipe.rule(name), variables[name]
        if rule.levels is not None:
            levels, other = [Component(name, "level", level) for level in rule.levels], [Component(name, "other")]
            contrasts = levels[1:] + other * rule.other
            options.append([contrasts, *[levels[:1] + contrasts] * (len(term) > 1)])
        else:
            value, complement = (
                Component(name, "encoding" if variable.is_encoded else "value"),
                Component(name, "complement"),
            )
            curved = [Component(name, "spline", basis=j) for j in range(1, len(rule.knots or ()) - 1)]
            options.append([[value, *curved], *[[complement, value]] * (complement.name in used)])
    indicator = [(Component(term[0], "missing"),)] * (len(term) == 1 and recipe.rule(term[0]).indicator)
    for choice in product(*options):
        yield {":".join(part.name for part in parts): list(parts) for parts in [*product(*choice), *indicator]}


def _adds_nothing(absent: Columns, present: Columns, recipe: Recipe) -> bool:
    """Whether, for any patients at all, the absent columns are sums of a constant and the present ones."""
    columns, random = [*absent.values(), *present.values()], np.random.default_rng(0)
    size, values = 3 * len(columns) + 20, dict[Component, np.ndarray]()
    for name in dict.fromkeys(part.variable for parts in columns for part in parts):
        rule = recipe.rule(name)
        levels = [Component(name, "level", level) for level in rule.levels or []] + [
            Component(name, "other")
        ] * rule.other
        codes, numbers = random.integers(len(levels) or 1, size=size), random.random(size)
        # Made-up patients, of whom one lies in each column's own cell.
        for row, parts in enumerate(columns):
            codes[row] = next((levels.index(part) for part in parts if part in levels), codes[row])
        values |= {level: 1.0 * (codes == code) for code, level in enumerate(levels)}
        values |= {Component(name): numbers, Component(name, "complement"): 1 - numbers}
        values |= {Component(name, "encoding"): numbers, Component(name, "missing"): random.random(size)}
        values |= {Component(name, "spline", basis=j): random.random(size) for j in range(len(rule.knots or ()))}
    matrix = np.array([np.prod([values[part] for part in parts], axis=0) for parts in columns]).T
    wanted, given = matrix[:, : len(absent)], np.column_stack([matrix[:, len(absent) :], np.ones(size)])
    return bool(np.abs(wanted - given @ np.linalg.lstsq(given, wanted)[0]).max() < 1e-8)
