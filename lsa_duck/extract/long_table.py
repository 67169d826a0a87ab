"""Covariates as (person, covariate, value) rows, joined to the cohort as ordinary columns."""

import math
from collections.abc import Iterable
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
FEW_ROWS = 10  # among no more rows to score than this, it may be chance that nothing matches the model
_VALUE_TYPE: ColumnType = "double"


def join_long_table(cohort: Extract, data: Any, settings: SourceSettings, wanted: Wanted) -> Extract:
    """The cohort with the long table's covariates, or a CohortError with every reason why rows would be lost."""
    engine, scoring = cohort.engine, bool(wanted.expected)
    if (id_name := cohort.find(settings.id or DEFAULT_ID)) is None:
        raise OptionError(f"--long-table is joined on the id. Name it with --id, from {quoted(cohort.names)}.")
    long = _open(cohort, data, settings)
    person, covariate, value = _columns(long, settings.long_columns, scoring)
    requests = {"person": Request(person, "id"), "covariate": Request(covariate, "id")}
    requests["value"] = Request(value, "number")
    fields = read_fields(long, list(requests.values()), settings)
    if fields.problems:
        faulty = [f"{request.name!r} {refusal.fault}" for request, refusal in fields.refused.items()]
        raise CohortError(
            *(f"In the long table, {f}. Correct it, or check --long-columns and --decimal." for f in faulty)
        )

    id_column, id_type = cohort.column(id_name)
    tables: dict[str, Any] = {role: fields.by_request[request].column for role, request in requests.items()}
    tables["rows"] = fields.rows
    with delimited_errors():
        tables["cohort"] = engine.store("extract/long_cohort", rows=cohort.rows, id=id_column, type=id_type)
    tables["people"] = engine.store("extract/long_people", **tables)
    faults = engine.fetch_row("extract/long_faults", **tables)
    if faults["unmatched"] and {id_type, fields.by_request[requests["person"]].kind} != {"integer"}:
        doubles = {"person_is_double": long.column(person)[1] == "double", "patient_is_double": id_type == "double"}
        faults |= engine.fetch_row("extract/long_misspelt", **tables, **doubles)
    problems = _key_problems(faults, person, covariate, id_name, scoring)

    def covariates(names: list[str] | None) -> dict[str, bool]:
        listed = engine.fetch("extract/long_covariates", names=names, limit=MAX_COEFFICIENTS + 1, **tables)
        return dict(zip(listed["name"], listed["is_measured"]))

    is_measured = covariates(wanted.covariates)
    if len(is_measured) > MAX_COEFFICIENTS:
        problems.append(
            f"The long table has more than {MAX_COEFFICIENTS:,} covariates in {covariate!r}, which is the limit. "
            "Choose some with --covariates."
        )
    lacking = [name for name in wanted.covariates or [] if cohort.find(name) is None]
    by_chance = faults["cohort_rows"] <= FEW_ROWS and (faults["matched"] or not faults["unmatched"])
    if scoring and lacking and not (is_measured or by_chance or covariates([*wanted.expected])):
        problems.append(
            f"None of the long table's {faults['matched'] + faults['unmatched']:,} rows has a {covariate!r} that the "
            f"model knows, such as {quoted(lacking, 3)}. Check --long-table and --long-columns. If no patient has "
            "those covariates, add them to the cohort table as columns."
        )
    if problems:
        raise CohortError(*problems)

    names = sorted(is_measured, key=lambda name: (len(name) if name.isdigit() else 0, name))
    recorded = {name.casefold(): meaning for name, meaning in dict(wanted.expected).items()}
    meanings = {name: recorded.get(name.casefold(), settings.absent if is_measured[name] else "zero") for name in names}
    widened = replace(
        cohort,
        names=cohort.names + names,
        types=cohort.types + [_VALUE_TYPE] * len(names),
        description=f"{cohort.description}, with covariates from {long.description}",
        files=cohort.files + long.files,
        long_columns=meanings,
        unmatched_rows=faults["unmatched"],
    )
    if not names:
        return widened
    when_absent = [absent_value(meaning) for meaning in meanings.values()]
    rows = engine.store("extract/long_joined", names=names, when_absent=when_absent, first=len(cohort.names), **tables)
    return replace(widened, rows=rows)


