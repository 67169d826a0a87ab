"""The table that the risk-set sums read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.cohort.folds import patient_key
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.engine.templates import ONE
from lsa_duck.settings.concerns import Ties

# The one schema of a risk table's rows. A column of the cohort that is named here reaches every relation up to the
# risk-set sums, in a late entry's second row too. So does `stratum`, where the cohort has one.
LABELS = ("fold", "tag")
SCHEMA = (*LABELS, "stop", "event")


class Entries(NamedTuple):
    """Codes that stay rows: see sql/codes/entries.sql. The table's own rows then have `person`."""

    rows: Relation
    width: int  # how many codes
    valued: bool
    several_rows: bool  # whether a patient can have more than one in the table
    folds: frozenset[int]


@dataclass(frozen=True)
class RiskTable:
    """`rows` has the schema, slot and `columns`; and weight, negative for an entry, if `weighted`.

    Each stratum has slots of its own, so a slot never needs its stratum beside it as a key: only a window does.
    """

    engine: Engine
    rows: Relation
    columns: list[str]
    weighted: bool
    ties: Ties
    size: int  # roughly, its rows
    folds: frozenset[int]  # all that it can hold
    strata: int = 0  # how many the cohort has, or 0 if its rows have no stratum
    stratified: bool = False  # whether slots, risk sets and pairs lie within them
    entries: Entries | None = None
    mirror: Entries | None = None  # many rare codes that are packed as columns, as rows too

    @classmethod
    def build(cls, cohort: Cohort, columns: dict[str, str], ties: Ties) -> "RiskTable":
        """`columns` names expressions over the cohort's rows."""
        engine, late_entry, weighted = cohort.engine, "entry" in cohort.roles, "weight" in cohort.roles
        if "cluster" in cohort.roles or (weighted and late_entry):  # A robust covariance sums residuals by this.
            columns = columns | {"unit": "cluster" if "cluster" in cohort.roles else patient_key(cohort.roles)}
        strata = len(cohort.strata) if "stratum" in cohort.roles else 0
        labels = [*LABELS, *["stratum"] * bool(strata)]
        rows = engine.select(
            "risk/intervals",
            rows=cohort.rows,
            carried=[*labels, *(f"{expression} as {name}" for name, expression in columns.items())],
            weight="weight" if weighted else ONE if late_entry else None,
            late_entry=late_entry,
        )
        size, folds = cohort.census().rows, frozenset(cohort.folds)
        table = cls(engine, rows, list(columns), weighted or late_entry, ties, size, folds, strata, bool(strata))
        return table._indexed()

    @property
    def schema(self) -> list[str]:
        return [*SCHEMA, *["stratum"] * bool(self.strata)]

    @property
    def within(self) -> list[str]:
        """The columns that a window over the slots is partitioned by."""
        return ["stratum"] * self.stratified

    @property
    def apart(self) -> str:
        """The column that marks the events whose risk is summed apart from the rest of their slot's.

        Only Efron's ties need that. Strata leave most events untied, and so with half as many sums.
        """
        return "tied" if self.stratified else "event"

    @property
    def weight(self) -> str:
        """A row's weight, in SQL."""
        return "weight" if self.weighted else ONE

    def subset(self, folds: Sample) -> "RiskTable":
        """The rows of some folds alone, stored with slots of their own."""
        columns = [*self.schema, *["weight"] * self.weighted, *self.columns]
        return self.only(folds, columns)._indexed()

    def part(self, folds: Sample) -> "RiskTable":
        """The rows of some folds, for many scans: where they lie, unless fewer slots would repay a copy."""
        in_place = not self.stratified and (self.size <= self.engine.shape.few_rows or self.size > 100 * self._slots)
        return self.only(folds) if in_place else self.subset(folds)

    @cached_property
    def _slots(self) -> int:
        return self.engine.fetch_row("risk/slots", rows=self.rows)["slots"]

    def pooled(self) -> "RiskTable":
        """The same rows, stored with slots that all strata share. Each row keeps its stratum."""
        return replace(self, stratified=False).subset(None) if self.stratified else self

    def only(self, folds: Sample, columns: Sequence[str] = ("*",)) -> "RiskTable":
        """The rows of some folds alone, unstored and with the same slots."""
        rows = self.engine.select("risk/subset", rows=self.rows, folds=folds, every=self.folds, columns=columns)
        return replace(
            self, rows=rows, size=self.size * len(folds or self.folds) // len(self.folds), folds=folds or self.folds
        )

    def by_rows(self) -> "RiskTable":
        """With its mirror in place of those blocks, which is quicker for all but the information."""
        return replace(self, entries=self.mirror, mirror=None) if self.mirror else self

    def own_entries(self) -> Relation:
        """Those of this table's folds."""
        assert self.entries
        every = self.entries.folds
        return self.engine.select("risk/subset", rows=self.entries.rows, folds=self.folds, every=every, columns=["*"])

    def _indexed(self) -> "RiskTable":
        times = self.engine.store("risk/time_index", rows=self.rows, within=self.within)
        return replace(
            self, rows=self.engine.store("risk/table", rows=self.rows, times=times, within=self.within, ties=self.ties)
        )

    def census(self, folds: Sample = None) -> tuple[int, int]:
        """The count and id digest of a sample's cohort rows in this table."""
        exits = "weight > 0" if self.weighted else "true"
        counted = self.engine.fetch_row("risk/census", rows=self.rows, folds=folds, exits=exits)
        return counted["n_rows"], counted["digest"]

    def events_by_stratum(self) -> np.ndarray:
        """The number of events in each of the cohort's strata, or NaN where the table has no row of it."""
        counted, events = self.engine.fetch("risk/strata_present", rows=self.rows), np.full(self.strata, np.nan)
        events[counted["stratum"]] = counted["events"]
        return events

    def weights(self) -> tuple[float, float]:
        """The total weight of the table's cohort rows, and of its events."""
        totals = self.engine.fetch_row("risk/weights", rows=self.rows, weight=self.weight)
        return totals["weight"], totals["event_weight"]
