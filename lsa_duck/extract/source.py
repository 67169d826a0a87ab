"""The study's columns of an extract, typed and named. The fit and the audit both start here."""

from dataclasses import dataclass

from lsa_duck.engine.base import Relation
from lsa_duck.errors import CohortError
from lsa_duck.extract.expressions import requests, to_field
from lsa_duck.extract.fields import Fields, read_fields
from lsa_duck.extract.plan import ROLES, Plan, make_plan
from lsa_duck.extract.table import Extract
from lsa_duck.settings.study import Study


@dataclass(frozen=True)
class Source:
    """The study's columns of an extract, as read. A run and its audit each load their own cohort from it."""

    extract: Extract
    plan: Plan
    fields: Fields


def read_source(extract: Extract, study: Study, *, encode_all: bool = False) -> Source:
    plan = make_plan(extract, study, encode_all=encode_all)
    wanted = [r for role, expression in plan.roles.items() for r in requests(expression, ROLES[role].reading)]
    wanted += [request for c in plan.candidates for request in requests(c.expression, c.reading)]
    return Source(extract, plan, read_fields(extract, wanted, study.source))


def named_rows(source: Source, numbered: bool) -> tuple[Relation, dict[str, str]]:
    """The roles and candidates whose columns could be read, and the kind of each."""
    engine, plan, found = source.extract.engine, source.plan, source.fields.found
    wanted = {role: (expression, ROLES[role].reading) for role, expression in plan.roles.items()}
    wanted |= {f"v{i}": (candidate.expression, candidate.reading) for i, candidate in enumerate(plan.candidates)}
    fields = {
        name: to_field(engine, expression, reading, found)
        for name, (expression, reading) in wanted.items()
        if all(request in found for request in requests(expression, reading))
    }
    if not fields:
        raise CohortError(*source.fields.problems)
    columns = {name: field.column for name, field in fields.items()}
    for time in {"entry", "stop"} & fields.keys():
        if fields[time].kind == "double":
            columns[time] = engine.expression("rounded_time", columns[time])
    for number in {"weight", "shift"} & fields.keys():
        columns[number] = engine.expression("cast_to", columns[number], "double")
    rows = engine.select("extract/named", rows=source.fields.rows, columns=columns, numbered=numbered)
    # Row numbers hold still only once they are stored.
    return engine.store(rows) if numbered else rows, {name: field.kind for name, field in fields.items()}
