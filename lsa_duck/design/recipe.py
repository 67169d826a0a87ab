"""A recipe: the preprocessing that one sample of patients taught, and the model columns that it makes."""

from itertools import product
from typing import Literal

import numpy as np
from msgspec import Struct

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.engine.base import Engine


class Rule(Struct, omit_defaults=True):
    """What a sample taught about one variable."""

    fill: float | None = None  # replaces a missing number
    indicator: bool = False  # whether a column marks the missing ones
    low: float | None = None  # winsorising limits
    high: float | None = None
    levels: list[str] | None = None  # a factor's kept levels, the reference first
    other: bool = False  # whether all other levels share a column; if not, they join the reference
    pooled: int = 0  # how many of the sample's levels were too rare to keep
    encoding: dict[str, float] | None = None  # an encoded factor's levels that are not 0
    penalty: float | None = None  # the encoder's
    cross_fitted: dict[int, dict[str, float]] | None = None  # for each training fold, learned without it


class Part(Struct, frozen=True, omit_defaults=True):
    variable: str
    kind: Literal["value", "missing", "level", "other", "encoding"] = "value"
    level: str | None = None

    @property
    def name(self) -> str:
        suffix = {"missing": "[(missing)]", "other": "[(other)]", "level": f"[{self.level}]"}
        return self.variable + suffix.get(self.kind, "")


class Column(Struct):
    """A product of parts. `mean` and `sd` (over n − 1) are the sample's own."""

    name: str
    parts: list[Part]
    mean: float = 0.0
    sd: float = 1.0


class Recipe(Struct):
    learned_from: list[int]  # folds
    rules: dict[str, Rule]
    columns: list[Column]
    set_aside: list[str] = []  # too rare to estimate in this sample
    offset_mean: float = 0.0

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def means(self) -> np.ndarray:
        return np.array([column.mean for column in self.columns])

    @property
    def sds(self) -> np.ndarray:
        return np.array([column.sd for column in self.columns])

    def rule(self, variable: str) -> Rule:
        return self.rules.get(variable) or Rule()


def draft_recipe(cohort: Cohort, folds: list[int], rules: dict[str, Rule]) -> Recipe:
    """The columns of the cohort's terms under these rules, before their moments are known."""
    recipe = Recipe(folds, rules, [])
    present = {frozenset(term) for term in cohort.terms} | {frozenset[str]()}
    for term in cohort.terms:
        # As in R, a factor keeps its reference level in an interaction whose other margin is not in the model.
        choices = [_parts(cohort, name, recipe.rule(name), frozenset(term) - {name} in present) for name in term]
        products = [list(parts[::-1]) for parts in product(*choices[::-1])]
        if len(term) == 1 and recipe.rule(term[0]).indicator:
            products.append([Part(term[0], "missing")])
        recipe.columns += [Column(":".join(part.name for part in parts), parts) for parts in products]
        if not products:
            recipe.set_aside.append(":".join(term))
    return recipe


def _parts(cohort: Cohort, name: str, rule: Rule, contrasts: bool) -> list[Part]:
    if rule.levels is None:
        return [Part(name, "encoding" if cohort.variables[name].kind == "encoded" else "value")]
    return [Part(name, "level", level) for level in rule.levels[contrasts:]] + [Part(name, "other")] * rule.other


def column_sql(engine: Engine, column: Column, recipe: Recipe, inputs: dict[str, str]) -> str:
    """A column as an expression of any numeric type.

    `inputs` names each variable's SQL column; an encoded one is already a number."""

    def part_sql(part: Part) -> str:
        source, rule = inputs[part.variable], recipe.rule(part.variable)
        if part.kind == "missing":
            return engine.expression("is_missing", source)
        if part.kind == "level":
            return engine.expression("is_level", source, part.level)
        if part.kind == "other":
            return engine.expression("is_other", source, rule.levels)
        return engine.expression("value", source, rule)

    if len(column.parts) == 1 and (part := column.parts[0]).kind == "value" and recipe.rule(part.variable) == Rule():
        return inputs[part.variable]  # A narrow integer stays narrow wherever it is kept.
    return "(" + " * ".join(map(part_sql, column.parts)) + ")"


def part_values(part: Part, rule: Rule, values: np.ndarray) -> np.ndarray:
    """What `column_sql` gives for a flag's or a factor's possible values, in which NaN is a missing flag."""
    if part.kind == "level":
        return values == part.level
    if part.kind == "other":
        return ~np.isin(values, np.array(rule.levels, dtype=object))
    return np.isnan(values) if part.kind == "missing" else np.nan_to_num(values, nan=rule.fill or 0.0)
