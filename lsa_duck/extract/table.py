"""An extract as the engine sees it, whatever it came from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.errors import CohortError, OptionError, did_you_mean, quoted
from lsa_duck.extract.entries import CodeTable

# "text" was typed as text by its source; "raw" is text from a source without types, such as a CSV file; and "mixed"
# is text that stands for a column of numbers and words. A "decimal" is a number that keeps its digits as a code.
ColumnType = Literal["integer", "double", "decimal", "boolean", "date", "text", "raw", "mixed", "category", "other"]
Style = Literal["point", "comma"]  # the decimal mark
LARGEST = 1e150  # beyond this a square overflows


class Delivery(NamedTuple):
    """An extract with the frames that stand in for the files of the settings `long_table` and `labels`."""

    cohort: Any
    long: Any = None
    labels: Any = None


class Wanted(NamedTuple):
    """What a study or a model will look for in an extract."""

    header: list[str]  # in delimited text, the header is the first line with these names
    covariates: list[str] | None = None  # the only ones to take from a long table; None takes all
    expected: Mapping[str, str | None] = {}  # at prediction: what no row of a long table means for each column
    ordered: bool = False  # whether the rows must be in the order of the files, which on Spark takes a sort
    columns: Sequence[str] = ()  # of all a long table's codes, those that the study names, and that so become columns
    excluded: Sequence[str] = ()  # and those that it leaves out
    codes: Sequence[str] = ()  # beside the `covariates`, some more to take, into `Extract.codes`
    valueless: Sequence[str] = ()  # at prediction: the training table's `Extract.valueless`


@dataclass(frozen=True)
class Extract:
    """`rows` has the columns c0, c1, ..., so that users' names never enter SQL."""

    engine: Engine
    rows: Relation
    names: list[str]
    types: list[ColumnType]
    description: str  # for the report: never a password
    files: list[Path] = field(default_factory=list)
    level_orders: dict[str, list[str]] = field(default_factory=dict)  # of categorical columns, by name
    in_index: list[str] = field(default_factory=list)  # of a pandas frame: candidates only if they are named
    separator: str | None = None  # of delimited text, which every scan of `rows` parses again
    # Those of `names` that came from a long table, and what no row there means: "zero", "missing" or undecided.
    long_columns: dict[str, str | None] = field(default_factory=dict)
    unmatched_rows: int = 0  # of that table, whose person is not in the cohort
    long_header: list[str] = field(default_factory=list)  # that table's person, code and any value
    repeated_rows: int = 0  # of that table, which only said again that a patient has a code
    valueless: frozenset[str] = frozenset()  # its codes whose values are all empty: a row then means 1
    rare: frozenset[str] = frozenset()  # those of its codes that too few patients have for a message to name them
    codes: CodeTable | None = None  # of that table, if its codes are candidates without being named
    labels: dict[str, str] = field(default_factory=dict)  # of its codes, for a reader
    marks: frozenset[Style] = frozenset()  # of held-out rows: the decimal marks that the training rows showed

    def __post_init__(self) -> None:
        check_names(self.names)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name.casefold(): place for place, name in enumerate(self.names)}

    def find(self, name: str) -> str | None:
        """The extract's own spelling of a column's name, whatever its letter case."""
        place = self._places.get(name.casefold())
        return None if place is None else self.names[place]

    @property
    def nameable(self) -> list[str]:
        """The columns that a message may list."""
        return [name for name in self.names if name not in self.rare]

    def column(self, name: str) -> tuple[str, ColumnType]:
        """A column's name in `rows`, and its type."""
        place = self._places[name.casefold()]
        return f"c{place}", self.types[place]

    def with_levels(self, orders: dict[str, list[str]]) -> "Extract":
        """The extract with these columns as categorical ones. Each order may be empty."""
        types: list[ColumnType] = ["category" if name in orders else t for name, t in zip(self.names, self.types)]
        spelled = {name: [plain_truth(level.strip()) for level in order] for name, order in orders.items()}
        return replace(self, types=types, level_orders=self.level_orders | spelled)


def plain_truth(level: str) -> str:
    """Python's and R's truth values in SQL's spelling, as the macro `code` in sql/macros/text.sql has them."""
    return level.lower() if level in ("True", "TRUE", "False", "FALSE") else level


def chosen_table(path: Path, tables: list[str], wanted: str | None) -> str:
    """The table that --table names, in any letter case. A file with one table needs no choice."""
    name = (wanted or "").casefold()
    matches = [table for table in tables if name in ("", table.casefold(), f"main.{table}".casefold())]
    if len(matches) != 1:
        fault = f"has no table {wanted!r}.{did_you_mean(name, tables)}" if wanted else "needs --table."
        raise OptionError(f"{str(path)!r} {fault} Its tables are {quoted(tables) or 'none'}.")
    return matches[0]


def check_names(names: list[str]) -> None:
    """Engines ignore letter case, and would silently take one such column for the other."""
    counts = Counter(name.casefold() for name in names)
    if clashing := [name for name in names if counts[name.casefold()] > 1]:
        raise CohortError(f"The column names {quoted(clashing)} repeat, or differ only in case. Rename or remove one.")
    if not names:
        raise CohortError("The extract has no columns.")
