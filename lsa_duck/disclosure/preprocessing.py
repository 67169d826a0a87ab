"""What was learned before fitting, as tables with a column for each fit that is shown.

While counts are suppressed, that is only the fit to all patients. Its figures less a training sample's are one fold's,
and the differences between the folds single out a few patients.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

from lsa_duck.cohort.cohort import Cohort, Variable
from lsa_duck.disclosure.data import Moments, Row
from lsa_duck.disclosure.exposure import Exposure
from lsa_duck.disclosure.labels import Labels
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.stored.recipe import Column, Recipe, Rule
from lsa_duck.stored.results import Stage

ABSENT = "–"


def rule_rows(
    cohort: Cohort,
    recipes: list[Recipe],
    unseen: dict[str, int],
    exposure: Exposure,
    threshold: Threshold,
    label: Labels,
) -> list[Row]:
    """Imputation, winsorising, levels and encodings. No pooled or encoded level is named."""
    rows: list[Row] = []
    sds = {column.name: column.sd for column in recipes[-1].columns}
    for name, variable in cohort.variables.items():
        rules = [recipe.rule(name) for recipe in recipes]
        if variable.kind in ("flag", "number"):
            rounded = partial(_rounded_quantile, sd=sds.get(name, math.inf)) if threshold.active else float
            rows += (Row(label(name), *row) for row in _number_rules(variable, rules, exposure, rounded))
            continue
        rows += _factor_rules(name, rules, label) if variable.kind == "factor" else _encoder_rules(name, rules)
        cells = [*[ABSENT] * (len(rules) - 1), threshold.mask(unseen.get(name, 0))]
        rows.append(Row(name, "held-out rows at an unseen level", cells))
    return rows


def unseen_rows(stages: list[Stage]) -> dict[str, int]:
    """By factor, over all folds."""
    return {
        name: sum((fit.unseen or {}).get(name, 0) for fit in stage.folds)
        for stage in stages
        for name in {name for fit in stage.folds for name in fit.unseen or {}}
    }


def moment_rows(
    recipes: list[Recipe], patients: int | None, exposure: Exposure, threshold: Threshold, label: Labels
) -> list[Row]:
    """Each model column's mean and SD. `patients` is None if it is hidden: a mean's digits would give it away."""

    def cell(column: Column | None) -> str | Moments | None:
        if column is None:
            return ABSENT
        if not threshold.active:
            return Moments(column.mean, column.sd, 3 - math.floor(math.log10(column.sd)))
        part, *others = column.parts
        # An interaction's mean, less its margins', counts the cells of a cross table.
        if others or patients is None or (part.variable, "moments") in exposure.statistics:
            return None
        is_share = part.kind != "encoding" and not (part.kind == "value" and part.variable in exposure.numbers)
        return _rounded(column, (threshold.below - 1) / patients, is_share=is_share)

    by_name = [{column.name: column for column in recipe.columns} for recipe in recipes]
    names = dict.fromkeys(name for columns in by_name[::-1] for name in columns)
    return [Row(label(name), "", [cell(columns.get(name)) for columns in by_name]) for name in names]


def _rounded(column: Column, small_share: float, *, is_share: bool) -> Moments | None:
    """To two digits of the SD at most, and so coarsely that a small number of patients is within the last digit."""
    moved = small_share * (1 if is_share else 2 * column.sd)
    places = min(1 - math.floor(math.log10(column.sd)), math.floor(1e-9 - math.log10(moved)))
    if 10.0**-places > (0.5 if is_share else column.sd):
        return None
    return Moments(round(column.mean, places), None if is_share else round(column.sd, places), places)


def _rounded_quantile(value: float, sd: float) -> float:
    """To two digits, or to the SD's second if that is finer. In full it would be one patient's value."""
    return round(float(value), 1 - math.floor(math.log10(min(abs(value), sd)))) if value else 0.0


def _number_rules(
    variable: Variable, rules: list[Rule], exposure: Exposure, rounded: Callable[[float], float]
) -> Iterator[tuple[str, list]]:
    how = variable.settings.missing
    labels = {"fill": f"missing values become ({how})", "low": "lower limit", "high": "upper limit"}
    for statistic, text in labels.items():
        values = [getattr(rule, statistic) for rule in rules]
        if all(value is None for value in values) or (statistic == "fill" and not variable.has_missing):
            continue
        hidden = (variable.name, statistic) in exposure.statistics
        cells = [ABSENT if value is None else None if hidden else rounded(value) for value in values]
        if statistic == "fill" and how == "mean":  # It is in the table of means, rounded as they are.
            cells = ["the mean"] * len(rules)
        yield text, cells


def _factor_rules(name: str, rules: list[Rule], label: Labels) -> Iterator[Row]:
    yield Row(name, "reference level", [label.level(name, rule.levels[0]) if rule.levels else ABSENT for rule in rules])
    yield Row(name, "levels kept", [len(rule.levels or []) for rule in rules])
    if any(rule.pooled for rule in rules):
        yield Row(name, "levels pooled", [rule.pooled for rule in rules])
    yield Row(name, "pooled and unseen levels join", ["(other)" if rule.other else "the reference" for rule in rules])


def _encoder_rules(name: str, rules: list[Rule]) -> Iterator[Row]:
    yield Row(name, "encoder’s penalty", [rule.penalty or ABSENT for rule in rules])
    yield Row(name, "levels encoded as other than 0", [len(rule.encoding or {}) for rule in rules])
    yield Row(name, "training rows cross-fitted", ["yes" if rule.cross_fitted else "no" for rule in rules])
