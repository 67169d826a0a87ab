"""Screening a cohort's candidates for one that gives the outcome away, or that one patient's value decides."""

from lsa_duck.cohort.cohort import Variable
from lsa_duck.cohort.load import Draft
from lsa_duck.cohort.screen.extremes import extreme_problems
from lsa_duck.cohort.screen.groups import event_fault, follow_up_fault, measure_groups
from lsa_duck.cohort.screen.orders import Order, measure_orders
from lsa_duck.cohort.screen.sample import Drawn, draw


def candidate_refusals(draft: Draft) -> list[str]:
    if not (variables := _screened(draft)):
        return []
    with draft.cohort.engine.scope():
        drawn = draw(draft)
        faults, orders = _measure(draft, drawn, variables)
        problems = [
            f"{variable.name!r} gives the outcome away: it {faults[variable.column]}. Leave it out with --exclude or, "
            "if it was really known at baseline, name it with --vouch."
            for variable in variables
            if variable.column in faults
        ]
        return problems + extreme_problems(draft, drawn, {c: order for c, order in orders.items() if c not in faults})


def give_aways(draft: Draft) -> dict[str, str]:
    """What each such candidate gives away, by its name."""
    if not (variables := _screened(draft)):
        return {}
    with draft.cohort.engine.scope():
        faults, _ = _measure(draft, draw(draft), variables)
    return {variable.name: faults[variable.column] for variable in variables if variable.column in faults}


def _screened(draft: Draft) -> list[Variable]:
    profile = draft.profile
    return [
        variable
        for variable in draft.cohort.variables.values()
        if not profile.candidates[variable.column].vouched and profile.missing(variable.column) < profile.rows
    ]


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
