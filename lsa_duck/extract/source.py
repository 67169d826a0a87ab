"""The study's columns of an extract, typed and named. The fit and the audit both start here."""

from dataclasses import dataclass

from lsa_duck.engine.base import Relation
from lsa_duck.engine.templates import double
from lsa_duck.errors import CohortError, LsaDuckError, OptionError
from lsa_duck.extract.expressions import requests, to_field
from lsa_duck.extract.fields import Fields, Reading, Request, read_fields
from lsa_duck.extract.long_table import absent_problems
from lsa_duck.extract.plan import ROLES, Plan, make_plan
from lsa_duck.extract.table import Extract
from lsa_duck.settings.study import Study
from lsa_duck.stored.model import Expression


@dataclass(frozen=True)
class Source:
    """The study's columns of an extract, as read. A run and its audit each load their own cohort from it."""

    extract: Extract
    plan: Plan
    fields: Fields
    absent_problems: list[str]

    def refusal(self, *problems: str) -> LsaDuckError:
        """The error that lists the source's own problems, and then these."""
        kind = OptionError if self.plan.problems else CohortError
        return kind(*self.problems, *problems)

    @property
    def identified(self) -> bool:
        """Whether the study has an id that could be read."""
        return "patient" in self.plan.roles and Request(self.plan.roles["patient"][1], "id") in self.fields.found

    @property
    def problems(self) -> list[str]:
        return self.plan.problems + self.fields.problems + self.absent_problems


def read_source(extract: Extract, study: Study, *, encode_all: bool = False) -> Source:
    plan, names = make_plan(extract, study, encode_all=encode_all), set(extract.names)
    wanted = [request for column in _columns(plan).values() for request in requests(*column) if request.name in names]
    undecided = absent_problems(extract, [request.name for request in wanted])
    return Source(extract, plan, read_fields(extract, wanted, study.source), undecided)


def named_rows(source: Source, numbered: bool) -> tuple[Relation, dict[str, str]]:
    """The roles and the candidates v0, v1, ..., and the kind of each. Refuses a source that has problems."""
    if source.problems:
        raise source.refusal()
    return readable_rows(source, numbered)


def readable_rows(source: Source, numbered: bool) -> tuple[Relation, dict[str, str]]:
    """The same for those whose columns could be read."""
    engine, readable = source.extract.engine, source.fields.found
    fields = {
        name: to_field(engine, expression, reading, readable)
        for name, (expression, reading) in _columns(source.plan).items()
        if all(request in readable for request in requests(expression, reading))
    }
    if not fields:
        raise source.refusal()
    columns = {name: field.column for name, field in fields.items()}
    for time in {"entry", "stop"} & fields.keys():
        if fields[time].kind == "double":
            columns[time] = engine.expression("rounded_time", columns[time])
    for number in {"weight", "shift"} & fields.keys():
        columns[number] = engine.expression("cast_to", columns[number], "double")
    started = None
    if "entry" in fields and (stop := source.plan.roles["stop"])[0] == "ended":
        end = engine.expression("rounded_time", double(stop[2][1]))
        started = engine.expression("starts_before", columns["entry"], end)
    rows = engine.select("extract/named", rows=source.fields.rows, columns=columns, numbered=numbered, started=started)
    # Row numbers hold still only once they are stored.
    return engine.store(rows) if numbered else rows, {name: field.kind for name, field in fields.items()}


def _columns(plan: Plan) -> dict[str, tuple[Expression, Reading]]:
    columns = {role: (expression, ROLES[role].reading) for role, expression in plan.roles.items()}
    return columns | {f"v{i}": (candidate.expression, candidate.reading) for i, candidate in enumerate(plan.candidates)}
