"""Which columns of the extract play which part in the study."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from lsa_duck.errors import OptionError, did_you_mean, quoted
from lsa_duck.extract.expressions import column, renamed, requests
from lsa_duck.extract.fields import Reading
from lsa_duck.extract.formula import Formula, Terms
from lsa_duck.extract.table import Extract, Wanted
from lsa_duck.settings.concerns import DEFAULT_ID, MAX_COEFFICIENTS, ColumnSettings
from lsa_duck.settings.study import Study
from lsa_duck.stored.model import Expression

_EVERY_OTHER = "(every other column)"  # stands for the dot of a formula


class Role(NamedTuple):
    setting: str  # that names its column
    reading: Reading


# The schema of a cohort's rows, beside the candidates. No role's column is a candidate.
ROLES = {
    "patient": Role("id", "id"),
    "cluster": Role("cluster", "id"),
    "label": Role("fold_column", "code"),
    "entry": Role("entry", "number"),
    "stop": Role("time", "number"),
    "event": Role("event", "number"),
    "weight": Role("weights", "number"),
    "shift": Role("offset", "number"),
}
IDS = [name for name, role in ROLES.items() if role.reading == "id"]


@dataclass(frozen=True)
class Candidate:
    name: str
    expression: Expression
    reading: Reading
    settings: ColumnSettings  # with the study's defaults filled in
    implied: bool = False  # a candidate as one of all the other columns, and not by name


@dataclass(frozen=True)
class Plan:
    roles: dict[str, Expression]
    candidates: list[Candidate]
    terms: list[tuple[str, ...]]

    def describe(self, role: str) -> str:
        """The columns behind a role, for a message."""
        return " to ".join(repr(request.name) for request in requests(self.roles[role], "number"))


def wanted_by(study: Study) -> Wanted:
    outcome = study.outcome
    if not study.terms.formula:
        times = [outcome.index_date, outcome.end_date] if outcome.index_date and outcome.end_date else [outcome.time]
        in_blocks = [name for block in study.priority.blocks for name in block.columns]
        return Wanted([*times, outcome.event], study.terms.covariates or in_blocks or None)
    formula = Formula(study.terms.formula)
    variables = formula.terms([_EVERY_OTHER]).variables.values() if study.source.long_table else []
    names = [request.name for variable in variables for request in requests(variable, "auto")]
    return Wanted(formula.outcome_names(), None if _EVERY_OTHER in names else names)


def make_plan(extract: Extract, study: Study, *, encode_all: bool = False) -> Plan:
    unknown: dict[str, None] = {}

    def find(name: str) -> str:
        if (own := extract.find(name)) is None:
            unknown[name] = None
        return own or name

    formula = Formula(study.terms.formula) if study.terms.formula else None
    roles = {role: renamed(expression, find) for role, expression in _roles(extract, study, formula).items()}
    reserved = {request.name for expression in roles.values() for request in requests(expression, "number")}
    excluded = {find(name) for name in study.terms.exclude}
    others = [name for name in extract.names if name not in reserved | excluded]
    if formula:
        right = formula.terms(others)
    else:
        in_blocks = {find(name) for block in study.priority.blocks for name in block.columns}
        chosen = [name for name in extract.names if name in in_blocks] if in_blocks else others
        chosen = [name for name in map(find, study.terms.covariates or chosen) if name not in excluded]
        implied = frozenset(() if study.terms.covariates or in_blocks else chosen)
        right = Terms(
            {name: column(name) for name in chosen}, [(name,) for name in dict.fromkeys(chosen)], None, implied
        )
    if right.offset:
        offset = renamed(right.offset, find)
        roles["shift"] = ["+", roles["shift"], offset] if "shift" in roles else offset

    def name_of(label: str) -> str:
        return label if label in right.variables and right.variables[label][0] != "column" else find(label)

    declared = {name_of(name): settings for name, settings in study.terms.columns.items()}
    types = {name_of(name): "number" for name in study.terms.numbers} | {
        name_of(name): "factor" for name in study.terms.factors
    }
    types |= {name_of(name): "encoded" for name in (right.variables if encode_all else study.terms.encode)}
    candidates = [
        _candidate(name, renamed(expression, find), declared.get(name, ColumnSettings()), types.get(name), study)
        for label, expression in right.variables.items()
        for name in [name_of(label)]
    ]
    candidates = [replace(c, implied=c.name in right.implied) for c in candidates]
    problems = [
        f"The extract has no column {name!r}." + (did_you_mean(name, extract.names) or _options(name, study, extract))
        for name in unknown
    ]
    outcome = {
        r.name for role in ("patient", "cluster", "stop", "event") if role in roles for r in requests(roles[role], "id")
    }
    outcome -= {study.outcome.index_date and find(study.outcome.index_date)}
    if used := [r.name for c in candidates for r in requests(c.expression, "number") if r.name in outcome]:
        problems.append(f"{quoted(used)}: the id and the outcome cannot be candidates too. Remove them from the list.")
    if not candidates:
        problems.append("There are no candidates. Name some, or add columns to the extract.")
    if len(right.terms) > MAX_COEFFICIENTS:
        problems.append(too_wide(len(right.terms)))
    if problems:
        raise OptionError(*problems)
    return Plan(roles, candidates, [tuple(map(name_of, term)) for term in right.terms])


def too_wide(count: int) -> str:
    return (
        f"The model would have {count:,} coefficients; the limit is {MAX_COEFFICIENTS:,}. Narrow the candidates "
        "with --covariates or --exclude, pool levels with --pool-below, or give a large factor to --encode."
    )


def _roles(extract: Extract, study: Study, formula: Formula | None) -> dict[str, Expression]:
    named = study.flat() | {"id": study.source.id or extract.find(DEFAULT_ID)}
    roles = {name: column(named[role.setting]) for name, role in ROLES.items() if named[role.setting]}
    if study.outcome.index_date and study.outcome.end_date:
        roles["stop"] = ["days", column(study.outcome.index_date), column(study.outcome.end_date)]
    roles |= formula.outcome if formula else {}
    if study.outcome.event_value is not None:
        try:
            roles["event"] = ["=", roles["event"], ["number", float(study.outcome.event_value)]]
        except ValueError:
            roles["event"] = ["is", roles["event"], ["text", study.outcome.event_value]]
    return roles


def _candidate(name: str, expression: Expression, own: ColumnSettings, declared: str | None, study: Study) -> Candidate:
    type_ = own.type or declared or ("factor" if own.reference is not None else None)
    settings = ColumnSettings(
        type=type_,  # type: ignore[arg-type]
        reference=None if own.reference is None else str(own.reference),
        missing=None if type_ == "encoded" else own.missing or study.terms.missing,
        missing_indicator=study.terms.missing_indicators if own.missing_indicator is None else own.missing_indicator,
        winsorize=study.terms.winsorize if own.winsorize is None else own.winsorize,
        pool_below=study.terms.pool_below if own.pool_below is None else own.pool_below,
        penalty_factor=own.penalty_factor,
    )
    if type_ in ("factor", "encoded") and expression[0] != "factor":
        expression = ["factor", expression]
    return Candidate(name, expression, "number" if type_ == "number" else "auto", settings)


def _options(name: str, study: Study, extract: Extract) -> str:
    option = {study.outcome.time: "--time", study.outcome.event: "--event"}.get(name)
    remedy = f" Name the right one with {option}." if option and not study.terms.formula else ""
    return f"{remedy} Its columns are {quoted(extract.names)}."
