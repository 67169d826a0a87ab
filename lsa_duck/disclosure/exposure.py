"""Which figures of a variable rest on few patients.

A flag's mean times n is a count, and 1/SE² of its coefficient is about the events among those who have it. The same
holds for a level, a missingness indicator and a number with two values. An SD that a few patients make up is their
values, and so is a quantile with few patients beyond it.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from lsa_duck.cohort.cohort import Cohort, Variable
from lsa_duck.disclosure.cells import ONES, ZEROS, Cell, Number, count_cells
from lsa_duck.disclosure.codes import Carriers, count_carriers
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.stored.recipe import MISSING_LEVEL, Component, Recipe, Rule
from lsa_duck.stored.results import Stage

NUMERIC = ("value", "spline")  # the kinds of part that are a function of a number

Ranges = dict[str, float]  # the row of sql/disclosure/ranges.sql


@dataclass
class Exposure:
    """What must be hidden. Variables go by their names."""

    missing: dict[str, int]  # the analysed patients who lack each variable; 0 while nothing is suppressed
    statistics: set[tuple[str, str]] = field(
        default_factory=set
    )  # a variable and: moments, missing, fill, low, high, knot 0, ...
    shared: set[tuple[str, str]] = field(default_factory=set)  # the learned values that enough patients have
    sparse_parts: set[Component] = field(default_factory=set)  # few patients or events lie on one side of them
    rare_levels: list[tuple[str, str]] = field(default_factory=list)
    rare_codes: list[str] = field(default_factory=list)  # covariates of a long table that few patients have
    gaps: dict[str, float] = field(default_factory=dict)  # between the two values of a number that has no other
    numbers: set[str] = field(default_factory=set)  # those that are not flags or levels
    mean_weight: float = 1.0

    def sparse_terms(self, stage: Stage, threshold: Threshold) -> set[str]:
        """The terms whose standard error would count few events, or give a few patients' values."""
        fit, sparse = stage.full, set()
        for column, j in zip(fit.preprocessing.columns, fit.positions(stage.candidates).tolist()):
            values = [part.variable for part in column.parts if part.variable in self.numbers and part.kind in NUMERIC]
            gap = math.prod(self.gaps.get(name, 0.0) for name in values)
            # This also finds a small cell of a cross table, and the few patients in whom two flags differ.
            events = 1 / (fit.V[j, j] * gap**2 * self.mean_weight) if fit.V is not None and gap else math.inf
            if self.sparse_parts.intersection(column.parts) or (threshold.active and events < threshold.below):
                sparse.add(column.name)
        return sparse


def find_exposure(cohort: Cohort, recipe: Recipe, threshold: Threshold) -> Exposure:
    """`recipe` is that of all patients."""
    variables = list(cohort.variables.values())
    exposure = Exposure({v.name: 0 for v in variables if v.has_missing})
    exposure.numbers = {v.name for v in variables if v.kind == "number"}
    exposure.numbers |= cohort.codes.measured - cohort.variables.keys() if cohort.codes else set()
    if not threshold.active:
        return exposure
    columns, weighted = [v.column for v in variables if v.kind == "number"], "weight" in cohort.roles
    ranges = {"mean_weight": 1.0}
    if columns or weighted:
        ranges = cohort.engine.fetch_row("disclosure/ranges", rows=cohort.rows, columns=columns, weighted=weighted)
    sides = {v.name: _sides(v, recipe.rule(v.name), ranges) for v in variables}
    tails = {v.name: _tails(v, recipe.rule(v.name)) for v in variables}
    codes = {v.name: _present(v) for v in variables if v.name in cohort.long_columns and v.kind in ("flag", "number")}
    cells = [cell for v in variables for cell in (*sides[v.name], *_missing(v))] + list(codes.values())
    cells += [cell for pairs in tails.values() for _, *pair in pairs for cell in pair]
    carriers = count_carriers(cohort, recipe)
    tally = count_cells(cohort, cells, _numbers(cohort, recipe, ranges), carriers)

    def few(cells: list[Cell]) -> bool:
        return threshold.small([counts[cell] for cell in cells for counts in (tally.patients, tally.events)])

    patients = cohort.census().patients
    parts = defaultdict(set)
    for part in (part for column in recipe.columns if not column.is_code for part in column.parts):
        parts[part.variable].add(part)
    for variable in variables:
        name, split, missing = variable.name, sides[variable.name], _missing(variable)
        dominated = tally.contributors.get(variable.column, math.inf) < threshold.below
        for statistic, beyond, equal in tails[name]:
            if max(tally.patients[beyond], tally.patients[equal]) < threshold.below:
                exposure.statistics.add((name, statistic))
            if tally.patients[equal] >= threshold.below:
                exposure.shared.add((name, statistic))
        # A bend that rests on few patients or events counts them in its band.
        inner = [f"knot {j}" for j in range(1, len(recipe.rule(name).knots or []) - 1)]
        thin = few([beyond for statistic, beyond, _ in tails[name] if statistic in inner])
        # With few known values, the mean is nearly the imputed one.
        if few(split + missing) or dominated or (name, "fill") in exposure.statistics:
            exposure.statistics.add((name, "moments"))
        for part in parts[name]:
            if few(_contrast(part, split, missing)) or ((dominated or thin) and part.kind in NUMERIC):
                exposure.sparse_parts.add(part)
                # A hazard ratio times a share of the patients is about a share of the events.
                if part.kind == "missing" or part.level == MISSING_LEVEL:
                    exposure.statistics.add((name, "missing"))
        if missing:
            exposure.missing[name] = tally.patients[missing[0]]
        levels = [cell for cell in split if cell.test == "in" and cell.levels != (MISSING_LEVEL,)]
        exposure.rare_levels += [(name, cell.levels[0]) for cell in levels if threshold.small(tally.patients[cell])]
        # Those above the least value and those below the greatest are everyone just once if there are only two.
        if variable.kind == "number" and sum(tally.patients[cell] for cell in split + missing[:1]) == patients:
            exposure.gaps[name] = ranges[f"{variable.column}_high"] - ranges[f"{variable.column}_low"]
    for name in _sparse_codes(cohort, carriers, threshold):
        exposure.sparse_parts.add(Component(name, "code"))
        exposure.statistics.add((name, "moments"))
    # A code that no analysed patient has may be one excluded or held-out patient's.
    having = {name: its.patients for name, its in carriers.items()}
    having |= {name: tally.patients[cell] for name, cell in codes.items()}
    exposure.rare_codes = [name for name, count in having.items() if count < threshold.below]
    exposure.mean_weight = ranges["mean_weight"]
    return exposure


