"""Screening a cohort's candidates for one that gives the outcome away, or that one patient's value decides."""

from dataclasses import dataclass, field

from lsa_duck.cohort.cohort import Variable
from lsa_duck.cohort.load import Draft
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

    @property
    def problems(self) -> list[str]:
        return [
            f"{name!r} gives the outcome away: it {fault}. Leave it out with --exclude or, if it was really known at "
            "baseline, name it with --vouch."
            for name, fault in self.give_aways.items()
        ] + [f"{name!r} {fault}" for name, fault in self.extremes.items()]


def screen(draft: Draft | None) -> Findings:
    if draft is None:
        return Findings()
    profile = draft.profile
    variables = [
        variable
        for variable in draft.cohort.variables.values()
        if not profile.candidates[variable.column].vouched and profile.missing(variable.column) < profile.rows
    ]
    if not variables:
        return Findings()
    with draft.cohort.engine.scope():
        own, *others = outcomes(draft)
        drawn = draw(draft.cohort, own)
        faults, orders = _measure(draft, drawn, variables)
        for outcome in others:
            faults = _measure(draft, draw(draft.cohort, outcome), variables)[0] | faults
        return Findings(
            {variable.name: faults[variable.column] for variable in variables if variable.column in faults},
            extreme_values(draft, drawn, {column: order for column, order in orders.items() if column not in faults}),
        )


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
    for column in last:
        verdicts = [clock[column].fault(*profile.range(column)) for clock in clocks if column in clock]
        verdicts += [event_fault(last[column], drawn), follow_up_fault(first[column], drawn)]
        if fault := next(filter(None, verdicts), None):
            faults[column] = fault
    return faults, orders
