"""What each fit learned before it was fitted, as tables with a column for each fit."""

from collections.abc import Iterator

from lsa_duck.cohort.cohort import Cohort, Variable
from lsa_duck.disclosure.cells import Showable
from lsa_duck.disclosure.data import Moments, Row
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.stored.recipe import Column, Recipe
from lsa_duck.stored.results import Results

ABSENT = "–"


def rule_rows(
    cohort: Cohort, results: Results, recipes: list[Recipe], showable: dict[str, Showable], threshold: Threshold
) -> list[Row]:
    """Imputation, winsorising, levels and encodings. No pooled or encoded level is named."""
    rows: list[Row] = []
    for name, variable in cohort.variables.items():
        if variable.kind in ("flag", "number"):
            rows += _number_rules(variable, recipes, showable[name])
            continue
        rows += _factor_rules(name, recipes) if variable.kind == "factor" else _encoder_rules(name, recipes)
        unseen = [
            threshold.mask(max((fit.unseen or {}).get(name, 0) for fit in fits))
            for fits in zip(*(stage.folds for stage in results.stages))
        ]
        rows.append(Row(name, "held-out rows at an unseen level", [*unseen, ABSENT]))
    return rows


def moment_rows(recipes: list[Recipe], showable: dict[str, Showable], threshold: Threshold) -> list[Row]:
    """Each model column's mean and SD, or that it was set aside."""
    by_name = [{column.name: column for column in recipe.columns} for recipe in recipes]
    names = dict.fromkeys(name for recipe in recipes[::-1] for name in (*recipe.names, *recipe.set_aside))

    def cell(column: Column | None, aside: bool, overall: bool) -> str | Moments | None:
        if column is None:
            return "set aside" if aside else ABSENT
        own = showable[column.parts[0].variable]
        # An interaction's mean, less its margins', counts the cells of a cross table.
        if (len(column.parts) > 1 and threshold.active) or not (own.overall if overall else own.by_fold):
            return None
        return Moments(column.mean, column.sd)

    asides = [set(recipe.set_aside) for recipe in recipes]
    return [
        Row(name, "", [cell(own.get(name), name in aside, own is by_name[-1]) for own, aside in zip(by_name, asides)])
        for name in names
    ]


def _number_rules(variable: Variable, recipes: list[Recipe], showable: Showable) -> Iterator[Row]:
    rules, how = [recipe.rule(variable.name) for recipe in recipes], variable.settings.missing
    labels = {"fill": f"missing values become ({how})", "low": "lower limit", "high": "upper limit"}
    for statistic, label in labels.items():
        values = [getattr(rule, statistic) for rule in rules]
        if all(value is None for value in values) or (statistic == "fill" and not variable.has_missing):
            continue
        shown = [getattr(showable, statistic)] * len(rules)
        if statistic == "fill" and how == "mean":
            shown = [showable.fill and own for own in [showable.by_fold] * (len(rules) - 1) + [showable.overall]]
        cells = [ABSENT if value is None else float(value) if own else None for value, own in zip(values, shown)]
        yield Row(variable.name, label, cells)


def _factor_rules(name: str, recipes: list[Recipe]) -> Iterator[Row]:
    rules = [recipe.rule(name) for recipe in recipes]
    yield Row(name, "reference level", [rule.levels[0] if rule.levels else ABSENT for rule in rules])
    yield Row(name, "levels kept", [len(rule.levels or []) for rule in rules])
    if any(rule.pooled for rule in rules):
        yield Row(name, "levels pooled", [rule.pooled for rule in rules])
    yield Row(name, "pooled and unseen levels join", ["(other)" if rule.other else "the reference" for rule in rules])


def _encoder_rules(name: str, recipes: list[Recipe]) -> Iterator[Row]:
    rules = [recipe.rule(name) for recipe in recipes]
    yield Row(name, "encoder's penalty", [rule.penalty or ABSENT for rule in rules])
    yield Row(name, "levels encoded as other than 0", [len(rule.encoding or {}) for rule in rules])
    yield Row(name, "training rows cross-fitted", ["yes" if rule.cross_fitted else "no" for rule in rules])
