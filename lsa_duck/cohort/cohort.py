"""A checked cohort in the engine."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.entries import CodeTable
from lsa_duck.settings.concerns import ColumnSettings
from lsa_duck.stored.counts import Census, Flow
from lsa_duck.stored.model import Expression

# The folds whose patients a fit or a score uses. None is every row.
Sample = frozenset[int] | None


class Split(NamedTuple):
    """The folds that a model is fitted to, and the fold that it is scored on: None for the fit to all patients."""

    train: Sample
    test: int | None


@dataclass(frozen=True)
class Variable:
    """A candidate as a column of the cohort.

    Its kind, levels, range and mean come from all patients. They choose how it is stored, and are never
    a statistic of any fit.
    """

    name: str
    expression: Expression
    settings: ColumnSettings
    column: str
    kind: Literal["flag", "number", "factor", "encoded"]
    has_missing: bool
    storage: str = "double"  # the narrowest SQL type that holds it
    mean: float = 0.0
    levels: tuple[str, ...] = ()
    logical: bool = False  # a flag that was written as a truth value or as yes and no
    implied: bool = False  # see extract/plan.py
    knots: int | tuple[float, ...] | None = None  # of a spline of this number: how many, or where


@dataclass(frozen=True)
class Cohort:
    """`rows` has fold, tag, the variables' columns, and a column for each of its `roles`: see extract/roles.py."""

    engine: Engine
    rows: Relation
    roles: dict[str, Expression]
    variables: dict[str, Variable]
    terms: list[tuple[str, ...]]
    folds: dict[int, Census]
    flow: Flow
    checksum: str
    last_time: float
    long_columns: dict[str, str | None]  # those that came from a long table, and what it means to have no row
    blocks: dict[str, list[tuple[str, ...]]]  # the terms of each of the priority lasso's
    forced: frozenset[tuple[str, ...]] = frozenset()  # the terms that take no penalty
    strata: dict[str, float] = field(default_factory=dict)  # by label, its last time; `stratum` is a position here
    subgroups: dict[str, str] = field(default_factory=dict)  # by name, a text column of `rows`
    columns: frozenset[str] | None = None  # if set, the only model columns, or terms, that are wanted
    codes: CodeTable | None = None  # With these, `rows` has `person` too.
    offers_codes: bool = True  # whether those of them that are no columns are candidates, beside the `terms`
    labels: dict[str, str] = field(default_factory=dict)  # of a long table's codes
    long_header: list[str] = field(default_factory=list)  # that table's person, code and any value
    valueless: frozenset[str] = frozenset()  # the codes whose rows have no value, and mean 1

    def training(self, fold: int) -> frozenset[int]:
        return frozenset(self.folds) - {fold}

    def splits(self) -> list[Split]:
        """Each fold held out in turn, and then all patients."""
        return [*(Split(self.training(fold), fold) for fold in self.folds), Split(None, None)]

    def members(self, sample: Sample) -> list[int]:
        return [fold for fold in self.folds if sample is None or fold in sample]

    def census(self, sample: Sample = None) -> Census:
        counted = [self.folds[fold] for fold in self.members(sample)]
        return Census(*(sum(getattr(fold, name) for fold in counted) for name in Census.__struct_fields__))

    def only(self, sample: Sample) -> "Cohort":
        """The cohort with every other fold physically absent."""
        if sample is None:
            return self
        rows = self.engine.select(
            "risk/subset", rows=self.rows, folds=sample, every=frozenset(self.folds), columns=["*"]
        )
        return replace(self, rows=rows, folds={fold: self.folds[fold] for fold in self.members(sample)})

    def with_terms(self, terms: list[tuple[str, ...]], *, offers_codes: bool = False) -> "Cohort":
        used = {name for term in terms for name in term}
        variables = {name: variable for name, variable in self.variables.items() if name in used}
        return replace(self, terms=terms, variables=variables, offers_codes=offers_codes)
