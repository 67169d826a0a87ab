"""The parts that columns play beside the candidates, and the expression that computes each."""

from typing import NamedTuple

from lsa_duck.errors import OptionError
from lsa_duck.extract.expressions import column, requests
from lsa_duck.extract.fields import Reading
from lsa_duck.extract.formula import Formula
from lsa_duck.extract.strata import stratum_of
from lsa_duck.extract.table import Extract
from lsa_duck.settings.concerns import DEFAULT_ID, Code, OutcomeSettings
from lsa_duck.settings.study import Study
from lsa_duck.stored.model import Expression

MAX_COMPETING = 100


class Role(NamedTuple):
    setting: str | None  # that names its one column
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
    "stratum": Role(None, "code"),
    "competing": Role(None, "number"),
}
IDS = [name for name, role in ROLES.items() if role.reading == "id"]


def roles_of(extract: Extract, study: Study, formula: Formula | None) -> dict[str, Expression]:
    """The roles that the settings and the formula give, but for the formula's offset."""
    outcome, named = study.outcome, study.flat() | {"id": study.source.id or extract.find(DEFAULT_ID)}
    roles = {name: column(str(named[key])) for name, (key, _) in ROLES.items() if key and named[key]}
    if outcome.index_date and outcome.end_date:
        roles["stop"] = ["days", column(outcome.index_date), column(outcome.end_date)]
    strata = {name: column(name) for name in outcome.strata}
    if formula:
        roles |= formula.outcome
        strata |= formula.strata
        if formula.cluster and (study.folds.cluster or formula.cluster).casefold() != formula.cluster.casefold():
            raise OptionError("cluster() in the formula and --cluster name different columns. Keep one.")
        roles |= {"cluster": column(formula.cluster)} if formula.cluster else {}
    if strata:
        roles["stratum"] = stratum_of({extract.find(name) or name: variable for name, variable in strata.items()})
    return censored(roles | _events(roles["event"], outcome), outcome.censor_at)


def censored(roles: dict[str, Expression], censor_at: float | None) -> dict[str, Expression]:
    if censor_at is None:
        return roles
    end = ["number", censor_at]
    events = {role: ["until", roles[role], roles["stop"], end] for role in ("event", "competing") if role in roles}
    return roles | events | {"stop": ["ended", roles["stop"], end]}


def uncensored(role: Expression) -> Expression:
    """A role as it would be without --censor-at."""
    return role[1] if role[0] in ("until", "ended") else role


def _competing_values(outcome: OutcomeSettings) -> list[Code]:
    given = [] if outcome.competing is None else outcome.competing
    values = given if isinstance(given, list) else [given]
    return [] if [str(value).lower() for value in values] == ["none"] else list(dict.fromkeys(values))


def is_one_code(event: Expression) -> bool:
    """Whether the event is one code of a column, as in status == 2."""
    operation, *sides = event
    kinds = {side[1][0] if side[0] == "factor" else side[0] for side in sides} if operation in ("=", "is") else set()
    return "column" in kinds and len([*requests(event, "number")]) == 1


def _events(event: Expression, outcome: OutcomeSettings) -> dict[str, Expression]:
    competing, marked = _competing_values(outcome), outcome.event_value
    as_text = not all(_is_number(value) for value in [*competing, *[marked] * (marked is not None)])
    events = {"event": event if marked is None else _has(event, marked, as_text)}
    if not competing:
        return events
    if len(competing) > MAX_COMPETING:
        raise OptionError(f"--competing takes {MAX_COMPETING} values at most. Group the status's codes in the extract.")
    status = event
    if marked is None:
        if len(read := set(requests(event, "number"))) != 1:
            raise OptionError("--competing names values of the status, so the event must come from one column.")
        status, as_text = column((request := read.pop()).name), as_text or request.reading == "code"
    events["competing"] = ["or", *(_has(status, value, as_text) for value in competing)]
    if marked is None and event == status:  # The other codes must be 0 and 1.
        events["event"] = ["*", status, ["not", events["competing"]]]
    return events


def _has(status: Expression, value: Code, as_text: bool) -> Expression:
    return ["is", status, ["text", str(value)]] if as_text else ["=", status, ["number", float(value)]]


def _is_number(value: Code | None) -> bool:
    try:
        float("" if value is None else value)
    except ValueError:
        return False
    return True
