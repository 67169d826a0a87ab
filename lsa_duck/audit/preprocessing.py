"""Learning each sample's imputed values, limits, levels, means and standard deviations again."""

from typing import NamedTuple

from lsa_duck.audit.patients import Patients, Variable
from lsa_duck.audit.rendering import numbered
from lsa_duck.audit.samples import Design, Designs, Product, Sample, centre_of
from lsa_duck.audit.script import Script, Statement, Test
from lsa_duck.stored.recipe import Rule

QUANTILE_VALUES = 50_000_000  # held at once, since an exact quantile cannot spill to disk
COLUMNS_AT_ONCE = 200


class Statistic(NamedTuple):
    """A quantile of a variable's known values, or without a share their mean."""

    column: str
    share: float | None
    held_out: int


def members_of(script: Script, patients: Patients, held_out: dict[int, int]) -> Statement:
    """The training folds of some items, given the fold that each holds out."""
    rows = [(item, fold) for item, left in held_out.items() for fold in patients.training(left)]
    return script.stored("members", rows, item=int, fold=int)


def check_rules(script: Script, patients: Patients, samples: list[Sample], variables: list[Variable]) -> None:
    """The `samples` share their rows, and the last is of all folds."""
    for sample in samples:
        recipe = sample.recipe
        known = recipe.rules.keys() <= {variable.candidate.name for variable in variables}
        allowed = all(
            _is_allowed(recipe.rule(v.candidate.name), v, samples[-1].recipe.rule(v.candidate.name)) for v in variables
        )
        if not (known and allowed and recipe.learned_from == patients.training(sample.subject.fold)):
            script.refute(Test("preprocessing", sample.subject))
    _check_statistics(script, patients, samples, [variable for variable in variables if not variable.is_text])
    if splines := [variable for variable in variables if isinstance(variable.candidate.knots, int)]:
        _check_knots(script, patients, samples, splines)
    if factors := [variable for variable in variables if variable.is_factor and not variable.is_empty]:
        _check_levels(script, patients, samples, factors)


def _is_allowed(rule: Rule, variable: Variable, final: Rule) -> bool:
    """Whether the settings could give a rule of this shape. Its values are for the database to judge."""
    settings, levels = variable.candidate.settings, rule.levels or []
    if variable.is_factor:
        # The levels' order is that of the final model, but for a reference that had to stand in.
        common = set(levels[1:]) & set((final.levels or [])[1:])
        ordered = [level for level in levels if level in common] == [k for k in final.levels or [] if k in common]
        return rule == Rule(levels=levels, other=rule.other, pooled=rule.pooled) and ordered
    if variable.is_encoded:
        return rule == Rule(encoding=rule.encoding or {}, penalty=rule.penalty, cross_fitted=rule.cross_fitted)
    imputed = settings.missing in ("median", "mean", "zero")
    knots = variable.candidate.knots
    return rule == Rule(
        knots=sorted(knots) if isinstance(knots, tuple) else rule.knots if knots else None,
        fill=(0.0 if settings.missing == "zero" else rule.fill) if imputed else None if rule.fill else rule.fill,
        indicator=rule.indicator and imputed and bool(settings.missing_indicator),
        low=rule.low if settings.winsorize and rule.high is not None else None,
        high=rule.high if settings.winsorize and rule.low is not None else None,
    )


def _check_statistics(script: Script, patients: Patients, samples: list[Sample], numbers: list[Variable]) -> None:
    wanted = []
    for sample in samples:
        sds = dict(zip(sample.recipe.names, sample.recipe.sds.tolist()))
        for variable in numbers:
            name, settings = variable.candidate.name, variable.candidate.settings
            rule, tail = sample.recipe.rule(name), settings.winsorize or 0.0
            learned: list[tuple[float | None, float | None]] = [(tail, rule.low), (1 - tail, rule.high)]
            if settings.missing in ("median", "mean"):
                learned.append((0.5 if settings.missing == "median" else None, rule.fill))
            wanted += [
                (sample.subject, variable.column, share, stored, max(abs(stored), sds.get(name, 1.0)))
                for share, stored in learned
                if stored is not None
            ]
    asked = [Statistic(column, share, subject.fold) for subject, column, share, _, _ in wanted]
    places, _ = _learn(script, patients, samples[0].rows, asked)
    for (item, j), (subject, _, _, stored, scale) in zip(places, wanted):
        script.claim(Test("preprocessing", subject), "statistic", item, stored, j=j, scale=scale)


