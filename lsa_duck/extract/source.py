"""The study's columns of an extract, typed and named. The fit and the audit both start here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from lsa_duck.engine.base import Relation
from lsa_duck.engine.templates import double
from lsa_duck.errors import CohortError, LsaDuckError, OptionError
from lsa_duck.extract.code_columns import widened
from lsa_duck.extract.entries import unnamed
from lsa_duck.extract.expressions import requests, to_field
from lsa_duck.extract.fields import Fields, Reading, Request, read_alike, read_fields
from lsa_duck.extract.hold_out import split
from lsa_duck.extract.long_table import absent_problems
from lsa_duck.extract.plan import ROLES, Plan, make_plan, plan_outcomes
from lsa_duck.extract.table import Extract
from lsa_duck.settings.concerns import SourceSettings
from lsa_duck.settings.study import Study
from lsa_duck.stored.model import Expression, Input


@dataclass(frozen=True)
class Source:
    """The study's columns of an extract, as read. A run and its audit each load their own cohort from it.

    With --test-where, the extract and the fields hold the training rows only.
    """

    extract: Extract
    plan: Plan
    fields: Fields
    absent_problems: list[str]
    test: "Source | None" = None  # the held-out rows
    held_out_rows: int = 0
    read_whole: Callable[[], "Source"] | None = None
    read_wider: Callable[[Iterable[str]], "Source"] | None = None  # see `with_code_columns`

    @cached_property
    def whole(self) -> "Source":
        """For the audit: the rows of both sides, with the fields of `plan.test_where` too. Read on first use."""
        return self.read_whole() if self.read_whole else self

    def refusal(self, *problems: str) -> LsaDuckError:
        """The error that lists the source's own problems, and then these. It names no code that few patients have."""
        kind = OptionError if self.plan.problems else CohortError
        return kind(*unnamed([*self.problems, *problems], self.extract.rare))

    @property
    def identified(self) -> bool:
        """Whether the study has an id that could be read."""
        return "patient" in self.plan.roles and Request(self.plan.roles["patient"][1], "id") in self.fields.by_request

    @property
    def problems(self) -> list[str]:
        return self.plan.problems + self.fields.problems + self.absent_problems


def read_source(extract: Extract, study: Study, *, encode_all: bool = False) -> Source:
    """With --test-where, the training rows alone decide how each column is read."""

    def read_wider(names: Iterable[str]) -> Source:
        return read_source(widened(extract, extract.codes, names) if extract.codes else extract, study)

    return replace(_read_sides(extract, make_plan(extract, study, encode_all=encode_all), study), read_wider=read_wider)


def with_code_columns(source: Source, names: Iterable[str]) -> Source:
    """The source of `read_source` with these codes as columns too, and so as implied candidates.

    A name that is no code is passed over.
    """
    codes = source.extract.codes
    new = (codes.positions.keys() & set(names)) - codes.columns if codes else set()
    return source.read_wider(new) if new and source.read_wider else source


def _read_sides(extract: Extract, plan: Plan, study: Study) -> Source:
    if plan.test_where is None:
        return _read(extract, plan, study.source)
    training, test, count = split(extract, plan.test_where, study.source)
    source = _read(training, plan, study.source)

    def alike(rows: Extract, of: Plan, more: Iterable[Request] = ()) -> Source:
        rows = replace(rows, marks=source.fields.marks)
        return Source(rows, of, read_alike(rows, [*_wanted(rows, plan), *more], study.source, source.fields), [])

    held_out = alike(test, replace(plan, scored=True, test_where=None))
    parting = list(requests(plan.test_where, "number"))
    return replace(source, test=held_out, held_out_rows=count, read_whole=lambda: alike(extract, plan, parting))


def read_outcomes(
    extract: Extract,
    study: Study,
    inputs: Mapping[str, Input],
    given: Mapping[str, Expression],
    levels: Mapping[str, Iterable[str]] | None = None,
) -> Source:
    """New patients with their outcomes: see `plan_outcomes`. `levels` are the model's, by column."""
    spelled = {name: known for column, known in (levels or {}).items() if (name := extract.find(column))}
    return _read(extract, plan_outcomes(extract, study, inputs, given), study.source, spelled)


def _read(
    extract: Extract, plan: Plan, settings: SourceSettings, levels: Mapping[str, Iterable[str]] | None = None
) -> Source:
    wanted = _wanted(extract, plan)
    as_rows = extract.codes.as_rows if extract.codes else []
    undecided = absent_problems(extract, [*(request.name for request in wanted), *as_rows])
    return Source(extract, plan, read_fields(extract, wanted, settings, levels), undecided)


def _wanted(extract: Extract, plan: Plan) -> list[Request]:
    names, columns = set(extract.names), _columns(plan, with_subgroups=True).values()
    return [request for column in columns for request in requests(*column) if request.name in names]


def named_rows(source: Source, numbered: bool) -> tuple[Relation, dict[str, str]]:
    """The roles and the candidates v0, v1, ..., and the kind of each. Refuses a source that has problems."""
    if source.problems:
        raise source.refusal()
    return readable_rows(source, numbered)


def readable_rows(source: Source, numbered: bool, with_subgroups: bool = False) -> tuple[Relation, dict[str, str]]:
    """The same for those whose columns could be read, and for the subgroups g0, g1, ... if they are asked for."""
    engine, readable = source.extract.engine, source.fields.by_request
    fields = {
        name: to_field(engine, expression, reading, readable)
        for name, (expression, reading) in _columns(source.plan, with_subgroups).items()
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


def _columns(plan: Plan, with_subgroups: bool) -> dict[str, tuple[Expression, Reading]]:
    columns = {role: (expression, ROLES[role].reading) for role, expression in plan.roles.items()}
    columns |= {f"v{i}": (candidate.expression, candidate.reading) for i, candidate in enumerate(plan.candidates)}
    return columns | {f"g{i}": (group, "code") for i, group in enumerate(plan.subgroups.values()) if with_subgroups}
