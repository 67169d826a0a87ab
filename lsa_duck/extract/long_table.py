"""Covariates as (person, covariate, value) rows, joined to the cohort as ordinary columns."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from lsa_duck.engine.duckdb_sources import delimited_errors
from lsa_duck.errors import CohortError, OptionError, quoted
from lsa_duck.extract.dispatch import is_url, open_table
from lsa_duck.extract.fields import Request, read_fields
from lsa_duck.extract.files import file_format
from lsa_duck.extract.table import ColumnType, Extract, Wanted
from lsa_duck.settings.concerns import DEFAULT_ID, MAX_COEFFICIENTS, SourceSettings

USUAL_COLUMNS = [["rowId", "covariateId", "covariateValue"], ["row_id", "covariate_id", "covariate_value"]]
_VALUE_TYPE: ColumnType = "double"


def join_long_table(cohort: Extract, data: Any, settings: SourceSettings, wanted: Wanted) -> Extract:
    engine = cohort.engine
    if (id_name := cohort.find(settings.id or DEFAULT_ID)) is None:
        raise OptionError(f"--long-table is joined on the id. Name it with --id, from {quoted(cohort.names)}.")
    long = _open(cohort, data, settings)
    person, covariate, value = _columns(long, settings)
    requests = [Request(person, "id"), Request(covariate, "id"), Request(value, "number")]
    fields = read_fields(long, requests, settings)
    if fields.problems:
        raise CohortError(*(f"In the long table, {problem}" for problem in fields.problems))
    columns: dict[str, Any] = {
        role: fields.found[request].column for role, request in zip(("person", "covariate", "value"), requests)
    }

    found = engine.fetch(
        "extract/long_covariates", rows=fields.rows, wanted=wanted.covariates, limit=MAX_COEFFICIENTS + 1, **columns
    )
    names = sorted(filter(None, found["name"]), key=lambda name: (len(name) if name.isdigit() else 0, name))
    if len(found["name"]) > MAX_COEFFICIENTS:
        raise CohortError(
            f"The long table has more than {MAX_COEFFICIENTS:,} covariates in {covariate!r}, which is the limit. "
            "Choose some with --covariates."
        )
    present = {name.casefold() for name in (*names, *cohort.names)}
    names += [name for name in dict.fromkeys(wanted.expected) if name.casefold() not in present]

    id_column, id_type = cohort.column(id_name)
    with delimited_errors():
        patients = engine.store("extract/long_cohort", rows=cohort.rows, id=id_column, type=id_type)
    faults = engine.fetch_row("extract/long_faults", rows=fields.rows, cohort=patients, **columns)
    if problems := _problems(faults, person, covariate, id_name):
        raise CohortError(*problems)
    if not names:
        return cohort
    joined = engine.select(
        "extract/long_joined", cohort=patients, rows=fields.rows, names=names, first=len(cohort.names), **columns
    )
    widened = replace(
        cohort,
        names=cohort.names + names,
        types=cohort.types + [_VALUE_TYPE] * len(names),
        description=f"{cohort.description}, with covariates from {long.description}",
        files=cohort.files + long.files,
    )
    return replace(widened, rows=engine.store(joined))


def _open(cohort: Extract, data: Any, settings: SourceSettings) -> Extract:
    source = str(settings.long_table)
    if is_url(source):  # The setting is stored with the results, and a URL may hold a password.
        raise OptionError("--long-table takes a file, or the name of a table in the extract's database; not a URL.")
    in_database = is_url(data) or any(file_format(file) == "duckdb" for file in cohort.files[:1])
    table = source if in_database and not Path(source).exists() else None
    header = settings.long_columns or [name for names in USUAL_COLUMNS for name in names]
    return open_table(
        cohort.engine, data if table else source, structs.replace(settings, table=table, query=None), header
    )


def _columns(long: Extract, settings: SourceSettings) -> list[str]:
    for names in [settings.long_columns] if settings.long_columns else [*USUAL_COLUMNS, long.names]:
        if len(names) == 3 and len(own := [found for name in names if (found := long.find(name))]) == 3:
            return own
    raise OptionError(
        f"Name the long table's person, covariate and value with --long-columns, from {quoted(long.names)}."
    )


def _problems(faults: dict[str, int], person: str, covariate: str, id_name: str) -> list[str]:
    problems = []
    if faults["keyless"]:
        problems.append(f"The long table lacks {person!r} or {covariate!r} in {faults['keyless']:,} rows. Remove them.")
    if faults["repeated"]:
        problems.append(
            f"The long table repeats {faults['repeated']:,} pairs of {person!r} and {covariate!r}. "
            "Keep one value for each pair."
        )
    # Ids that are written differently in the two tables would otherwise make every covariate 0.
    if faults["people"] and not faults["matched"]:
        problems.append(
            f"No {person!r} of the long table is a {id_name!r} of the cohort. "
            "Check --id and --long-columns, and that both tables write the ids alike."
        )
    return problems
