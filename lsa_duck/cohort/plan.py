"""Which columns of the extract play which part in the study."""

from dataclasses import dataclass

from lsa_duck.cohort.expressions import Expression, column, renamed, requests
from lsa_duck.cohort.extract import Extract
from lsa_duck.cohort.fields import Reading
from lsa_duck.cohort.formula import Formula, Terms
from lsa_duck.errors import OptionError, did_you_mean, quoted
from lsa_duck.spec import DEFAULT_ID, MAX_COEFFICIENTS, ColumnSettings, Study

# How each part of the outcome is read. "shift" is the offset, and "label" the user's own fold.
ROLES: dict[str, Reading] = {
    "patient": "id",
    "label": "code",
    "entry": "number",
    "stop": "number",
    "event": "number",
    "weight": "number",
    "shift": "number",
}


@dataclass(frozen=True)
class Candidate:
    name: str
    expression: Expression
    reading: Reading
    settings: ColumnSettings  # with the study's defaults filled in


@dataclass(frozen=True)
class Plan:
    roles: dict[str, Expression]
    candidates: list[Candidate]
    terms: list[tuple[str, ...]]

    def describe(self, role: str) -> str:
        """The columns behind a role, for a message."""
        return " to ".join(repr(request.name) for request in requests(self.roles[role], "number"))


def header_names(study: Study) -> list[str]:
    """The outcome's columns, by which the header of a text file is recognised."""
    if study.formula:
        return Formula(study.formula).outcome_names()
    return (
        [study.index_date, study.end_date, study.event]
        if study.index_date and study.end_date
        else [study.time, study.event]
    )


def make_plan(extract: Extract, study: Study, *, encode_all: bool = False) -> Plan:
    unknown: dict[str, None] = {}

    def find(name: str) -> str:
        if (own := extract.find(name)) is None:
            unknown[name] = None
        return own or name

    formula = Formula(study.formula) if study.formula else None
    roles = {role: renamed(expression, find) for role, expression in _roles(extract, study, formula).items()}
    reserved = {request.name for expression in roles.values() for request in requests(expression, "number")}
    excluded = {find(name) for name in study.exclude}
    others = [name for name in extract.names if name not in reserved | excluded]
    if formula:
        right = formula.terms(others)
    else:
        in_blocks = {find(name) for block in study.blocks for name in block.columns}
        chosen = [name for name in extract.names if name in in_blocks] if in_blocks else others
        chosen = [name for name in map(find, study.covariates or chosen) if name not in excluded]
        right = Terms({name: column(name) for name in chosen}, [(name,) for name in dict.fromkeys(chosen)], None)
    if right.offset:
        offset = renamed(right.offset, find)
        roles["shift"] = ["+", roles["shift"], offset] if "shift" in roles else offset

    def name_of(label: str) -> str:
        return label if label in right.variables and right.variables[label][0] != "column" else find(label)

    declared = {name_of(name): settings for name, settings in study.columns.items()}
    types = {name_of(name): "number" for name in study.numbers} | {name_of(name): "factor" for name in study.factors}
    types |= {name_of(name): "encoded" for name in (right.variables if encode_all else study.encode)}
    candidates = [
        _candidate(name, renamed(expression, find), declared.get(name, ColumnSettings()), types.get(name), study)
        for label, expression in right.variables.items()
        for name in [name_of(label)]
    ]
    problems = [
        f"The extract has no column {name!r}." + (did_you_mean(name, extract.names) or _options(name, study, extract))
        for name in unknown
    ]
    outcome = {r.name for role in ("patient", "stop", "event") if role in roles for r in requests(roles[role], "id")}
    outcome -= {study.index_date and find(study.index_date)}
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
    named = {
        "patient": study.id or extract.find(DEFAULT_ID),
        "label": study.fold_column,
        "entry": study.entry,
        "stop": study.time,
        "event": study.event,
        "weight": study.weights,
        "shift": study.offset,
    }
    roles = {role: column(name) for role, name in named.items() if name}
    if study.index_date and study.end_date:
        roles["stop"] = ["days", column(study.index_date), column(study.end_date)]
    roles |= formula.outcome if formula else {}
    if study.event_value is not None:
        try:
            roles["event"] = ["=", roles["event"], ["number", float(study.event_value)]]
        except ValueError:
            roles["event"] = ["is", roles["event"], ["text", study.event_value]]
    return roles


def _candidate(name: str, expression: Expression, own: ColumnSettings, declared: str | None, study: Study) -> Candidate:
    type_ = own.type or declared or ("factor" if own.reference is not None else None)
    settings = ColumnSettings(
        type=type_,  # type: ignore[arg-type]
        reference=None if own.reference is None else str(own.reference),
        missing=None if type_ == "encoded" else own.missing or study.missing,
        missing_indicator=study.missing_indicators if own.missing_indicator is None else own.missing_indicator,
        winsorize=study.winsorize if own.winsorize is None else own.winsorize,
        pool_below=study.pool_below if own.pool_below is None else own.pool_below,
        penalty_factor=own.penalty_factor,
    )
    if type_ in ("factor", "encoded") and expression[0] != "factor":
        expression = ["factor", expression]
    return Candidate(name, expression, "number" if type_ == "number" else "auto", settings)


def _options(name: str, study: Study, extract: Extract) -> str:
    option = {study.time: "--time", study.event: "--event"}.get(name)
    remedy = f" Name the right one with {option}." if option and not study.formula else ""
    return f"{remedy} Its columns are {quoted(extract.names)}."
