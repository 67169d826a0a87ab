"""Which preprocessing statistics can be shown, judged by counting the patients behind each.

A flag's mean times n is a count, and so is the difference of two folds' means. The same holds for a factor's
levels, a missingness indicator and a number with two values. A quantile with few patients beyond it is close
to one patient's extreme value.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Variable
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.stored.recipe import MISSING_LEVEL, Recipe

# The share of a column's sum of squares above which its SD describes one patient.
DOMINANCE = 0.5


class Cell(NamedTuple):
    """The patients for whom `column test value` holds, as sql/disclosure/cells.sql writes it."""

    column: str
    test: str
    value: float | str | tuple[str, ...] | None = None


@dataclass(frozen=True)
class Showable:
    """What the page may print about one variable."""

    overall: bool = True  # its columns' means and SDs among all patients
    by_fold: bool = True  # and in each training sample
    fill: bool = True
    low: bool = True
    high: bool = True


def inspect_variables(
    cohort: Cohort, recipes: list[Recipe], threshold: Threshold
) -> tuple[dict[str, Showable], dict[str, int]]:
    """What can be shown of each variable, and its missing values. `recipes` end with that of all patients."""
    variables = list(cohort.variables.values())
    if not threshold.active:
        return {v.name: Showable() for v in variables}, {v.name: 0 for v in variables if v.has_missing}
    numbers = [v.column for v in variables if v.kind == "number"]
    ranges = cohort.engine.fetch_row("disclosure/ranges", rows=cohort.rows, columns=numbers) if numbers else {}
    revealed = {v.name: _revealed(v, recipes, ranges) for v in variables}
    tails = {v.name: _tails(v, recipes) for v in variables}
    cells = [cell for own in revealed.values() for cell in own]
    cells += [cell for own in tails.values() for pairs in own.values() for pair in pairs for cell in pair]
    found = _count(cohort, list(dict.fromkeys(cells + [_missing(v) for v in variables if v.has_missing])))

    def crowded(pair: tuple[Cell, Cell]) -> bool:
        # In every training sample, which is all the folds but one.
        return any(found[cell].sum() - found[cell].max() >= threshold.below for cell in pair)

    showable = {}
    for variable in variables:
        counts = [found[cell] for cell in revealed[variable.name]]
        overall = not threshold.small([own.sum() for own in counts])
        overall &= not _dominated(variable, recipes[-1], ranges, cohort.census().rows)
        limits = {name: all(map(crowded, pairs)) for name, pairs in tails[variable.name].items()}
        overall &= limits.get("fill", True)  # With few known values, the mean is nearly the imputed one.
        showable[variable.name] = Showable(overall, overall and not threshold.small(*counts), **limits)
    return showable, {v.name: int(found[_missing(v)].sum()) for v in variables if v.has_missing}


def _count(cohort: Cohort, cells: list[Cell]) -> dict[Cell, np.ndarray]:
    """Each cell's patients by fold."""
    by_patient = {"entry", "patient"} <= cohort.roles.keys()
    # Where a patient has one row and a flag is never missing, its zeros need no counting.
    complete = {v.column for v in cohort.variables.values() if v.kind == "flag" and not v.has_missing}
    implied = {Cell(column, "=", 0) for column in complete if not by_patient}
    asked = [cell for cell in cells if cell not in implied]
    columns = cohort.engine.fetch("disclosure/cells", rows=cohort.rows, cells=asked, by_patient=by_patient)
    found = {cell: columns[f"n{j}"] for j, cell in enumerate(asked)}
    sizes = np.array([cohort.folds[fold].patients for fold in columns["fold"].tolist()])
    return found | {cell: sizes - found[cell._replace(value=1)] for cell in implied}


def _missing(variable: Variable) -> Cell:
    return Cell(variable.column, "=", MISSING_LEVEL) if variable.kind == "factor" else Cell(variable.column, "is null")


def _revealed(variable: Variable, recipes: list[Recipe], ranges: dict[str, float]) -> list[Cell]:
    """The cells whose counts follow from the means and SDs of the variable's columns."""
    column = variable.column
    if variable.kind == "encoded":
        return [Cell(column, "is not null")]
    if variable.kind == "factor":
        levels = [level for recipe in recipes for level in recipe.rule(variable.name).levels or []]
        # The cohort flow counts the missing ones, which splits them off from the pooled levels.
        kept = tuple(dict.fromkeys(levels + [MISSING_LEVEL] * variable.has_missing))
        return [Cell(column, "=", level) for level in kept] + [Cell(column, "not in", kept)] * bool(kept)
    missing = [Cell(column, "is null"), Cell(column, "is not null")] * variable.has_missing
    if variable.kind == "flag":
        return [Cell(column, "=", 1), Cell(column, "=", 0), *missing]
    return [Cell(column, ">", ranges[f"{column}_low"]), Cell(column, "<", ranges[f"{column}_high"]), *missing]


def _tails(variable: Variable, recipes: list[Recipe]) -> dict[str, list[tuple[Cell, Cell]]]:
    """For each learned value, the patients beyond its most extreme estimate, and those who share that value."""
    if variable.kind != "number":
        return {}
    imputed = variable.has_missing and variable.settings.missing != "zero"
    sides = {"low": "<", "high": ">", "fill": "<>" if imputed else ""}
    tails = {}
    for name, tests in sides.items():
        learned = [value for recipe in recipes if (value := getattr(recipe.rule(variable.name), name)) is not None]
        edges = [(test, min(learned) if test == "<" else max(learned)) for test in tests if learned]
        tails[name] = [(Cell(variable.column, test, edge), Cell(variable.column, "=", edge)) for test, edge in edges]
    return tails


def _dominated(variable: Variable, recipe: Recipe, ranges: dict[str, float], rows: int) -> bool:
    column = next((column for column in recipe.columns if column.name == variable.name), None)
    if variable.kind != "number" or column is None:
        return False
    rule = recipe.rule(variable.name)
    low = ranges[f"{variable.column}_low"] if rule.low is None else rule.low
    high = ranges[f"{variable.column}_high"] if rule.high is None else rule.high
    return max(high - column.mean, column.mean - low) > column.sd * (DOMINANCE * (rows - 1)) ** 0.5
