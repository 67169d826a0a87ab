"""Opening the extract to be scored, and its long table, as the model's training data were opened."""

from dataclasses import replace
from typing import Any, NamedTuple

from msgspec import structs

from lsa_duck.engine.base import Engine
from lsa_duck.errors import CohortError, OptionError, did_you_mean, quoted
from lsa_duck.extract.long_table import absent_problems, absent_value
from lsa_duck.extract.opening import open_extract
from lsa_duck.extract.table import ColumnType, Extract, Wanted
from lsa_duck.predict.inputs import Needed
from lsa_duck.settings.concerns import SourceSettings
from lsa_duck.stored.model import Model

_DOUBLE: ColumnType = "double"


class Opened(NamedTuple):
    extract: Extract
    unusable: list[str]  # those of the model's columns that `problems` speaks of
    problems: list[str]
    notices: list[str]


def open_for(engine: Engine, model: Model, needed: list[Needed], data: Any, settings: SourceSettings) -> Opened:
    trained, recorded = model.reading, model.long_columns or {}
    if settings.absent and trained.absent and settings.absent != trained.absent and recorded:
        raise OptionError(f"The model was fitted with --absent {trained.absent}, and follows that. Leave --absent out.")
    names = list(dict.fromkeys(request.name for variable in needed for request in variable.requests))
    flags = {variable.expression[1] for variable in needed if variable.is_plain_flag}
    meanings = {name: "zero" if name in flags else settings.absent for name in names} | recorded
    settings = structs.replace(
        settings,
        id=settings.id or model.id,
        long_table=settings.long_table if names else None,
        long_columns=settings.long_columns or trained.long_columns,
    )
    wide = [name for name in names if not (settings.long_table and name in recorded)]
    wanted = Wanted([settings.id, *wide] if settings.id else wide, names, meanings, ordered=True)
    try:
        extract = open_extract(engine, data, settings, wanted)
    except CohortError as error:
        if not settings.long_table:
            raise
        # The cohort table's own faults are listed with the long table's.
        extract = open_extract(engine, data, structs.replace(settings, long_table=None), wanted)
        lacking = [name for name in names if extract.find(name) is None]
        never_long = [name for name in lacking if recorded and name not in recorded]
        return Opened(extract, lacking, [*(_no_column(name, extract) for name in never_long), *error.problems], [])

    lacking = [name for name in names if extract.find(name) is None]
    rowless = [name for name in lacking if name in recorded]
    lacking = [name for name in lacking if name not in recorded]
    unrecorded = bool(settings.long_table and not recorded)
    problems = [_no_column(name, extract) + _UNRECORDED * unrecorded for name in lacking]
    if not settings.long_table:
        problems += [
            f"The extract lacks {len(rowless):,} columns that came from a long table when the model was fitted: "
            f"{quoted(rowless)}. Name such a table with --long-table, or add those columns."
        ] * bool(rowless)
        return Opened(extract, lacking + rowless, problems, [])

    undecided = [name for name in names if not extract.long_columns.get(extract.find(name) or "", "zero")]
    problems += absent_problems(extract, [extract.find(name) or name for name in undecided])
    known = {name.casefold() for name in meanings}
    if recorded and (misspelt := [name for name in extract.long_columns if name.casefold() not in known]):
        problems.append(
            f"{len(misspelt):,} of the long table's covariates differ from the model's only in leading or trailing "
            f"zeros, spaces or quotes: {quoted(misspelt)}. Write them as the training data did or, if they are other "
            "covariates, remove their rows."
        )
    padded = _padded(extract, {name: recorded[name] for name in rowless})
    return Opened(padded, lacking + undecided, problems, _notices(extract, rowless))


_UNRECORDED = (
    " Nor has the long table a row for it, and the model does not record that it came from one. If no patient has "
    "it, add it to the cohort table as a column."
)


def _no_column(name: str, extract: Extract) -> str:
    return f"The extract has no column {name!r}, which the model needs.{did_you_mean(name, extract.names)}"


def _padded(extract: Extract, meanings: dict[str, str | None]) -> Extract:
    if not meanings:
        return extract
    when_absent = [absent_value(meaning) for meaning in meanings.values()]
    rows = extract.engine.select("predict/padded", rows=extract.rows, when_absent=when_absent, first=len(extract.names))
    return replace(
        extract, rows=rows, names=[*extract.names, *meanings], types=extract.types + [_DOUBLE] * len(meanings)
    )


def _notices(extract: Extract, rowless: list[str]) -> list[str]:
    notices = []
    if extract.unmatched_rows:
        notices.append(f"{extract.unmatched_rows:,} rows of the long table match no patient, and were left out.")
    if rowless:
        notices.append(
            f"{len(rowless):,} of the model's covariates have no row in the long table, so they are absent for every "
            f"patient: {quoted(rowless)}."
        )
    return notices
