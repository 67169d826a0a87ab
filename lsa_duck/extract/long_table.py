"""Covariates as (person, covariate, value) rows: a table of codes beside the cohort, some of them as its columns."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from lsa_duck.errors import CohortError, OptionError, quoted
from lsa_duck.extract.code_columns import absent_value, widened
from lsa_duck.extract.dispatch import is_url, open_table
from lsa_duck.extract.entries import listed
from lsa_duck.extract.fields import Request, read_fields
from lsa_duck.extract.files import file_format
from lsa_duck.extract.long_entries import Long, count_codes, store_entries, tallies
from lsa_duck.extract.long_keys import FEW_ROWS, Key, key_problems, match_people
from lsa_duck.extract.table import Delivery, Extract, Wanted
from lsa_duck.settings.concerns import DEFAULT_ID, MAX_CODES, SourceSettings

__all__ = ["FEW_ROWS", "absent_problems", "absent_value", "join_long_table"]

USUAL_COLUMNS = [["rowId", "covariateId", "covariateValue"], ["row_id", "covariate_id", "covariate_value"]]
ALL_AS_COLUMNS = 500  # a table of no more codes than this


def join_long_table(cohort: Extract, data: Delivery, settings: SourceSettings, wanted: Wanted) -> Extract:
    """The cohort with the long table's covariates, or a CohortError with every reason why rows would be lost."""
    engine, scoring = cohort.engine, bool(wanted.expected)
    if (id_name := cohort.find(settings.id or DEFAULT_ID)) is None:
        raise OptionError(f"--long-table is joined on the id. Name it with --id, from {quoted(cohort.names)}.")
    usual = settings.long_columns or [name for names in USUAL_COLUMNS for name in names]
    table = _open(cohort, data.cohort, data.long, "long_table", settings, usual)
    header = _columns(table, settings.long_columns, scoring)
    long = _read(table, header, settings)
    matched = match_people(cohort, id_name, long.rows, long.person)
    named = None if wanted.covariates is None else [*wanted.covariates, *wanted.codes]
    faults, written = matched.counts, count_codes(engine, long, matched, wanted.expected)
    found, nameless = tallies(engine, written, named)
    faults["keyless"] += nameless
    problems = key_problems(faults, long.person.name, long.code.name, id_name, scoring)
    if len(found) > MAX_CODES:
        problems.append(
            f"The long table has more than {MAX_CODES:,} codes in {long.code.name!r}, which is the limit. Check "
            "--long-columns, group the codes, or choose some with --covariates."
        )
    lacking = [name for name in named or [] if cohort.find(name) is None]
    by_chance = faults["cohort_rows"] <= FEW_ROWS and (faults["matched"] or not faults["unmatched"])
    if scoring and lacking and not (found or by_chance or tallies(engine, written, [*wanted.expected])[0]):
        problems.append(
            f"None of the long table's {faults['matched'] + faults['unmatched']:,} rows has a {long.code.name!r} that "
            f"the model knows, such as {quoted(lacking, 3)}. Check --long-table and --long-columns. If no patient has "
            "those covariates, add them to the cohort table as columns."
        )
    if problems:
        raise CohortError(*problems)

    in_columns = {name.casefold() for name in [*(wanted.covariates or []), *wanted.columns]}
    unwanted = {name.casefold() for name in wanted.excluded} - in_columns
    excluded = frozenset(name for name in found if name.casefold() in unwanted and named is None)
    recorded = {name.casefold(): meaning for name, meaning in wanted.expected.items()}
    kept = {name: tally for name, tally in found.items() if name not in excluded}
    meanings = {
        name: recorded.get(name.casefold(), settings.absent if tally.is_measured else "zero")
        for name, tally in kept.items()
    }
    codes = store_entries(engine, long, matched, written, kept, meanings)
    codes = replace(codes, id=id_name, excluded=excluded)
    _check_spellings(cohort, codes.names, filter(codes.few_have, codes.names))
    is_small = named is None and len(codes.names) <= ALL_AS_COLUMNS
    every = is_small or not (named is None or wanted.codes)
    extract = widened(cohort, codes, (name for name in codes.names if every or name.casefold() in in_columns))
    return replace(
        extract,
        codes=extract.codes if named is None or wanted.codes else None,
        description=f"{cohort.description}, with covariates from {table.description}",
        files=cohort.files + table.files,
        long_header=header,
        unmatched_rows=faults["unmatched"],
        repeated_rows=codes.repeated,
        rare=frozenset(filter(codes.few_have, codes.names)),
    )


