"""Screening a cohort's candidates for one that gives the outcome away, or that one patient's value decides."""

import math
from dataclasses import dataclass, field
from functools import partial

from lsa_duck.cohort.cohort import Variable
from lsa_duck.cohort.load import Draft
from lsa_duck.cohort.screen.codes import (
    code_extremes,
    code_give_aways,
    is_uncommon,
    screened_codes,
    with_common_measures,
)
from lsa_duck.cohort.screen.extremes import extreme_values
from lsa_duck.cohort.screen.groups import event_fault, follow_up_fault, measure_groups
from lsa_duck.cohort.screen.orders import Order, measure_orders
from lsa_duck.cohort.screen.outcomes import outcomes
from lsa_duck.cohort.screen.sample import Drawn, draw


@dataclass(frozen=True)
class Findings:
    """What is wrong with each candidate, by its name."""

    give_aways: dict[str, str] = field(default_factory=dict)
    extremes: dict[str, str] = field(default_factory=dict)
    rare: frozenset[str] = frozenset()  # codes that a message will not name

    @property
    def problems(self) -> list[str]:
        problems = [
            f"{name!r} gives the outcome away: it {fault}. Leave it out with --exclude or, if it was really known at "
            "baseline, name it with --vouch."
            for name, fault in self.give_aways.items()
        ] + [f"{name!r} {fault}" for name, fault in self.extremes.items()]
        if self.rare & {*self.give_aways, *self.extremes}:
            problems.append("To set aside the codes that few patients have, raise --min-prevalence.")
        return problems


def screen(draft: Draft | None) -> Findings:
    if draft is None:
        return Findings()
    with draft.cohort.engine.scope():
        return _screen(with_common_measures(draft))


def _screen(draft: Draft) -> Findings:
    cohort, profile, codes = draft.cohort, draft.profile, draft.cohort.codes
    variables = [
        variable
        for variable in cohort.variables.values()
        if not profile.candidates[variable.column].vouched and profile.missing(variable.column) < profile.rows
        if not (variable.implied and is_uncommon(draft, variable.name))
    ]
    as_rows = screened_codes(draft)
    if not (variables or as_rows):
        return Findings()
    give_aways: dict[str, str] = {}
    extremes: dict[str, str] = {}
    for place, outcome in enumerate(outcomes(draft)):
        drawn = draw(cohort, outcome)
        faults, orders = _measure(draft, drawn, variables) if variables else ({}, {})
        if codes and as_rows:
            faults |= code_give_aways(cohort.engine, codes, as_rows, drawn, partial(draw, cohort, outcome, math.inf))
        give_aways |= {name: fault for name, fault in faults.items() if name not in give_aways}
        if not place:
            extremes = extreme_values(draft, drawn, orders)
            extremes |= code_extremes(draft, codes, as_rows, drawn) if codes else {}
    extremes = {name: fault for name, fault in extremes.items() if name not in give_aways}
    return Findings(give_aways, extremes, draft.source.extract.rare)


def _measure(draft: Draft, drawn: Drawn, variables: list[Variable]) -> tuple[dict[str, str], dict[str, Order]]:
    engine, profile = draft.cohort.engine, draft.profile
    numbers = [variable.column for variable in variables if variable.kind == "number"]
    factors = [variable.column for variable in variables if variable.kind in ("factor", "encoded")]
    ranges = [(v.column, *profile.range(v.column)) for v in variables if v.kind in ("number", "flag")]

    orders = measure_orders(engine, drawn, drawn.rows, numbers)
    clocks = [orders]
    if numbers and "entry" in draft.cohort.roles:
        from_entry = engine.select("cohort/screen/from_entry", sample=drawn.rows, columns=numbers)
        clocks.append(measure_orders(engine, drawn, from_entry, numbers))
    # A value that changes with time is later in the last row of a patient who stays longer, and honestly so.
    last = measure_groups(engine, drawn, "is_last", ranges, factors)
    first = measure_groups(engine, drawn, "is_first", ranges, factors) if drawn.repeated else last

    faults = {}
    for column, name in ((variable.column, variable.name) for variable in variables):
        verdicts = [clock[column].fault(*profile.range(column)) for clock in clocks if column in clock]
        verdicts += [event_fault(last[column], drawn), follow_up_fault(first[column], drawn)]
        if fault := next(filter(None, verdicts), None):
            faults[name] = fault
    return faults, orders