def _check_knots(script: Script, patients: Patients, samples: list[Sample], splines: list[Variable]) -> None:
    asked, wanted = [], []
    for sample in samples:
        for variable in splines:
            item, rule, count = script.item(), sample.recipe.rule(variable.candidate.name), variable.candidate.knots
            assert isinstance(count, int)
            outer = 0.1 if count == 3 else 0.05 if count < 7 else 0.025  # Harrell's
            limits = (-1e300, 1e300) if rule.low is None else (rule.low, rule.high)
            for place in range(count):
                share = outer + place * (1 - 2 * outer) / (count - 1)
                asked.append(Statistic(variable.column, share, sample.subject.fold))
                wanted.append((item, place, *limits))
            test, knots = Test("preprocessing", sample.subject), rule.knots or []
            script.claim(test, "knots", item, len(knots))
            for j, knot in enumerate(knots):
                script.claim(test, "knot", item, knot, j=j, scale=knots[-1] - knots[0])
    places, tables = _learn(script, patients, samples[0].rows, asked)
    rows = [(*place, *row) for place, row in zip(places, wanted)]
    listed = script.stored("wanted_knots", rows, item=int, j=int, spline=int, place=int, low=float, high=float)
    script.derive("knots", wanted=listed, statistics=script.union("quantiles", tables))


def _learn(
    script: Script, patients: Patients, rows: Statement, asked: list[Statistic]
) -> tuple[list[tuple[int, int]], list[Statement]]:
    """The item and j of each statistic, and the tables that hold them."""
    size = max(1, min(COLUMNS_AT_ONCE, QUANTILE_VALUES // patients.count))
    places, tables = [], list[Statement]()
    for start in range(0, len(asked), size):
        batch, item = asked[start : start + size], script.item()
        # Each waits for the one before, so that only one holds its values.
        script.derive("statistics", rows=rows, wanted=batch, item=item, after=tables[-1:])
        tables.append(script.derived[-1])
        places += [(item, j) for j in range(len(batch))]
    return places, tables


def _check_levels(script: Script, patients: Patients, samples: list[Sample], factors: list[Variable]) -> None:
    described, kept, held_out = [], [], {}
    for sample in samples:
        for factor in factors:
            item, rule = script.item(), sample.recipe.rule(factor.candidate.name)
            held_out[item] = sample.subject.fold
            described.append((item, factor.column, factor.candidate.settings.pool_below or 0))
            kept += [(item, level) for level in rule.levels or []]
            for quantity, stored in {"wrong_levels": 0, "pooled": rule.pooled, "has_other": rule.other}.items():
                script.claim(Test("preprocessing", sample.subject), quantity, item, stored)
    script.derive(
        "levels",
        rows=samples[0].rows,
        columns=[factor.column for factor in factors],
        factors=script.stored("factors", described, item=int, variable=str, fewest=int),
        members=members_of(script, patients, held_out),
        kept=script.stored("kept_levels", kept or [(0, "")], item=int, level=str),
    )


def check_moments(script: Script, designs: Designs, samples: list[Sample]) -> None:
    """A column that several samples define alike is summed once, fold by fold."""
    places: dict[tuple[Product, float], int] = {}
    for sample in samples:
        for column in sample.recipe.columns:
            centre = centre_of(column)
            j = places.setdefault((designs.product(sample.recipe, column.parts), centre), len(places))
            test, size = Test("preprocessing", sample.subject), max(abs(column.mean), column.sd)
            script.claim(test, "mean", sample.item, column.mean - centre, j=j, scale=size)
            script.claim(test, "sd", sample.item, column.sd, j=j, scale=column.sd)
    members = members_of(script, designs.patients, {sample.item: sample.subject.fold for sample in samples})
    for start in range(0, len(places), COLUMNS_AT_ONCE):
        batch = tuple(places)[start : start + COLUMNS_AT_ONCE]
        script.derive(
            "moments",
            design=designs.view(samples[0].rows, Design(batch)),
            columns=numbered("x", batch),
            places=list(range(start, start + len(batch))),
            members=members,
            weighted=designs.patients.weighted,
        )
