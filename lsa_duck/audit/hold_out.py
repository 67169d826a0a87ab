"""Parting the extract by the condition of --test-where, again, from the rows of both sides."""

from dataclasses import replace

from lsa_duck.audit.script import ALL_PATIENTS, Script, Statement, Test
from lsa_duck.extract.plan import Candidate, Plan
from lsa_duck.extract.source import Source
from lsa_duck.settings.concerns import ColumnSettings
from lsa_duck.stored.results import Results

HOLD_OUT = Test("hold_out", ALL_PATIENTS)


def unsplit(source: Source) -> Source:
    """All the extract's rows, with any condition as one more variable after the candidates."""
    if (condition := source.plan.test_where) is None:
        return source
    variable = Candidate("(the condition of --test-where)", condition, "number", ColumnSettings())
    return replace(source.whole, plan=replace(source.plan, candidates=[*source.plan.candidates, variable]))


def training_rows(script: Script, plan: Plan, results: Results) -> Statement:
    """The rows of the script's extract that a run may learn from."""
    if plan.test_where is None:
        return script.extract
    sides = {"extract": script.extract, "held_out": f"v{len(plan.candidates)}"}
    units = [unit for unit in ("patient", "cluster") if unit in plan.roles]
    script.derive("hold_out", units=units, **sides)
    script.claim(HOLD_OUT, "undecided", 0)
    for j in range(len(units)):
        script.claim(HOLD_OUT, "on_both_sides", 0, j=j)
    # The run's count includes the rows that start after --censor-at, which are not read here.
    if "entry" not in plan.roles or results.settings.outcome.censor_at is None:
        script.claim(HOLD_OUT, "held_out_rows", 0, results.flow.held_out_rows)
    return script.view("training", **sides)