def absent_problems(extract: Extract, used: Iterable[str]) -> list[str]:
    """The refusal of those `used` codes for which nobody has said what a pair without a row means."""
    meanings = (extract.codes.meanings if extract.codes else {}) | extract.long_columns
    undecided = [name for name in dict.fromkeys(used) if meanings.get(name, "zero") is None]
    message = (
        f"{len(undecided):,} of the long table's covariates are not just 0 or 1: {listed(undecided, extract.rare)}. "
        "Say what it means that a patient has no row for one: --absent zero, as for a count, or --absent missing, as "
        "for a lab value that was not measured, which --missing then fills in or drops."
    )
    return [message] if undecided else []


def _check_spellings(cohort: Extract, names: list[str], rare: Iterable[str]) -> None:
    """Names are looked up in any letter case."""
    alike: dict[str, list[str]] = {}
    for name in [*cohort.names, *names]:
        alike.setdefault(name.casefold(), []).append(name)
    if clashing := [name for same in alike.values() if len(same) > 1 for name in same]:
        raise CohortError(
            f"{len(clashing):,} of the long table's codes and the cohort's columns are alike, or differ only in case: "
            f"{listed(clashing, rare)}. Write one code in one way, and rename those that are different things."
        )


def _read(table: Extract, header: list[str], settings: SourceSettings) -> Long:
    person, code, *value = header
    requests = [Request(person, "key"), Request(code, "key"), *(Request(name, "number") for name in value)]
    fields = read_fields(table, requests, settings)
    if fields.problems:
        faulty = [f"{request.name!r} {refusal.fault}" for request, refusal in fields.refused.items()]
        raise CohortError(
            *(f"In the long table, {f}. Correct it, or check --long-columns and --decimal." for f in faulty)
        )
    columns = [fields.by_request[request].column for request in requests]
    keys = [Key(request.name, column, fields.types[request]) for request, column in zip(requests, columns)]
    return Long(fields.rows, keys[0], keys[1], columns[2] if value else "1")


def _open(cohort: Extract, data: Any, frame: Any, setting: str, settings: SourceSettings, header: list[str]) -> Extract:
    """The frame, or else the file or the table of the extract's database that a setting names."""
    source, option = str(getattr(settings, setting)), "--" + setting.replace("_", "-")
    if frame is not None:
        return open_table(cohort.engine, frame, structs.replace(settings, table=None, query=None), header)
    if is_url(source):  # The setting is stored with the results, and a URL may hold a password.
        raise OptionError(f"{option} takes a file, or the name of a table in the extract's database; not a URL.")
    in_database = is_url(data) or any(file_format(file) in ("duckdb", "sqlite") for file in cohort.files[:1])
    table = source if in_database and not Path(source).exists() else None
    return open_table(
        cohort.engine, data if table else source, structs.replace(settings, table=table, query=None), header
    )


def _columns(long: Extract, named: list[str] | None, scoring: bool) -> list[str]:
    """In scoring, the names may be those of the training table, which this one need not share."""
    pairs = [names[:2] for names in USUAL_COLUMNS if len(long.names) == 2]
    usual = [*USUAL_COLUMNS, *pairs]
    for names in [named, *usual * scoring] if named else [*usual, long.names]:
        spelled = list(dict.fromkeys(filter(None, map(long.find, names))))
        if len(names) in (2, 3) and len(spelled) == len(names):
            return spelled
    raise OptionError(
        f"Name the long table's person, covariate and any value with --long-columns, from {quoted(long.names)}."
    )
