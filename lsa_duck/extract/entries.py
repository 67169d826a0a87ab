"""A long table's codes as they stay in the engine: rows, and not columns."""

from dataclasses import dataclass, field

from lsa_duck.engine.base import Relation


@dataclass(frozen=True)
class CodeTable:
    """The patients' codes. `person` numbers the extract's patients from 0, and `code` is a position in `names`."""

    people: Relation  # stored: patient, person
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
