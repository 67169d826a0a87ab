"""The table that the risk-set sums read, and the chain of relations that leads from it to the hazard."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.risk.layers import as_layers
from lsa_duck.risk.matrix import ETA_LIMIT, Predictor
from lsa_duck.spec import Ties

# Slopes go in as one inner product from this many numeric columns, each used by this many models on average.
DENSE_COLUMNS, DENSE_USES = 8, 5
# A join costs more for every column that it carries, so look-ups are added up after this many.
BLOCKS_PER_STEP = 4


class Chain(NamedTuple):
    """See the files of the same names in sql/risk/."""

    scored: Relation
    denominators: Relation
    hazard: Relation
    numerics: dict[str, int]  # each expression's j, as in the column x<j> of `scored`
    width: int  # the models side by side in a row of `scored`
    layered: bool  # or else one, and each model has rows of its own

    def expected(self, engine: Engine, hazard: Relation, *, shared: bool = False) -> Relation:
        return engine.select(
            "risk/expected", shared=shared, scored=self.scored, hazard=hazard, width=self.width, layered=self.layered
        )


@dataclass(frozen=True)
class RiskTable:
    """`rows` has slot, stop, event, fold, tag and `columns`; and weight, negative for an entry, if `weighted`."""

    engine: Engine
    rows: Relation
    columns: list[str]
    weighted: bool
    ties: Ties
    size: int  # roughly, its rows
    folds: frozenset[int]  # all that it can hold

    @classmethod
    def build(cls, cohort: Cohort, columns: dict[str, str], ties: Ties, *, store: bool = True) -> "RiskTable":
        """`columns` names expressions over the cohort's rows. Unstored, the table is computed by each query."""
        engine, late_entry, weighted = cohort.engine, "entry" in cohort.roles, "weight" in cohort.roles
        rows = engine.select(
            "risk/intervals", rows=cohort.rows, columns=columns, late_entry=late_entry, weighted=weighted
        )
        return cls(
            engine, rows, list(columns), weighted or late_entry, ties, cohort.census().rows, frozenset(cohort.folds)
        )._indexed(store)

    def subset(self, folds: Sample) -> "RiskTable":
        """The rows of some folds alone, stored with slots of their own."""
        columns = ["fold", "tag", "stop", "event", *["weight"] * self.weighted, *self.columns]
        return self.only(folds, columns)._indexed(store=True)

    def only(self, folds: Sample, columns: Sequence[str] = ("*",)) -> "RiskTable":
        """The rows of some folds alone, unstored and with the same slots."""
        rows = self.engine.select("risk/subset", rows=self.rows, folds=folds, every=self.folds, columns=columns)
        return replace(
            self, rows=rows, size=self.size * len(folds or self.folds) // len(self.folds), folds=folds or self.folds
        )

    def _indexed(self, store: bool) -> "RiskTable":
        times = self.engine.store("risk/time_index", rows=self.rows)
        rows = self.engine.select("risk/table", rows=self.rows, times=times, clustered=store)
        return replace(self, rows=self.engine.store(rows) if store else rows)

    def census(self, folds: Sample = None) -> tuple[int, int]:
        """The count and id digest of a sample's cohort rows in this table."""
        found = self.engine.fetch_row(
            "risk/census", rows=self.rows, folds=folds, exits="weight > 0" if self.weighted else "true"
        )
        return found["n_rows"], found["digest"]

    def weights(self) -> tuple[float, float]:
        """The total weight of the table's cohort rows, and of its events."""
        found = self.engine.fetch_row("risk/weights", rows=self.rows, weight="weight" if self.weighted else "1e0")
        return found["weight"], found["event_weight"]

    def scored(self, models: list[Predictor], *, shared: bool = False) -> Relation:
        """Every row with each model's risk."""
        return self._scored(self.rows, models, self._samples(models), [], [], shared)[0]

    def chain(
        self,
        models: list[Predictor],
        codes: list[str],
        numerics: list[str],
        *,
        events_only: bool = False,
        read_again: bool = False,
    ) -> Chain:
        """`scored` has `codes` and `numerics` (as x0, x1, ...) beside each model's risk.

        With `events_only`, slots without events are left out, as a likelihood can afford and a score cannot.
        `read_again` says that the query reads `scored` after the hazard too, so that keeping it may save time.
        """
        select, rows, samples = self.engine.select, self.rows, self._samples(models)
        if layered := self.engine.in_layers:
            rows, one = as_layers(self.engine, rows, models, self.folds)
            models, samples, codes = [one], ["inside"], [*codes, "layer", "inside"]
        copy = self.size * (len(codes) + 8 * (len(set(numerics)) + len(models)))
        scored, numbered = self._scored(
            rows, models, samples, codes, numerics, read_again and copy < self.engine.spare_bytes
        )
        risk_sets = select(
            "risk/risk_sets",
            scored=scored,
            samples=samples,
            layered=layered,
            weighted=self.weighted,
            events_only=events_only,
        )
        denominators = select("risk/denominators", risk_sets=risk_sets, ties=self.ties)
        hazard = select("risk/hazard", shared=True, denominators=denominators)
        return Chain(scored, denominators, hazard, numbered, len(models), layered)

    def batches(self, count: int, least: int = 1) -> list[slice]:
        """So many models, shared out evenly among at least `least` scans."""
        size = math.ceil(count / max(least, math.ceil(count / self.engine.models_per_scan))) or 1
        return [slice(start, start + size) for start in range(0, count, size)]

    def _samples(self, models: list[Predictor]) -> list[str]:
        return [self.engine.expression("in_sample", model.folds, self.folds).strip() for model in models]

    def _scored(
        self,
        rows: Relation,
        models: list[Predictor],
        samples: list[str],
        codes: list[str],
        numerics: list[str],
        shared: bool,
    ) -> tuple[Relation, dict[str, int]]:
        used = list(dict.fromkeys(expression for model in models for expression in model.slopes))
        numbered = {expression: j for j, expression in enumerate(dict.fromkeys([*numerics, *used]))}
        shares: dict[str, dict[int, np.ndarray]] = {}
        for m, model in enumerate(models):
            for code, values in model.lookups.items():
                shares.setdefault(code, {})[m] = values
        tables = list(self.engine.upload_by_code(shares).items())
        dense = len(used) >= DENSE_COLUMNS and sum(len(model.slopes) for model in models) >= DENSE_USES * len(used)
        linear = self.engine.select(
            "risk/linear",
            shared=shared,
            rows=rows,
            models=models,
            codes=list(dict.fromkeys([*codes, *shares])),
            carried=[*codes, *(f"x{numbered[expression]}" for expression in dict.fromkeys(numerics))],
            numerics=numbered,
            dense=[f"x{numbered[expression]}" for expression in used if dense],
            slopes=[[model.slopes.get(expression, 0.0) for expression in used] for model in models],
            steps=[dict(tables[start : start + BLOCKS_PER_STEP]) for start in range(0, len(tables), BLOCKS_PER_STEP)],
            weight="weight" if self.weighted else "1e0",
            limit=ETA_LIMIT,
        )
        return self.engine.select("risk/scored", linear=linear, samples=samples, weighted=self.weighted), numbered
