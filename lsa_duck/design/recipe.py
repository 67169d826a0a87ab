"""The columns of a recipe, and their SQL."""

from itertools import product

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.design.encoder import learn_encodings
from lsa_duck.design.rules import learn_rules
from lsa_duck.engine.base import Engine
from lsa_duck.settings.study import Study
from lsa_duck.stored.recipe import Column, Component, Recipe, Rule


def learn_drafts(cohort: Cohort, study: Study, samples: list[Sample]) -> list[Recipe]:
    """Each sample's rules and columns, before the columns' moments are known."""
    learned = learn_rules(cohort, samples)
    for variable in cohort.variables.values():
        if variable.kind == "encoded":
            for rules, rule in zip(learned, learn_encodings(cohort, variable, samples, study)):
                rules[variable.name] = rule
    return [draft_recipe(cohort, cohort.members(sample), rules) for sample, rules in zip(samples, learned)]


def draft_recipe(cohort: Cohort, folds: list[int], rules: dict[str, Rule]) -> Recipe:
    """The columns of the cohort's terms under these rules, before their moments are known."""
    recipe = Recipe(folds, rules, [])
    present = {frozenset(term) for term in cohort.terms} | {frozenset[str]()}
    for term in cohort.terms:
        # As in R, a factor keeps its reference level in an interaction whose other margin is not in the model.
        choices = [_parts(cohort, name, recipe.rule(name), frozenset(term) - {name} in present) for name in term]
        products = [list(parts[::-1]) for parts in product(*choices[::-1])]
        if len(term) == 1 and recipe.rule(term[0]).indicator:
            products.append([Component(term[0], "missing")])
        recipe.columns += [Column(":".join(part.name for part in parts), parts) for parts in products]
        if not products:
            recipe.set_aside.append(":".join(term))
    return recipe


def _parts(cohort: Cohort, name: str, rule: Rule, contrasts: bool) -> list[Component]:
    if rule.levels is None:
        return [Component(name, "encoding" if cohort.variables[name].kind == "encoded" else "value")]
    return [Component(name, "level", level) for level in rule.levels[contrasts:]] + [
        Component(name, "other")
    ] * rule.other


def column_sql(engine: Engine, column: Column, recipe: Recipe, inputs: dict[str, str]) -> str:
    """A column as an expression of any numeric type.

    `inputs` names each variable's SQL column; an encoded one is already a number."""

    def part_sql(part: Component) -> str:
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


def part_values(part: Component, rule: Rule, values: np.ndarray) -> np.ndarray:
    """What `column_sql` gives for a flag's or a factor's possible values, in which NaN is a missing flag."""
    if part.kind == "level":
        return values == part.level
    if part.kind == "other":
        return ~np.isin(values, np.array(rule.levels, dtype=object))
    return np.isnan(values) if part.kind == "missing" else np.nan_to_num(values, nan=rule.fill or 0.0)