def _sparse_codes(cohort: Cohort, carriers: dict[str, Carriers], threshold: Threshold) -> list[str]:
    """Of those that stay rows, by the rules for a flag and for a number's variance."""
    whole = cohort.census()
    return [
        name
        for name, (patients, events, contributors) in carriers.items()
        for counts in [(patients, whole.patients - patients, events, whole.events - events, contributors)]
        if name not in cohort.variables and any(0 < count < threshold.below for count in counts)
    ]


def _sides(variable: Variable, rule: Rule, ranges: Ranges) -> list[Cell]:
    """The groups that the variable's columns tell apart: for a factor, the reference first and the pooled last."""
    column = variable.column
    if variable.kind == "flag":
        return [Cell(column, ONES), Cell(column, ZEROS)]
    if variable.kind == "number":
        return [Cell(column, ">", ranges[f"{column}_low"]), Cell(column, "<", ranges[f"{column}_high"])]
    if not rule.levels:
        return [Cell(column, "is not null")]
    # The cohort's flow counts the missing ones, which splits them off from the pooled levels.
    pooled = Cell(column, "not in", levels=(*rule.levels, MISSING_LEVEL))
    return [*(Cell(column, "in", levels=(level,)) for level in rule.levels), pooled]


def _missing(variable: Variable) -> list[Cell]:
    """The patients without a value and those with one, if any lack it."""
    if not variable.has_missing:
        return []
    if variable.kind == "factor":
        return [Cell(variable.column, test, levels=(MISSING_LEVEL,)) for test in ("in", "not in")]
    return [Cell(variable.column, "is null"), Cell(variable.column, "is not null")]


def _present(variable: Variable) -> Cell:
    return Cell(variable.column, ONES if variable.kind == "flag" else "<> 0")


def _contrast(part: Component, sides: list[Cell], missing: list[Cell]) -> list[Cell]:
    """The groups that a part's coefficient compares."""
    if part.kind == "level":
        return [sides[0], Cell(sides[0].column, "in", levels=(str(part.level),))]
    return {"missing": missing, "other": [sides[0], sides[-1], *missing[:1]]}.get(part.kind, sides)


def _tails(variable: Variable, rule: Rule) -> list[tuple[str, Cell, Cell]]:
    """For each learned value of a number, the patients beyond it and those who share it."""
    imputed = variable.has_missing and variable.settings.missing != "zero"
    tests = [("low", "<"), ("high", ">"), *[("fill", "<"), ("fill", ">")] * imputed]
    knots = {f"knot {j}": knot for j, knot in enumerate(rule.knots or [])}
    values = {"low": rule.low, "high": rule.high, "fill": rule.fill} | knots
    return [
        (statistic, Cell(variable.column, test, value), Cell(variable.column, "=", value))
        for statistic, test in tests + [(knot, test) for knot in knots for test in "<>"]
        if variable.kind == "number" and (value := values[statistic]) is not None
    ]


def _numbers(cohort: Cohort, recipe: Recipe, ranges: Ranges) -> list[Number]:
    """The numbers that vary. One that is only in interactions has no mean in the recipe."""
    means = {column.name: column.mean for column in recipe.columns}
    numbers = []
    for variable in (variable for variable in cohort.variables.values() if variable.kind == "number"):
        rule, mean = recipe.rule(variable.name), means.get(variable.name, variable.mean)
        fill = mean if rule.fill is None or not variable.has_missing else rule.fill
        low = min(ranges[f"{variable.column}_low"], fill) if rule.low is None else rule.low
        high = max(ranges[f"{variable.column}_high"], fill) if rule.high is None else rule.high
        if high > low:
            numbers.append(Number(variable.column, fill, low, high, mean))
    return numbers
