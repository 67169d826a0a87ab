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
from lsa_duck.predict.code_columns import with_columns_summed
from lsa_duck.predict.codes import measured_codes, selected_codes
from lsa_duck.predict.inputs import needed_variables, needs_values
from lsa_duck.predict.look_alikes import misspelt
from lsa_duck.settings.concerns import SourceSettings
from lsa_duck.stored.model import Model

Meanings = dict[str, str | None]  # see Model.long_columns

_DOUBLE: ColumnType = "double"
_UNRECORDED = (
    " Nor has the long table a row for it, and the model does not record that it came from one. If no patient has "
    "it, add it to the cohort table as a column."
)


class Opened(NamedTuple):
    model: Model  # reading as one sum those of its codes that the cohort table has as columns
    extract: Extract
    problems: list[str]
    notices: list[str]


def open_for(engine: Engine, model: Model, data: Any, settings: SourceSettings, beside: Sequence[str] = ()) -> Opened:
    """A long table gives the model's codes, the columns of the variables that it needs, and those `beside` them."""
    opened = _open(engine, model, data, settings, beside)
    model, extract, problems = with_columns_summed(model, opened.extract, readings(model, settings), beside)
    return Opened(model, extract, opened.problems + problems, opened.notices)


def _open(engine: Engine, model: Model, data: Any, settings: SourceSettings, beside: Sequence[str]) -> Opened:
    trained, recorded = model.reading, model.long_columns or {}
    needed, codes = needed_variables(model), list(selected_codes(model))
    if recorded and settings.absent and trained.absent and settings.absent != trained.absent:
        raise OptionError(f"The model was fitted with --absent {trained.absent}, and follows that. Leave --absent out.")
    names = list(dict.fromkeys(request.name for variable in needed for request in variable.requests))
    flags = {variable.requests[0].name for variable in needed if variable.is_plain_flag}
    meanings = {name: "zero" if name in flags else settings.absent for name in names} | recorded
    settings = structs.replace(
        settings, id=settings.id or model.id, long_columns=settings.long_columns or trained.long_columns
    )
    valueless = model.long_table.valueless if model.long_table else []
    header = [name for name in (settings.id, *names) if name and not (settings.long_table and name in recorded)]
    wanted = Wanted(
        header, list(dict.fromkeys([*names, *beside])), meanings, ordered=True, codes=codes, valueless=valueless
    )

    long_problems: tuple[str, ...] = ()
    for reading in readings(model, settings) if settings.long_table and (wanted.covariates or codes) else []:
        try:
            return _joined(model, open_extract(engine, data, reading, wanted), names, codes, [*meanings, *beside])
        except CohortError as error:
            long_problems = error.problems
    # If the long table was refused, what the cohort table lacks is listed too.
    extract = open_extract(engine, data, structs.replace(settings, long_table=None), wanted)
    lacking = [name for name in [*names, *codes] if extract.find(name) is None]
    problems = [
        _no_column(name, extract) for name in lacking if name not in recorded and (recorded or not long_problems)
    ]
    if not long_problems and (once_long := [name for name in lacking if name in recorded]):
        problems.append(
            f"The extract lacks {len(once_long):,} columns that came from a long table when the model was fitted: "
            f"{quoted(once_long)}. Name such a table with --long-table, or add those columns."
        )
    return Opened(model, extract, [*problems, *long_problems], [])


def readings(model: Model, settings: SourceSettings) -> list[SourceSettings]:
    """The settings to try in turn: the training data's decimal mark holds, unless numbers cannot be read with it."""
    inherits = model.reading.decimal and not settings.decimal
    return [structs.replace(settings, decimal=model.reading.decimal), settings] if inherits else [settings]


def _joined(model: Model, extract: Extract, names: list[str], codes: list[str], expected: list[str]) -> Opened:
    recorded, listed = model.long_columns or {}, extract.codes.names if extract.codes else list(extract.long_columns)
    lacking = [name for name in names if extract.find(name) is None and name not in recorded]
    rowless = [name for name in names if extract.find(name) is None and name in recorded]
    problems = [_no_column(name, extract) + ("" if recorded else _UNRECORDED) for name in lacking]
    problems += absent_problems(extract, filter(None, map(extract.find, names)))
    if recorded and (unsure := misspelt(extract.engine, model, listed, expected)):
        problems.append(
            f"{len(unsure):,} of the long table's covariates differ from the model's only in leading or trailing "
            f"zeros, spaces or quotes: {quoted(unsure)}. Write them as the training data did or, if they are other "
            "covariates, remove their rows."
        )
    present = {name.casefold() for name in listed}
    as_rows = {name.casefold(): name for name in codes if extract.find(name) is None}
    problems += _value_problems(model, extract, as_rows, present)
    if table := extract.codes:
        extract = replace(extract, codes=replace(table, names=[as_rows.get(n.casefold(), n) for n in table.names]))
    notices = _notices(extract, rowless + [name for folded, name in as_rows.items() if folded not in present])
    return Opened(model, _padded(extract, {name: recorded[name] for name in rowless}), problems, notices)


def _value_problems(model: Model, extract: Extract, as_rows: dict[str, str], present: set[str]) -> list[str]:
    """`as_rows` has the model's codes by their folded names, and `present` those of the table's."""
    measured, problems = measured_codes(model), []
    if len(extract.long_header) == 2 and (valued := [n for n in needs_values(model) if n.casefold() in present]):
        problems.append(
            f"The long table has no column of values, and the model needs those of {len(valued):,} codes: "
            f"{quoted(valued)}. Add that column, and name all three with --long-columns."
        )
    if not (table := extract.codes):
        return problems
    others, lacking = (
        sorted(as_rows[name.casefold()] for name in found if name.casefold() in as_rows)
        for found in (table.measured, table.incomplete)
    )
    if miscoded := [name for name in others if name not in measured]:
        problems.append(
            f"{len(miscoded):,} codes are flags in the model, but have values other than 0 and 1 in the long table: "
            f"{quoted(miscoded)}. Code them as the training data did."
        )
    if lacking:
        problems.append(
            f"The long table has rows without a value for {len(lacking):,} codes, and the model has no rule for "
            f"those: {quoted(lacking)}. Fill them in or, where the value is 0, remove the row."
        )
    return problems


def _no_column(name: str, extract: Extract) -> str:
    return f"The extract has no column {name!r}, which the model needs.{did_you_mean(name, extract.nameable)}"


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
