"""The outcome of new patients: as the model records it, but for the settings that are given in its place."""

from collections.abc import Mapping
from typing import Any

from msgspec import structs

from lsa_duck.errors import OptionError, did_you_mean
from lsa_duck.extract.expressions import requests
from lsa_duck.extract.formula import Formula
from lsa_duck.extract.roles import censored, roles_of, uncensored
from lsa_duck.extract.table import Extract
from lsa_duck.settings.study import Study, make_study
from lsa_duck.stored.model import Expression, Model

# Each role that new patients may have under another name, with the settings that state it.
_STATED_BY = {
    "stop": ("time", "index_date"),
    "event": ("event", "event_value", "competing"),
    "competing": ("event", "event_value", "competing"),
    "entry": ("entry",),
    "weight": ("weights",),
    "cluster": ("cluster",),
}
_OPTIONAL = ("entry", "weight", "cluster")


def study_for(model: Model, given: Mapping[str, Any]) -> Study:
    """The `given` settings, and those of the model's outcome that name no column."""
    stated = make_study(dict(given))
    if stated.outcome.strata not in ([], model.outcome and model.outcome.settings.strata):
        raise OptionError("The strata are the model's own. Leave out --strata, and name their columns as in training.")
    if stated.outcome.offset and not model.offset:
        raise OptionError("This model was fitted without an offset. Leave out --offset, or fit it with one.")
    inherited: dict[str, Any] = {"missing": model.offset_missing, "ties": model.ties}
    if outcome := model.outcome:
        trained = outcome.settings
        if trained.unit and stated.outcome.unit and trained.unit.casefold() != stated.outcome.unit.casefold():
            raise OptionError(
                f"The model counts time in {trained.unit}, and these patients' follow-up is in {stated.outcome.unit}. "
                f"Give it in {trained.unit}, with --time or with a formula such as 'Surv(days / 365.25, event) ~ 1'."
            )
        inherited |= {key: getattr(trained, key) for key in ("competing", "censor_at", "missing_outcome")}
        inherited |= {"time_unit": trained.unit}
        if not _surv(stated):
            inherited |= _status(outcome.roles["event"], trained.event_value)
    return make_study(inherited | dict(given))


def roles_for(
    model: Model, extract: Extract, study: Study, given: Mapping[str, Any]
) -> tuple[dict[str, Expression], list[str], list[str]]:
    """The roles of the outcome, the weights and the clusters, with the problems and the notices."""
    formula = _surv(study)
    stated = roles_of(extract, study, formula)
    restated = {role for role, keys in _STATED_BY.items() if model.outcome is None or given.keys() & keys}
    if formula:
        restated |= {"stop", "event", "competing", "entry", *["cluster"] * bool(formula.cluster)}
    kept = {role: own for role, own in (model.outcome.roles if model.outcome else {}).items() if role not in restated}
    roles = {role: own for role, own in stated.items() if role in restated} | kept
    roles = {role: uncensored(own) for role, own in roles.items() if role in _STATED_BY}
    lacking = {
        request.name: role
        for role in _STATED_BY
        if role in kept
        for request in requests(roles[role], "number")
        if extract.find(request.name) is None
    }
    notices = []
    if given.get("event") and "event_value" not in given and (value := study.outcome.event_value) is not None:
        code = str(value).removesuffix(".0")
        notices.append(f"As in training, the value {code} marks an event. Give --event-value if it is another.")
    problems = [_no_column(name, role, extract) for name, role in lacking.items()]
    return censored(roles, study.outcome.censor_at), problems, notices


def without_formula(study: Study) -> Study:
    return structs.replace(study, terms=structs.replace(study.terms, formula=None))


def _surv(study: Study) -> Formula | None:
    """The study's formula, if it states an outcome."""
    formula = Formula(study.terms.formula) if study.terms.formula else None
    return formula if formula and formula.outcome else None


def _status(event: Expression, value: Any) -> dict[str, Any]:
    """The event's column and coding as settings, so that either can be given without the other."""
    names = list(dict.fromkeys(request.name for request in requests(uncensored(event), "number")))
    match uncensored(event):
        case ["=", ["column", _], ["number" | "text", code]] | ["=", ["number" | "text", code], ["column", _]]:
            value = code if value is None else value
    return {"event_value": value} | ({"event": names[0]} if len(names) == 1 else {})


def _no_column(name: str, role: str, extract: Extract) -> str:
    flag = f"--{_STATED_BY[role][0]}"
    otherwise = f', or give {flag} "" if they have none' if role in _OPTIONAL else ""
    return (
        f"The extract has no column {name!r}, which the training data had.{did_you_mean(name, extract.names)} "
        f"Name these patients' own with {flag}{otherwise}."
    )
