"""What was learned before fitting, as tables with a column for each fit that is shown.

While counts are suppressed, that is only the fit to all patients. Its figures less a training sample's are one fold's,
and the differences between the folds single out a few patients.
"""

import math
from collections.abc import Iterator

from lsa_duck.cohort.cohort import Cohort, Variable
from lsa_duck.disclosure.data import Row, learned_name
from lsa_duck.disclosure.exposure import Exposure
from lsa_duck.disclosure.labels import Labels, rare_last
from lsa_duck.disclosure.rounding import ABSENT, Moments, rounded_moments, rounded_quantile
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.stored.recipe import Column, Recipe, Rule
from lsa_duck.stored.results import Stage


def rule_rows(
    cohort: Cohort,
    recipes: list[Recipe],
    unseen: dict[str, int],
    patients: int | None,
    exposure: Exposure,
    threshold: Threshold,
    label: Labels,
) -> list[Row]:
    """Imputation, winsorising, knots, levels and encodings. No pooled or encoded level is named."""
    rows: list[Row] = []
    for name, variable in cohort.variables.items():
        rules = [recipe.rule(name) for recipe in recipes]
        if variable.kind in ("flag", "number"):
            shown = [learned_values(variable, recipe, patients, exposure, threshold) for recipe in recipes]
            rows += (Row(label(name), *row) for row in _number_rules(variable, shown))
            continue
        rows += _factor_rules(name, rules, label) if variable.kind == "factor" else _encoder_rules(name, rules)
        cells = [*[ABSENT] * (len(rules) - 1), threshold.mask(unseen.get(name, 0))]
        rows.append(Row(name, "held-out rows at an unseen level", cells))
    return rare_last(rows, lambda row: row.name)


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
    """The mean and SD of each column but the codes that stay rows.

    `patients` is None if it is hidden: a mean's digits would give it away.
    """

    def cell(column: Column | None) -> str | Moments | None:
        return moments_of(column, patients, exposure, threshold) if column else ABSENT

    by_name = [{column.name: column for column in recipe.columns if not column.is_code} for recipe in recipes]
    names = dict.fromkeys(name for columns in by_name[::-1] for name in columns)
    rows = [Row(label(name), "", [cell(columns.get(name)) for columns in by_name]) for name in names]
    return rare_last(rows, lambda row: row.name)


def moments_of(column: Column, patients: int | None, exposure: Exposure, threshold: Threshold) -> Moments | None:
    if not threshold.active:
        return rounded_moments(column.mean, column.sd, 1, threshold)
    part, *others = column.parts
    # An interaction's mean, less its margins', counts the cells of a cross table. A bend's is that of a tail.
    if others or part.kind == "spline" or patients is None or (part.variable, "moments") in exposure.statistics:
        return None
    is_share = part.kind != "encoding" and not (part.kind in ("value", "code") and part.variable in exposure.numbers)
    return rounded_moments(column.mean, None if is_share else column.sd, patients, threshold)


def learned_values(
    variable: Variable, recipe: Recipe, patients: int | None, exposure: Exposure, threshold: Threshold
) -> dict[str, float | None]:
    """A number's fill, low, high, knot 0, knot 1, ..., as far as it has them, and as they may be shown."""
    name, rule = variable.name, recipe.rule(variable.name)

    def shown(statistic: str, value: float) -> float | None:
        column = next((column for column in recipe.columns if column.name == name), None)
        given = statistic.startswith("knot") and not isinstance(variable.knots, int)
        if given or not threshold.active or (name, statistic) in exposure.shared:
            return float(value)
        if statistic == "fill" and variable.settings.missing != "median":
            moments = column and moments_of(column, patients, exposure, threshold)
            return value if variable.settings.missing == "zero" else moments.mean if moments else None
        if (name, statistic) in exposure.statistics:
            return None
        return rounded_quantile(value, column.sd if column else math.inf)

    values = {"fill": rule.fill if variable.has_missing else None, "low": rule.low, "high": rule.high}
    values |= {f"knot {j}": knot for j, knot in enumerate(rule.knots or [])}
    return {statistic: shown(statistic, value) for statistic, value in values.items() if value is not None}


def _number_rules(variable: Variable, by_fit: list[dict[str, float | None]]) -> Iterator[tuple[str, list]]:
    how = variable.settings.missing
    for statistic in dict.fromkeys(statistic for values in by_fit for statistic in values):
        cells: list[str | float | None] = [values.get(statistic, ABSENT) for values in by_fit]
        if statistic == "fill" and how == "mean":  # It is in the table of means, rounded as they are.
            cells = ["the mean"] * len(by_fit)
        yield learned_name(statistic) + f" ({how})" * (statistic == "fill"), cells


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
