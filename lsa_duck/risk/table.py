"""The table that the risk-set sums read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.engine.templates import ONE
from lsa_duck.settings.concerns import Ties

# The one schema of a risk table's rows. A column of the cohort that is named here, as a stratum or a cluster would be,
# reaches every relation up to the risk-set sums, in a late entry's second row too.
LABELS = ("fold", "tag")
SCHEMA = (*LABELS, "stop", "event")


@dataclass(frozen=True)
class RiskTable:
    """`rows` has the schema, slot and `columns`; and weight, negative for an entry, if `weighted`."""

    engine: Engine
    rows: Relation
    columns: list[str]
    weighted: bool
    ties: Ties
    size: int  # roughly, its rows
    folds: frozenset[int]  # all that it can hold

    @classmethod
    def build(cls, cohort: Cohort, columns: dict[str, str], ties: Ties) -> "RiskTable":
        """`columns` names expressions over the cohort's rows."""
        engine, late_entry, weighted = cohort.engine, "entry" in cohort.roles, "weight" in cohort.roles
        rows = engine.select(
            "risk/intervals",
            rows=cohort.rows,
            carried=[*LABELS, *(f"{expression} as {name}" for name, expression in columns.items())],
            weight="weight" if weighted else ONE if late_entry else None,
            late_entry=late_entry,
        )
        return cls(
            engine, rows, list(columns), weighted or late_entry, ties, cohort.census().rows, frozenset(cohort.folds)
        )._indexed()

    @property
    def weight(self) -> str:
        """A row's weight, in SQL."""
        return "weight" if self.weighted else ONE

    def subset(self, folds: Sample) -> "RiskTable":
        """The rows of some folds alone, stored with slots of their own."""
        columns = [*SCHEMA, *["weight"] * self.weighted, *self.columns]
        return self.only(folds, columns)._indexed()

    def only(self, folds: Sample, columns: Sequence[str] = ("*",)) -> "RiskTable":
        """The rows of some folds alone, unstored and with the same slots."""
        rows = self.engine.select("risk/subset", rows=self.rows, folds=folds, every=self.folds, columns=columns)
        return replace(
            self, rows=rows, size=self.size * len(folds or self.folds) // len(self.folds), folds=folds or self.folds
        )

    def _indexed(self) -> "RiskTable":
        times = self.engine.store("risk/time_index", rows=self.rows)
        return replace(self, rows=self.engine.store("risk/table", rows=self.rows, times=times))

    def census(self, folds: Sample = None) -> tuple[int, int]:
        """The count and id digest of a sample's cohort rows in this table."""
        exits = "weight > 0" if self.weighted else "true"
        counted = self.engine.fetch_row("risk/census", rows=self.rows, folds=folds, exits=exits)
        return counted["n_rows"], counted["digest"]

    def weights(self) -> tuple[float, float]:
        """The total weight of the table's cohort rows, and of its events."""
        totals = self.engine.fetch_row("risk/weights", rows=self.rows, weight=self.weight)
        return totals["weight"], totals["event_weight"]
