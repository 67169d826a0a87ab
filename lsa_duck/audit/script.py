"""The audit as data: named statements of sql/audit/, and the run's claims that their results are held against."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from lsa_duck.engine.ordering import after_inputs

# A view is computed wherever it is read, a table once, and a shared relation once for the one table that reads it.
Keeping = Literal["view", "shared", "table"]

FEW_ROWS = 64  # of stored numbers, which are then written into the queries that read them


@dataclass(frozen=True, eq=False)
class Statement:
    name: str
    template: str
    keeping: Keeping
    context: dict[str, Any]

    @property
    def inputs(self) -> list["Statement"]:
        values = (v for value in self.context.values() for v in (value if isinstance(value, list) else [value]))
        return [value for value in values if isinstance(value, Statement)]


class Subject(NamedTuple):
    """The fit that a check is of. Fold 0 stands for all patients."""

    fold: int = 0
    block: str = ""
    cause: str = ""  # empty for the model of the event

    @property
    def names(self) -> list[str]:
        return [name for name in (self.cause, self.block) if name]

    @property
    def label(self) -> str:
        return ", ".join([*self.names, f"fold {self.fold}" if self.fold else "all patients"])


class Test(NamedTuple):
    key: str  # of catalogue.py
    subject: Subject

    def of(self, cause: str) -> "Test":
        return Test(self.key, self.subject._replace(cause=cause))


ALL_PATIENTS = Subject()
COMPETING = "competing events"


@dataclass
class Script:
    """An item is a sample or a model. Statements derive its quantities, and claims say what they should be."""

    extract: Statement = field(default_factory=lambda: Statement("extract", "extract", "view", {}))
    # Of a long table: see CodeTable.
    people: Statement = field(default_factory=lambda: Statement("people", "extract", "view", {}))
    entries: Statement = field(default_factory=lambda: Statement("entries", "extract", "view", {}))
    tests: dict[Test, int] = field(default_factory=dict)
    claims: list[tuple[int, str, int, int, float, float]] = field(default_factory=list)
    derived: list[Statement] = field(default_factory=list)
    cause: str = ""  # that claims are of. A copy with another one adds to the same script.
    _items: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    _names: dict[str, int] = field(default_factory=dict)

    def item(self) -> int:
        return next(self._items)

    def view(self, template: str, /, **context: Any) -> Statement:
        return self._add(template, template, "view", context)

    def shared(self, template: str, /, **context: Any) -> Statement:
        return self._add(template, template, "shared", context)

    def table(self, template: str, /, **context: Any) -> Statement:
        return self._add(template, template, "table", context)

    def union(self, name: str, relations: list[Statement], keeping: Keeping = "view") -> Statement:
        return self._add(name, "union", keeping, {"relations": relations})

    def stored(self, name: str, rows: list[Any], /, **types: type) -> Statement:
        """Numbers of the run, as a relation whose columns are int, float or str."""
        return self.arrays(name, as_columns(rows, types))

    def arrays(self, name: str, columns: dict[str, np.ndarray]) -> Statement:
        few = 0 < len(next(iter(columns.values()))) <= FEW_ROWS
        return self._add(name, "stored", "view" if few else "table", {"columns": columns})

    def derive(self, template: str, /, **context: Any) -> None:
        """Add a statement that gives rows of (item, j, quantity, value)."""
        self.derived.append(self.table(template, **context))

    def claim(self, test: Test, quantity: str, item: int, stored: float = 0, *, j: int = 0, scale: float = 1) -> None:
        """The test's figure is the largest |derived − stored| / scale. A stored NaN must be undefined here too."""
        number = self.tests.setdefault(test.of(self.cause), len(self.tests))
        held = (0.0, 0.0) if math.isnan(stored) else (float(stored), max(float(scale), 1e-300))
        self.claims.append((number, quantity, item, j, *held))

    def refute(self, test: Test) -> None:
        """Fail a test whose stored numbers cannot be what they stand for."""
        self.claim(test, "impossible", 0)

    def figures(self) -> Statement:
        columns = {"test": int, "quantity": str, "item": int, "j": int, "stored": float, "scale": float}
        claims = self.stored("claims", self.claims, **columns)
        return self.table("figures", claims=claims, derived=self.union("derived", self.derived))

    def _add(self, name: str, template: str, keeping: Keeping, context: dict[str, Any]) -> Statement:
        self._names[name] = count = self._names.get(name, 0) + 1
        return Statement(name if count == 1 else f"{name}_{count}", template, keeping, context)


def in_order(last: Statement) -> list[Statement]:
    """The statements that one needs, each after its inputs, and then itself."""
    return after_inputs([last], lambda statement: statement.inputs)


def as_columns(rows: list[Any], types: dict[str, type]) -> dict[str, np.ndarray]:
    dtypes = {int: np.int32, float: np.float64, str: object}
    return {name: np.array([row[i] for row in rows], dtypes[kind]) for i, (name, kind) in enumerate(types.items())}
