"""Reading an extract's columns as numbers, codes or dates."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lsa_duck.engine.base import Relation
from lsa_duck.extract.conversions import DATE_CANDIDATE, Conversion, Reading, Refusal, choose, decimal_style
from lsa_duck.extract.dates import choose_date_order
from lsa_duck.extract.one_pass import store_once
from lsa_duck.extract.spellings import Spellings, count_spellings
from lsa_duck.extract.table import ColumnType, Extract
from lsa_duck.settings.concerns import SourceSettings

__all__ = ["Field", "Fields", "Kind", "Reading", "Request", "read_fields"]

# "logical" is a 0 or 1 that was written as a truth value or as yes and no. R takes it for a factor.
Kind = Literal["integer", "logical", "double", "text", "date"]

_TEXTUAL = ("text", "raw", "category")
_KINDS: dict[str, Kind] = {"code": "text", "id": "text", "point": "double", "comma": "double", "double": "double"}
_KINDS |= {"day_first": "date", "month_first": "date", "date": "date"}
_KINDS |= {"yes": "logical", "truth": "logical", "boolean": "logical"}


class Request(NamedTuple):
    name: str  # as the extract spells it
    reading: Reading


class Field(NamedTuple):
    column: str
    kind: Kind


@dataclass(frozen=True)
class Fields:
    """`rows` keeps the extract's order, and NULL is its only missing value.

    A request that cannot be met is absent from `found`, and `problems` says why.
    """

    rows: Relation
    found: dict[Request, Field]
    problems: list[str]
    refused: dict[Request, Refusal] = field(default_factory=dict)


def read_fields(extract: Extract, requests: list[Request], settings: SourceSettings) -> Fields:
    """Only columns that hold text, or dates written as numbers, are scanned here."""
    engine, rows = extract.engine, extract.rows
    columns = {request: extract.column(request.name)[0] for request in requests}
    types = dict(extract.column(request.name) for request in requests)
    spellings: dict[str, Spellings] = {}
    if extract.separator and requests:
        rows, converted, spellings = store_once(extract, [(c, r.reading) for r, c in columns.items()], settings)
        types |= converted
    unsure = [c for r, c in columns.items() if types[c] in _TEXTUAL and r.reading in ("auto", "number")]
    spellings |= count_spellings(engine, rows, list(dict.fromkeys(unsure)))
    style = decimal_style(spellings.values(), settings.decimal, extract.separator)

    def convert(wanted: list[tuple[Request, Conversion]]) -> Relation:
        listed = [(f"f{i}", columns[r], types[columns[r]], conversion) for i, (r, conversion) in enumerate(wanted)]
        return engine.select("extract/fields", rows=rows, fields=listed, date_format=settings.date_format)

    chosen: dict[Request, Conversion | Refusal] = {}
    for request, column in columns.items():
        if types[column] in _TEXTUAL and request.reading in ("auto", "number"):
            chosen[request] = choose(spellings[column], types[column], request.reading, style, settings.decimal)
        else:
            chosen[request] = _by_type(types[column], request.reading)
    if dates := [request for request, conversion in chosen.items() if conversion == "day_first"]:
        written = convert([(request, "code") for request in dates])
        chosen |= zip(dates, choose_date_order(engine, written, len(dates), settings.date_format))

    met = [(request, choice) for request, choice in chosen.items() if not isinstance(choice, Refusal)]
    refused = {request: choice for request, choice in chosen.items() if isinstance(choice, Refusal)}
    found = {
        request: Field(f"f{i}", _KINDS.get(types[columns[request]] if choice == "typed" else choice, "integer"))
        for i, (request, choice) in enumerate(met)
    }
    result = convert(met) if met else rows
    # Later steps scan these rows several times, and parsing text is slow.
    if extract.separator and any(choice not in ("typed", "code") for _, choice in met):
        result = engine.store(result)
    problems = [f"{request.name!r} {refusal.fault}. {refusal.remedy}" for request, refusal in refused.items()]
    return Fields(result, found, list(dict.fromkeys(problems)), refused)


def _by_type(type_: ColumnType, reading: Reading) -> Conversion | Refusal:
    if type_ == "other":
        return Refusal("holds neither numbers, text nor dates", "Convert it, or leave it out with --exclude.")
    if reading == "date":
        return "typed" if type_ == "date" else "day_first"
    if reading == "code" or (reading == "id" and type_ != "integer"):
        return "code" if reading == "code" else "id"
    return DATE_CANDIDATE if type_ == "date" else "typed"
