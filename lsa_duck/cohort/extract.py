"""An extract as the engine sees it, whatever it came from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from lsa_duck.engine.base import Engine, Relation

# "text" was typed as text by its source; "raw" is text from a source without types, such as a CSV file.
ColumnType = Literal["integer", "double", "boolean", "date", "text", "raw", "category", "other"]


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

    def find(self, name: str) -> str | None:
        """The extract's own spelling of a column's name, whatever its letter case."""
        return next((own for own in self.names if own.casefold() == name.casefold()), None)
