"""Reading the patients to be scored, and refusing those that the model has no rule for."""

from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from lsa_duck.cohort.profile import LARGEST
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.errors import CohortError, did_you_mean
from lsa_duck.extract.expressions import renamed
from lsa_duck.extract.fields import Field, Request, read_fields
from lsa_duck.extract.opening import open_extract
from lsa_duck.extract.table import Extract, Wanted
from lsa_duck.predict.inputs import Needed, needed_variables, variable_rows
from lsa_duck.settings.concerns import SourceSettings
from lsa_duck.stored.model import Model


@dataclass(frozen=True)
class Patients:
    extract: Extract
    rows: Relation  # see sql/predict/variables.sql
    count: int
    id: Request | None
    id_is_text: bool
    notices: list[str]


def read_patients(engine: Engine, model: Model, data: Any, settings: SourceSettings, *, with_id: bool) -> Patients:
    """Raises CohortError with every problem at once."""
    needed, id_name = needed_variables(model), settings.id or model.id
    names = list(dict.fromkeys(request.name for variable in needed for request in variable.requests))
    header = [id_name, *names] if id_name else names
    extract = open_extract(engine, data, structs.replace(settings, id=id_name), Wanted(header, header, tuple(header)))
    problems = [
        f"The extract has no column {name!r}, which {user} needs.{did_you_mean(name, extract.names)}"
        for user, wanted in (("the model", names), ("--id", [settings.id] if settings.id and with_id else []))
        for name in wanted
        if extract.find(name) is None
    ]
    needed = [_respelled(v, extract) for v in needed if all(extract.find(request.name) for request in v.requests)]
    own_id = extract.find(id_name) if id_name and with_id else None
    id_request = Request(own_id, "id") if own_id else None

    requests = [*([id_request] if id_request else []), *(r for variable in needed for r in variable.requests)]
    rows, found = extract.rows, dict[Request, Field]()
    if requests:
        fields = read_fields(extract, requests, settings)
        rows, found, problems = fields.rows, fields.found, problems + fields.problems
    needed = [variable for variable in needed if all(request in found for request in variable.requests)]
    patient = found.get(id_request) if id_request else None

    def variables(numbered: bool) -> Relation:
        return variable_rows(engine, rows, needed, found, patient.column if patient else None, numbered=numbered)

    # Numbering rows costs the scan its parallelism, so the check does without.
    counts = engine.fetch_row("predict/census", rows=variables(numbered=False), needed=needed, largest=LARGEST)
    if problems := problems + _problems(needed, counts):
        raise CohortError(*problems)
    notices = _notices(needed, counts)
    if with_id and id_name and not patient:
        notices.append(f"The extract has no column {id_name!r}, so rows are numbered instead. Name an id with --id.")
    is_text = patient is not None and patient.kind == "text"
    return Patients(extract, variables(numbered=True), counts["n_rows"], id_request, is_text, notices)


def _respelled(variable: Needed, extract: Extract) -> Needed:
    expression = renamed(variable.expression, lambda name: extract.find(name) or name)
    return replace(variable, source=structs.replace(variable.source, expression=expression))


def _problems(needed: list[Needed], counts: dict[str, int]) -> list[str]:
    if not (rows := counts["n_rows"]):
        return ["The extract has no rows."]
    problems = [
        f"{variable.name!r} is infinite, or outside its function's domain, in {count:,} of {rows:,} rows. "
        "Correct those values or remove those rows."
        for variable in needed
        if (count := counts.get(f"{variable.column}_infinite"))
    ]
    if missing := _missing(needed, counts, "refused"):
        problems.append(
            f"Values are missing in {missing} of {rows:,} rows, and the model has no rule for them. Fill them in, "
            "or fit the model with --missing median, mean, zero or drop."
        )
    return problems


def _notices(needed: list[Needed], counts: dict[str, int]) -> list[str]:
    notices, rows = [], counts["n_rows"]
    if counts["unscored"]:
        notices.append(
            f"{counts['unscored']:,} of {rows:,} rows have no score, because the study drops rows with missing "
            f"values: {_missing(needed, counts, 'unscored')}."
        )
    for variable in needed:
        if not (count := counts.get(f"{variable.column}_outside")):
            continue
        if variable.rule.levels is None:
            rule = "has no encoding of its own (the reference, a level shrunk to it, or an unseen one). They get 0"
        elif variable.rule.other:
            rule = "the model pooled or never saw. They are scored as '(other)'"
        else:
            rule = f"the model pooled or never saw. They are scored as the reference, {variable.rule.levels[0]!r}"
        notices.append(f"In {count:,} of {rows:,} rows, {variable.name!r} has a level that {rule}.")
    return notices


def _missing(needed: list[Needed], counts: dict[str, int], fate: str) -> str:
    found = [(v.name, counts[f"{v.column}_missing"]) for v in needed if v.when_missing == fate]
    return ", ".join(f"{name!r} ({count:,})" for name, count in found if count)
