"""The outcomes that a candidate could give away.

A column that repeats the whole of follow-up hides behind --censor-at, and one that says who died of any cause hides
behind the competing events. So each way to count an event is looked at in turn.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lsa_duck.cohort.folds import tagged_patients
from lsa_duck.cohort.load import Draft, complete_rows
from lsa_duck.engine.base import Relation
from lsa_duck.extract.roles import uncensored
from lsa_duck.extract.source import readable_rows


class Outcome(NamedTuple):
    rows: Relation
    patients: Relation  # see sql/cohort/folds.sql
    is_cohort: bool  # whether the cohort's census counts these very patients and events
    one_cause: bool  # whether other causes count as censoring, which an honest predictor may then foretell


def outcomes(draft: Draft) -> Iterator[Outcome]:
    """The study's own comes first."""
    source, profile, engine = draft.source, draft.profile, draft.cohort.engine
    roles = source.plan.roles
    competes = "competing" in roles
    yield Outcome(draft.rows, draft.patients, not draft.cohort.flow.dropped_rows, competes)

    follow_ups = [draft.rows]
    if (whole := {role: uncensored(expression) for role, expression in roles.items()}) != roles:
        numbered = "patient" not in roles
        named = readable_rows(replace(source, plan=replace(source.plan, roles=whole)), numbered)[0]
        follow_ups.append(complete_rows(engine, named, profile, numbered, list(roles), []))
    for follow_up in follow_ups:
        for causes in [["event"], ["competing"], ["event", "competing"]] if competes else [["event"]]:
            if follow_up is not draft.rows or causes != ["event"]:
                rows = engine.select("cohort/screen/cause", rows=follow_up, causes=causes)
                patients = engine.store(tagged_patients(engine, rows, profile.kinds, draft.study.folds))
                yield Outcome(rows, patients, False, competes and len(causes) == 1)
