"""Covariates as (person, covariate, value) rows: a table of codes beside the cohort, some of them as its columns."""

from collections.abc import Iterable
from dataclasses import replace

from lsa_duck.engine.base import Relation
from lsa_duck.engine.duckdb_sources import delimited_errors
from lsa_duck.errors import CohortError, OptionError, quoted
from lsa_duck.extract.code_columns import absent_value, widened
from lsa_duck.extract.delivery import open_tables, usual_columns
from lsa_duck.extract.entries import listed
from lsa_duck.extract.fields import Request, read_fields
from lsa_duck.extract.labels import describe_codes
from lsa_duck.extract.long_entries import Long, Tally, count_codes, store_entries, tallies
from lsa_duck.extract.long_keys import FEW_ROWS, Key, Matched, key_problems, match_people
from lsa_duck.extract.table import Delivery, Extract, Wanted
from lsa_duck.settings.concerns import DEFAULT_ID, MAX_CODES, SourceSettings

__all__ = ["FEW_ROWS", "absent_problems", "absent_value", "join_long_table"]

ALL_AS_COLUMNS = 500  # a table of no more codes than this


def join_long_table(cohort: Extract, data: Delivery, settings: SourceSettings, wanted: Wanted) -> Extract:
    """The cohort with the long table's covariates, or a CohortError with every reason why rows would be lost."""
    engine, scoring = cohort.engine, bool(wanted.expected)
    if (id_name := cohort.find(settings.id or DEFAULT_ID)) is None:
        raise OptionError(f"--long-table is joined on the id. Name it with --id, from {quoted(cohort.names)}.")
    tables = open_tables(cohort, data, settings)
    header = _columns(tables.long, settings, scoring)
    long, keeps_points = _read(tables.long, header, settings), any("." in name for name in wanted.expected)
    matched = match_people(cohort, id_name, long.rows, long.person)
    written = count_codes(engine, long, matched, keeps_points)
    found = _found(cohort, id_name, long, matched, written, wanted)
    described = describe_codes(tables, written, keeps_points, scoring)

    named = _lower([*(wanted.covariates or []), *wanted.columns])
    takes_all, unwanted, was_valueless = wanted.covariates is None, _lower(wanted.excluded), _lower(wanted.valueless)
    excluded = frozenset(
        name for name in found if takes_all and name.casefold() in unwanted and name.casefold() not in named
    )
    kept = {name: tally for name, tally in found.items() if name not in excluded}
    stated = described.meanings | {name.casefold(): meaning for name, meaning in wanted.expected.items()}
    meanings = {
        name: stated.get(name.casefold(), settings.absent if tally.is_measured else "zero")
        for name, tally in kept.items()
    }
    valueless = frozenset(
        name
        for name, tally in kept.items()
        if (name.casefold() in was_valueless if scoring else tally.n_rows and not tally.known)
        and meanings[name] == "zero"
    )
    codes = store_entries(engine, long, matched, written, kept, meanings, valueless)
    rare = frozenset(name for name in kept if codes.few_have(name) and name.casefold() not in named)
    _check_spellings(cohort, codes.names, rare)

    every = len(kept) <= ALL_AS_COLUMNS if takes_all else not wanted.codes
    columns = [name for name in kept if every or name.casefold() in named]
    extract = widened(cohort, replace(codes, id=id_name, excluded=excluded), columns)
    return replace(
        extract,
        description=f"{cohort.description}, with covariates from {tables.long.description}",
        files=cohort.files + tables.long.files + (tables.labels.files if tables.labels else []),
        codes=extract.codes if takes_all or wanted.codes else None,
        labels={name: label for name in kept if (label := described.labels.get(name.casefold()))},
        long_header=header,
        unmatched_rows=matched.counts["unmatched"],
        repeated_rows=codes.repeated,
        valueless=valueless,
        rare=rare,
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


def _lower(names: Iterable[str]) -> set[str]:
    return {name.casefold() for name in names}


def _found(
    cohort: Extract, id_name: str, long: Long, matched: Matched, written: Relation, wanted: Wanted
) -> dict[str, Tally]:
    """The codes that are wanted and that the table has, unless its keys are at fault."""
    engine, scoring = cohort.engine, bool(wanted.expected)
    named = None if wanted.covariates is None else [*wanted.covariates, *wanted.codes]
    found, nameless = tallies(engine, written, named)
    faults = matched.counts | {"keyless": matched.counts["keyless"] + nameless}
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
    return found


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
    for name in filter(None, map(table.find, ("timeId", "time_id"))):
        with delimited_errors():
            windows = table.engine.fetch_row("extract/different", rows=table.rows, column=table.column(name)[0])
        if windows["different"] > 1:
            raise CohortError(
                f"The long table is temporal: {name!r} has {windows['different']:,} windows, some of which may follow "
                "the index date. Export covariates that are not temporal, or keep the windows before that date, give "
                f"each its own codes and drop {name!r}."
            )
    requests = [Request(person, "key"), Request(code, "key"), *(Request(name, "number") for name in value)]
    fields = read_fields(table, requests, settings)
    if fields.problems:
        faulty = [f"{request.name!r} {refusal.fault}" for request, refusal in fields.refused.items()]
        raise CohortError(
            *(
                f"In the long table, {fault}. Correct it, or check --long-columns and --decimal. If the codes have "
                "no values, name only the person and the code."
                for fault in faulty
            )
        )
    columns = [fields.by_request[request].column for request in requests]
    keys = [Key(request.name, column, fields.types[request]) for request, column in zip(requests, columns)]
    return Long(fields.rows, keys[0], keys[1], columns[2] if value else "1")


def _columns(long: Extract, settings: SourceSettings, scoring: bool) -> list[str]:
    """In scoring, the names may be those of the training table, which this one need not share."""
    named, usual = settings.long_columns, usual_columns(settings)
    usual += [names[:2] for names in usual if len(long.names) == 2]
    for names in [named, *usual * scoring] if named else [*usual, long.names]:
        spelled = list(dict.fromkeys(filter(None, map(long.find, names))))
        if len(names) in (2, 3) and len(spelled) == len(names):
            return spelled
    raise OptionError(
        f"Name the long table's person, covariate and any value with --long-columns, from {quoted(long.names)}."
    )
