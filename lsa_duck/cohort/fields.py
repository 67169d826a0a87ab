"""Reading an extract's columns as numbers, codes or dates."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from lsa_duck.cohort.extract import Extract
from lsa_duck.engine.base import Relation
from lsa_duck.spec import Study

# "id" is a code that may stay an integer. "auto" is a candidate: a number or a code, as its values say.
Reading = Literal["id", "code", "number", "date", "auto"]
Kind = Literal["integer", "double", "text", "date"]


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


def read_fields(extract: Extract, requests: list[Request], study: Study) -> Fields:
    found, columns, problems = {}, [], []
    for request in dict.fromkeys(requests):
        index = extract.names.index(request.name)
        type_ = extract.types[index]
        numeric = type_ in ("integer", "double", "boolean")
        kind: Kind = "double" if type_ == "double" else "integer"
        if request.reading == "date" and type_ == "date":
            kind = "date"
        elif type_ in ("date", "other") or request.reading == "date" or (request.reading == "number" and not numeric):
            problems.append(f"{request.name!r} cannot be read as a {request.reading}.")
            continue
        elif not numeric or request.reading == "code" or (request.reading == "id" and type_ != "integer"):
            kind = "text"
        found[request] = Field(f"f{len(found)}", kind)
        columns.append((found[request].column, f"c{index}", type_, kind))
    return Fields(extract.engine.select("cohort/fields", rows=extract.rows, fields=columns), found, problems)
