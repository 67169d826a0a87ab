"""Reading an extract's columns as numbers, codes or dates."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from lsa_duck.engine.base import Relation
from lsa_duck.extract.codes import respelling, whole_columns
from lsa_duck.extract.conversions import (
    DATE_CANDIDATE,
    Conversion,
    Reading,
    Refusal,
    choose,
    decimal_style,
    shown_marks,
)
from lsa_duck.extract.dates import choose_date_order
from lsa_duck.extract.one_pass import store_once
from lsa_duck.extract.spellings import Spellings, count_spellings
from lsa_duck.extract.table import ColumnType, Extract, Style
from lsa_duck.settings.concerns import SourceSettings

__all__ = ["Field", "Fields", "Kind", "Reading", "Request", "read_alike", "read_fields"]

# "logical" is a 0 or 1 that was written as a truth value or as yes and no. R takes it for a factor.
Kind = Literal["integer", "logical", "double", "text", "date"]

_TEXTUAL = ("text", "raw", "mixed", "category")
_KINDS: dict[str, Kind] = {"code": "text", "whole_code": "text", "id": "text"}
_KINDS |= {"point": "double", "comma": "double", "double": "double", "decimal": "double"}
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
    by_request: dict[Request, Field]
    problems: list[str]
    refused: dict[Request, Refusal] = field(default_factory=dict)
    whole_codes: frozenset[Request] = frozenset()  # see extract/codes.py
    marks: frozenset[Style] = frozenset()
    types: dict[Request, ColumnType] = field(default_factory=dict)  # of the columns, once text has been stored


def read_fields(
    extract: Extract,
    requests: list[Request],
    settings: SourceSettings,
    levels: Mapping[str, Iterable[str]] | None = None,
    *,
    beside: bool = False,
    whole_codes: frozenset[Request] | None = None,
) -> Fields:
    """Only columns that hold text, or dates written as numbers, are scanned here.

    `levels` are a fitted model's, by the extract's name for their column. Codes are then spelled as they are.
    With `beside`, nothing is stored and the rows keep the extract's own columns too.
    """
    engine, rows = extract.engine, extract.rows
    stores = bool(extract.separator) and not beside
    columns = {request: extract.column(request.name)[0] for request in requests}
    types = dict(extract.column(request.name) for request in requests)
    spellings: dict[str, Spellings] = {}
    if stores and requests:
        rows, converted, spellings = store_once(extract, [(c, r.reading) for r, c in columns.items()], settings)
        types |= converted
    unsure = [c for r, c in columns.items() if types[c] in _TEXTUAL and r.reading in ("auto", "number")]
    spellings |= count_spellings(engine, rows, list(dict.fromkeys(unsure)))
    by_hand = {column: counts for column, counts in spellings.items() if types[column] != "mixed"}
    style = decimal_style(by_hand.values(), settings.decimal, extract)
    known = {Request(name, "code"): respelling(of, extract.column(name)[1]) for name, of in (levels or {}).items()}

    def convert(wanted: list[tuple[Request, Conversion]]) -> Relation:
        listed = [(columns[r], types[columns[r]], conversion, known.get(r)) for r, conversion in wanted]
        return engine.select(
            "extract/fields", rows=rows, fields=listed, date_format=settings.date_format, beside=beside
        )

    chosen: dict[Request, Conversion | Refusal] = {}
    for request, column in columns.items():
        if types[column] in _TEXTUAL and request.reading in ("auto", "number"):
            marks = (style, settings.decimal) if column in by_hand else ("point", None)
            chosen[request] = choose(spellings[column], types[column], request.reading, *marks)
        else:
            chosen[request] = _by_type(types[column], request.reading)
    codes = {r: c for r, c in columns.items() if chosen[r] == "code" and r not in known}
    pointed = [
        column
        for column in dict.fromkeys(codes.values())
        if types[column] in (*_TEXTUAL, "decimal")
        and (counts := spellings.get(column, Spellings())).with_point == counts.known
    ]
    if whole_codes is None:
        whole = whole_columns(engine, rows, pointed)
        whole_codes = frozenset(request for request, column in codes.items() if column in whole)
    chosen |= dict.fromkeys(whole_codes & codes.keys(), "whole_code")
    if dates := [request for request, conversion in chosen.items() if conversion == "day_first"]:
        written = convert([(request, "code") for request in dates])
        chosen |= zip(dates, choose_date_order(engine, written, len(dates), settings.date_format))

    met = [(request, choice) for request, choice in chosen.items() if not isinstance(choice, Refusal)]
    refused = {request: choice for request, choice in chosen.items() if isinstance(choice, Refusal)}
    fields = {
        request: Field(f"f{i}", _KINDS.get(types[columns[request]] if choice == "typed" else choice, "integer"))
        for i, (request, choice) in enumerate(met)
    }
    result = convert(met) if met else rows
    # Later steps scan these rows several times, and parsing text is slow.
    if stores and any(choice not in ("typed", "code", "key") for _, choice in met):
        result = engine.store(result)
    problems = [f"{request.name!r} {refusal.fault}. {refusal.remedy}" for request, refusal in refused.items()]
    stored, shown = {request: types[column] for request, column in columns.items()}, shown_marks(by_hand.values())
    return Fields(result, fields, list(dict.fromkeys(problems)), refused, whole_codes, shown, stored)


def read_alike(extract: Extract, requests: list[Request], settings: SourceSettings, model: Fields) -> Fields:
    """Other rows of one extract, in which a candidate is a number or a code as it was in the rows of `model`."""

    def settled(request: Request) -> Request:
        if request.reading != "auto":
            return request
        return Request(request.name, "code" if model.by_request[request].kind == "text" else "number")

    asked = {request: settled(request) for request in requests if request not in model.refused}
    whole_codes = frozenset(map(settled, model.whole_codes))
    fields = read_fields(extract, list(asked.values()), settings, whole_codes=whole_codes)
    return replace(
        fields, by_request={request: fields.by_request[r] for request, r in asked.items() if r in fields.by_request}
    )


def _by_type(type_: ColumnType, reading: Reading) -> Conversion | Refusal:
    if type_ == "other":
        return Refusal("holds neither numbers, text nor dates", "Convert it, or leave it out with --exclude.")
    if reading == "key":
        return "key"
    if reading == "date":
        return "typed" if type_ == "date" else "day_first"
    if reading == "code" or (reading == "id" and type_ != "integer"):
        return "code" if reading == "code" else "id"
    return DATE_CANDIDATE if type_ == "date" else "typed"