def absent_value(meaning: str | None) -> float:
    """The value of a pair without a row. NaN is read as missing. An undecided one is refused before any use."""
    return math.nan if meaning == "missing" else 0.0


def absent_problems(extract: Extract, used: Iterable[str]) -> list[str]:
    """The refusal of those `used` columns for which nobody has said what a pair without a row means."""
    undecided = [
        name for name in dict.fromkeys(used) if name in extract.long_columns and not extract.long_columns[name]
    ]
    message = (
        f"{len(undecided):,} of the long table's covariates are not just 0 or 1: {quoted(undecided)}. Say what it "
        "means that a patient has no row for one: --absent zero, as for a count, or --absent missing, as for a lab "
        "value that was not measured, which --missing then fills in or drops."
    )
    return [message] if undecided else []


def _open(cohort: Extract, data: Any, settings: SourceSettings) -> Extract:
    source = str(settings.long_table)
    if is_url(source):  # The setting is stored with the results, and a URL may hold a password.
        raise OptionError("--long-table takes a file, or the name of a table in the extract's database; not a URL.")
    in_database = is_url(data) or any(file_format(file) in ("duckdb", "sqlite") for file in cohort.files[:1])
    table = source if in_database and not Path(source).exists() else None
    header = settings.long_columns or [name for names in USUAL_COLUMNS for name in names]
    return open_table(
        cohort.engine, data if table else source, structs.replace(settings, table=table, query=None), header
    )


def _columns(long: Extract, named: list[str] | None, scoring: bool) -> list[str]:
    """In scoring, the names may be those of the training table, which this one need not share."""
    for names in [named, *USUAL_COLUMNS * scoring] if named else [*USUAL_COLUMNS, long.names]:
        if len(names) == 3 and len(spelled := list(dict.fromkeys(filter(None, map(long.find, names))))) == 3:
            return spelled
    raise OptionError(
        f"Name the long table's person, covariate and value with --long-columns, from {quoted(long.names)}."
    )


def _key_problems(faults: dict[str, int], person: str, covariate: str, id_name: str, scoring: bool) -> list[str]:
    messages = {
        "keyless": f"The long table lacks {person!r} or {covariate!r} in {faults['keyless']:,} rows. Remove them.",
        "repeated": f"The long table repeats {faults['repeated']:,} pairs of {person!r} and {covariate!r}. "
        "Keep one value for each pair.",
        "misspelt": f"In {faults.get('misspelt', 0):,} rows of the long table, {person!r} differs from a {id_name!r} "
        "of the cohort only in leading zeros, letter case, spaces, quotes or a zero fraction. Make both tables write "
        "the ids alike or, if those are other people, remove their rows.",
        "rounded": f"{faults.get('rounded', 0):,} ids in {person!r} or {id_name!r} are floating-point numbers that "
        "may have lost their last digits, and some rows match no patient. Export the ids again, as text.",
    }
    if scoring:  # A fit refuses or drops these rows itself.
        messages["without_id"] = (
            f"{id_name!r} is missing in {faults['without_id']:,} rows, whose covariates cannot be looked up in the "
            "long table. Fill those in, or remove those rows."
        )
    problems = [message for fault, message in messages.items() if faults.get(fault)]
    by_chance = scoring and faults["cohort_rows"] <= FEW_ROWS
    if faults["unmatched"] and not (faults["matched"] or faults.get("misspelt") or by_chance):
        problems.append(
            f"In none of the long table's {faults['unmatched']:,} rows is {person!r} a {id_name!r} of the cohort. "
            "Check --id and --long-columns, and that both tables write the ids alike."
        )
    return problems
