"""A long table's codes as they stay in the engine: rows, and not columns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.errors import quoted

FEWEST_NAMED = 11  # patients whom a code or a level needs before a message may name it


@dataclass(frozen=True)
class CodeTable:
    """The patients' codes. `person` numbers the extract's patients from 0, and `code` is a position in `names`."""

    people: Relation  # stored: patient, which is the id as text, and person
    # Stored, by person: person, code and, if `valued`, value. No pair repeats, and a 0 that no row would mean too has
    # no row. A missing value is NaN.
    entries: Relation
    names: list[str]
    valued: bool
    measured: frozenset[str] = frozenset()  # those with values other than 0 and 1
    incomplete: frozenset[str] = frozenset()  # those that are missing for some patient, and so need a column
    columns: frozenset[str] = frozenset()  # those that are columns of the extract too
    repeated: int = 0  # rows that repeated a pair without a value
    meanings: dict[str, str | None] = field(default_factory=dict)  # for the measured ones, what no row means
    patients: list[int] = field(default_factory=list)  # with an entry for each, among all: never a fit's statistic
    checksum: int = 0
    id: str = ""  # the extract's column
    excluded: frozenset[str] = frozenset()  # by the study. They are not among the `names`.

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.names)}

    @cached_property
    def as_rows(self) -> list[str]:
        """Those that are no columns."""
        return [name for name in self.names if name not in self.columns]

    def meaning(self, name: str) -> str | None:
        """Of a pair without a row: "zero", "missing", or None if nobody has said."""
        return self.meanings.get(name, "zero")

    def few_have(self, name: str) -> bool:
        return name in self.positions and self.patients[self.positions[name]] < FEWEST_NAMED


def with_person(engine: Engine, rows: Relation, codes: CodeTable, id_column: str = "patient") -> Relation:
    """`rows` with `person`, in no sure order. `id_column` holds the id as `Request(name, "id")` reads it."""
    return engine.select("extract/with_person", rows=rows, people=codes.people, id=id_column)


def listed(names: Iterable[str], hidden: Iterable[str]) -> str:
    """Codes for a message, which only counts the `hidden` ones."""
    every, few = list(names), set(hidden)
    shown = [name for name in every if name not in few]
    rest = f"{len(every) - len(shown):,} that few patients have" if len(shown) < len(every) else ""
    return ", and ".join(filter(None, [quoted(shown), rest]))


def unnamed(messages: list[str], hidden: Iterable[str]) -> list[str]:
    """The messages without those codes, wherever they quote one."""
    text = "\n".join(messages)
    for quotation in (quotation for quotation in map(repr, hidden) if quotation in text):
        messages = [message.replace(quotation, "(a code that few patients have)") for message in messages]
    return messages
