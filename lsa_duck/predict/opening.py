"""Opening the extract to be scored, and its long table, as the model's training data were opened."""

from collections.abc import Sequence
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

Meanings = dict[str, str | None]  # see Model.long_columns

_DOUBLE: ColumnType = "double"
_UNRECORDED = (
    " Nor has the long table a row for it, and the model does not record that it came from one. If no patient has "
    "it, add it to the cohort table as a column."
)


class Opened(NamedTuple):
    extract: Extract
    problems: list[str]
    notices: list[str]


def open_for(
    engine: Engine, model: Model, needed: list[Needed], data: Any, settings: SourceSettings, beside: Sequence[str] = ()
) -> Opened:
    """A long table gives the `needed` variables' columns, and those `beside` them."""
    trained, recorded = model.reading, model.long_columns or {}
    if recorded and settings.absent and trained.absent and settings.absent != trained.absent:
        raise OptionError(f"The model was fitted with --absent {trained.absent}, and follows that. Leave --absent out.")
    names = list(dict.fromkeys(request.name for variable in needed for request in variable.requests))
    flags = {variable.requests[0].name for variable in needed if variable.is_plain_flag}
    meanings = {name: "zero" if name in flags else settings.absent for name in names} | recorded
    settings = structs.replace(
        settings, id=settings.id or model.id, long_columns=settings.long_columns or trained.long_columns
    )
    header = [name for name in (settings.id, *names) if name and not (settings.long_table and name in recorded)]
    wanted = Wanted(header, list(dict.fromkeys([*names, *beside])), meanings, ordered=True)

    long_problems: tuple[str, ...] = ()
    for reading in readings(model, settings) if settings.long_table and wanted.covariates else []:
        try:
            return _joined(open_extract(engine, data, reading, wanted), names, [*meanings, *beside], recorded)
        except CohortError as error:
            long_problems = error.problems
    # If the long table was refused, what the cohort table lacks is listed too.
    extract = open_extract(engine, data, structs.replace(settings, long_table=None), wanted)
    lacking = [name for name in names if extract.find(name) is None]
    problems = [
        _no_column(name, extract) for name in lacking if name not in recorded and (recorded or not long_problems)
    ]
    if not long_problems and (once_long := [name for name in lacking if name in recorded]):
        problems.append(
            f"The extract lacks {len(once_long):,} columns that came from a long table when the model was fitted: "
            f"{quoted(once_long)}. Name such a table with --long-table, or add those columns."
        )
    return Opened(extract, [*problems, *long_problems], [])


def readings(model: Model, settings: SourceSettings) -> list[SourceSettings]:
    """The settings to try in turn: the training data's decimal mark holds, unless numbers cannot be read with it."""
    inherits = model.reading.decimal and not settings.decimal
    return [structs.replace(settings, decimal=model.reading.decimal), settings] if inherits else [settings]


def _joined(extract: Extract, names: list[str], expected: list[str], recorded: Meanings) -> Opened:
    lacking = [name for name in names if extract.find(name) is None and name not in recorded]
    rowless = [name for name in names if extract.find(name) is None and name in recorded]
    problems = [_no_column(name, extract) + ("" if recorded else _UNRECORDED) for name in lacking]
    problems += absent_problems(extract, filter(None, map(extract.find, names)))
    known = {name.casefold() for name in expected}
    if recorded and (misspelt := [name for name in extract.long_columns if name.casefold() not in known]):
        problems.append(
            f"{len(misspelt):,} of the long table's covariates differ from the model's only in leading or trailing "
            f"zeros, spaces or quotes: {quoted(misspelt)}. Write them as the training data did or, if they are other "
            "covariates, remove their rows."
        )
    padded = _padded(extract, {name: recorded[name] for name in rowless})
    return Opened(padded, problems, _notices(extract, rowless))


def _no_column(name: str, extract: Extract) -> str:
    return f"The extract has no column {name!r}, which the model needs.{did_you_mean(name, extract.names)}"


def _padded(extract: Extract, meanings: Meanings) -> Extract:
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
