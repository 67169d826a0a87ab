"""Reading the patients to be scored, and refusing those that the model has no rule for."""

from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from lsa_duck.cohort.profile import LARGEST
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.errors import CohortError, did_you_mean
from lsa_duck.extract.entries import with_person
from lsa_duck.extract.expressions import renamed
from lsa_duck.extract.fields import Fields, Request, read_fields
from lsa_duck.extract.long_table import FEW_ROWS
from lsa_duck.extract.table import Extract
from lsa_duck.predict.inputs import STRATUM, Needed, levels_by_column, needed_variables, pivoted, variable_rows
from lsa_duck.predict.levels import Factor, check_levels
from lsa_duck.predict.opening import Opened, open_for, readings
from lsa_duck.predict.strata import check_strata
from lsa_duck.settings.concerns import SourceSettings
from lsa_duck.stored.model import Model


@dataclass(frozen=True)
class Patients:
    model: Model  # see Opened
    extract: Extract
    rows: Relation  # see sql/predict/variables.sql; with `person` if the model reads the extract's codes
    count: int
    id: Request | None
    id_is_text: bool
    notices: list[str]
    by_stratum: dict[int, int]  # the rows in each of the model's strata. Without strata, all are in 0.
    needed: list[Needed]  # as the extract spells them
    settings: SourceSettings  # with which they could be read


def read_patients(engine: Engine, model: Model, data: Any, settings: SourceSettings, *, with_id: bool) -> Patients:
    """Raises CohortError with every problem at once."""
    return check_patients(open_for(engine, model, data, settings), settings, with_id=with_id)


def check_patients(opened: Opened, settings: SourceSettings, *, with_id: bool, needs_risk: bool = True) -> Patients:
    """The same for an extract that is open. Unless it `needs_risk`, all its strata may be new ones."""
    (model, extract, problems, notices), engine = opened, opened.extract.engine
    needed, id_name = needed_variables(model), (settings.id or model.id) if with_id or extract.codes else None
    needed = [_respelled(v, extract) for v in needed if all(extract.find(request.name) for request in v.requests)]
    id_request = Request(spelled, "id") if id_name and (spelled := extract.find(id_name)) else None
    if id_name and not id_request and settings.id:
        problems.append(
            f"The extract has no column {id_name!r}, which --id needs.{did_you_mean(id_name, extract.names)}"
        )
    elif id_name and not id_request:
        notices.append(f"The extract has no column {id_name!r}, so rows are numbered instead. Name an id with --id.")

    requests = [*([id_request] if id_request else []), *(r for variable in needed for r in variable.requests)]
    fields, settings = _read(extract, requests, readings(model, settings), needed)
    needed = [variable for variable in needed if all(request in fields.by_request for request in variable.requests)]
    patient = fields.by_request.get(id_request) if id_request else None

    def variables(numbered: bool) -> Relation:
        return variable_rows(
            engine, fields.rows, needed, fields.by_request, patient and patient.column, numbered=numbered
        )

    rows = variables(numbered=False)  # Numbering rows costs a scan its parallelism, so the checks do without.
    counts = engine.fetch_row(
        "predict/census",
        rows=rows,
        columns=[v.column for v in needed],
        droppable=[v.column for v in needed if v.when_missing == "unscored"],
        numbers=[v.column for v in needed if v.source.kind == "number"],
        flags=[v.column for v in needed if v.source.kind == "flag"],
        largest=LARGEST,
    )
    level_problems, level_notices = check_levels(engine, rows, _factors(model, needed), counts["n_rows"])
    by_stratum = {0: counts["n_rows"]}
    if stratum := next((variable for variable in needed if variable.column == STRATUM), None):
        by_stratum, strata_problems, strata_notices = check_strata(
            engine, rows, stratum, counts["n_rows"], needs_risk=needs_risk
        )
        level_problems, level_notices = level_problems + strata_problems, level_notices + strata_notices
    problems += [
        f"{request.name!r} {refusal.fault}. Write it as the training data did, or check --decimal."
        for request, refusal in fields.refused.items()
    ]
    if problems := problems + _problems(needed, pivoted(model, needed, extract.long_columns), counts) + level_problems:
        raise CohortError(*problems)
    notices += _notices(needed, counts) + level_notices
    is_text = patient is not None and patient.kind == "text"
    rows = variables(numbered=True)
    rows = with_person(engine, rows, extract.codes) if extract.codes else rows
    return Patients(model, extract, rows, counts["n_rows"], id_request, is_text, notices, by_stratum, needed, settings)


def _factors(model: Model, needed: list[Needed]) -> list[Factor]:
    """Each cause pools levels by its own events."""
    return [
        Factor(variable.name, variable.column, rule, model.seen_levels.get(variable.name))
        for variable in needed
        for rule in variable.rules
        if variable.reading == "code" and variable.column != STRATUM
    ]


def _respelled(variable: Needed, extract: Extract) -> Needed:
    expression = renamed(variable.expression, lambda name: extract.find(name) or name)
    return replace(variable, source=structs.replace(variable.source, expression=expression))


def _read(
    extract: Extract, requests: list[Request], tried: list[SourceSettings], needed: list[Needed]
) -> tuple[Fields, SourceSettings]:
    fields, settings = Fields(extract.rows, {}, []), tried[0]
    for settings in tried if requests else []:
        fields = read_fields(extract, requests, settings, levels_by_column(needed))
        if not fields.problems:
            break
    return fields, settings


def _problems(needed: list[Needed], unfilled: list[Needed], counts: dict[str, int]) -> list[str]:
    if not (rows := counts["n_rows"]):
        return ["The extract has no rows."]
    faults = {
        "infinite": ("is infinite, or outside its function's domain,", "Correct those values or remove those rows."),
        "miscoded": (
            "is a flag in the model, but is neither 0 nor 1",
            "Code it as the training data did or, if it is a count, fit again with it among --numbers.",
        ),
    }
    problems = [
        f"{variable.name!r} {fault} in {count:,} of {rows:,} rows. {remedy}"
        for variable in needed
        for key, (fault, remedy) in faults.items()
        if (count := counts.get(f"{variable.column}_{key}"))
    ]
    if missing := _missing(unfilled, counts):
        problems.append(
            f"Values are missing in {missing} of {rows:,} rows. These came from a long table in which no row meant 0. "
            "Write those zeros out, or give the covariates with --long-table."
        )
    told = {variable.column for variable in unfilled}
    if missing := _missing([v for v in needed if v.when_missing == "refused" and v.column not in told], counts):
        problems.append(
            f"Values are missing in {missing} of {rows:,} rows, and the model has no rule for them. Fill them in, "
            "or fit the model with --missing median, mean, zero or drop."
        )
    return problems


def _notices(needed: list[Needed], counts: dict[str, int]) -> list[str]:
    rows = counts["n_rows"]
    notices = [
        f"{variable.name!r} is missing in all {rows:,} rows, so every row is scored by the rule for a missing value."
        for variable in needed
        if variable.when_missing == "filled" and counts[f"{variable.column}_missing"] == rows > FEW_ROWS
    ]
    if counts["unscored"]:
        missing = _missing([v for v in needed if v.when_missing == "unscored"], counts)
        notices.append(
            f"{counts['unscored']:,} of {rows:,} rows have no score, because the study drops rows with missing "
            f"values: {missing}."
        )
    return notices


def _missing(needed: list[Needed], counts: dict[str, int]) -> str:
    by_name = [(v.name, counts[f"{v.column}_missing"]) for v in needed]
    return ", ".join(f"{name!r} ({count:,})" for name, count in by_name if count)
