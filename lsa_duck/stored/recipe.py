"""A recipe: the preprocessing that one sample of patients taught, and the model columns that it makes."""

from typing import Literal

import numpy as np
from msgspec import Struct

MISSING_LEVEL = "(missing)"
UNCOMMON = "under min_prevalence"  # why a code is set aside


class Rule(Struct, omit_defaults=True):
    """What a sample taught about one variable."""

    fill: float | None = None  # replaces a missing number
    indicator: bool = False  # whether a column marks the missing ones
    low: float | None = None  # winsorising limits
    high: float | None = None
    knots: list[float] | None = None  # a spline's, three or more
    levels: list[str] | None = None  # a factor's kept levels, the reference first
    other: bool = False  # whether all other levels share a column; if not, they join the reference
    pooled: int = 0  # how many of the sample's levels were too rare to keep
    encoding: dict[str, float] | None = None  # an encoded factor's levels that are not 0
    penalty: float | None = None  # the encoder's
    cross_fitted: dict[int, dict[str, float]] | None = None  # for each training fold, learned without it


class Component(Struct, frozen=True, omit_defaults=True):
    variable: str
    kind: Literal["value", "complement", "missing", "level", "other", "encoding", "spline", "code"] = "value"
    level: str | None = None
    basis: int = 0  # of a spline's columns after its linear one, from 1

    @property
    def name(self) -> str:
        suffix = {"complement": "[FALSE]", "missing": "[(missing)]", "other": "[(other)]", "level": f"[{self.level}]"}
        return self.variable + suffix.get(self.kind, "'" * self.basis)


class Column(Struct):
    """A product of parts. `mean` and `sd` (over n − 1) are the sample's own."""

    name: str
    parts: list[Component]
    mean: float = 0.0
    sd: float = 1.0

    @classmethod
    def of(cls, *parts: Component) -> "Column":
        return cls(":".join(part.name for part in parts), list(parts))

    @property
    def is_code(self) -> bool:
        """Whether it is a long table's code that stays rows: its value there, or 0 for a patient without a row."""
        return self.parts[0].kind == "code"

    @property
    def term(self) -> tuple[str, ...]:
        return tuple(part.variable for part in self.parts)


class WholeTerm(Struct):
    """Columns that enter or leave together. Its size is the sample's SD of their sum, whatever their coding."""

    name: str
    columns: list[str]
    covariance: list[list[float]]  # of those columns, so that its diagonal is their sd squared


class Recipe(Struct):
    learned_from: list[int]  # folds
    rules: dict[str, Rule]
    columns: list[Column]  # within a stage, the codes that stay rows come last
    set_aside: list[str] = []  # the columns that cannot be estimated in this sample
    offset_mean: float = 0.0
    reasons: dict[str, str] = {}  # why each is set aside: see design/estimable.py
    forced: list[str] = []  # the columns that take no penalty
    whole_terms: list[WholeTerm] = []  # each has two or more columns, none of them forced
    rare_codes: int = 0  # how many of those that stay rows are under min_prevalence here. They alone are not listed.

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def means(self) -> np.ndarray:
        return np.array([column.mean for column in self.columns])

    @property
    def sds(self) -> np.ndarray:
        return np.array([column.sd for column in self.columns])

    def rule(self, variable: str) -> Rule:
        return self.rules.get(variable) or Rule()
