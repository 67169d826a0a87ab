"""The relations that lead from a risk table and some models to their hazards."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from lsa_duck.engine.arrangement import Arrangement, Predictor, arrange
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.engine.templates import ONE
from lsa_duck.risk.entries import with_code_sums
from lsa_duck.risk.linear import with_etas
from lsa_duck.risk.table import RiskTable


class Chain(NamedTuple):
    """See the files of the same names in sql/risk/."""

    arrangement: Arrangement
    scored: Relation
    denominators: Relation
    hazard: Relation

    def expected(self, engine: Engine, *, shared: bool = False) -> Relation:
        keys, suffixes = self.arrangement.keys, self.arrangement.suffixes
        return engine.select(
            "risk/expected", shared=shared, scored=self.scored, hazard=self.hazard, keys=keys, suffixes=suffixes
        )


def to_rows(engine: Engine, template: str, arrangement: Arrangement, **context: Any) -> Relation:
    """A relation that turns the columns of an arrangement's predictors into rows, numbered by `model`."""
    keys, numbers, suffixes = arrangement.keys, arrangement.numbers, arrangement.suffixes
    return engine.select(template, keys=keys, numbers=numbers, suffixes=suffixes, **context)


def make_chain(
    table: RiskTable,
    models: list[Predictor],
    codes: list[str],
    numerics: list[str],
    *,
    events_only: bool = False,
    read_again: bool = False,
    beside: bool = False,
) -> Chain:
    """`scored` has `codes` and `numerics` (as x0, x1, ...) beside each model's risk.

    With `events_only`, slots without events are left out, as a likelihood can afford and a score cannot.
    `read_again` says that the query reads `scored` after the hazard too, so that keeping it may save time.
    `beside` keeps the models of a small table side by side.
    """
    table, models = with_code_sums(table, models)
    size = math.inf if beside or table.entries else table.size
    engine, arrangement = table.engine, arrange(table.engine, table.rows, models, table.folds, size)
    rows, carried, keys, predictors, samples, _ = arrangement
    suffixes, strata = arrangement.suffixes, table.strata * table.stratified
    fits = table.size * (len(codes) + 8 * (len(numerics) + len(models))) < engine.shape.spare_bytes
    linear = with_etas(
        replace(table, rows=rows),
        predictors,
        [*codes, *carried, *["tied"] * table.stratified],
        numerics,
        shared=read_again and fits,
    )
    inside = [ONE if sample == "true" else f"cast({sample} as double)" for sample in samples]
    scored = engine.select("risk/scored", linear=linear, inside=inside, weight=table.weight)
    counted = [samples.index(sample) for sample in samples]  # Models of one sample share its counts.
    risk_sets = engine.select(
        "risk/risk_sets",
        scored=scored,
        keys=keys,
        within=table.within,
        strata=strata,
        at_risk={f"at_risk{suffix}": f"risk_{m}" for m, suffix in enumerate(suffixes)},
        models=range(len(predictors)),
        suffixes=suffixes,
        inside=[ONE if sample == "true" else f"in_{m}" for m, sample in enumerate(samples)],
        samples=counted,
        weight=table.weight,
        weighted=table.weighted,
        events_only=events_only,
        apart=table.apart,
        time_key=time_key(engine, table.apart),
        has_events=" + ".join(f"n_{s}" for s in set(counted)) + " > 0" if table.stratified else "time_key % 2 = 0",
    )
    denominators = engine.select(
        "risk/denominators", risk_sets=risk_sets, efron=table.ties == "efron", suffixes=suffixes
    )
    hazard = engine.select(
        "risk/hazard",
        shared=True,
        denominators=denominators,
        within=table.within,
        keys=keys,
        strata=strata,
        suffixes=suffixes,
        cumulative={f"cumulative{suffix}": f"step{suffix}" for suffix in suffixes},
    )
    return Chain(arrangement, scored, denominators, hazard)


def time_key(engine: Engine, apart: str) -> str:
    """SQL: two keys for each slot, of which the even one is for the events that are summed `apart`."""
    return engine.expression("cell", [("slot", 2), (apart, -1)], 1)


def scans(engine: Engine, count: int, *, least: int = 1, rows: float = math.inf) -> list[slice]:
    """So many models, shared out evenly among at least `least` scans. Scans that carry no columns give their `rows`."""
    most = engine.shape.layers_of_few_rows if rows <= engine.shape.few_rows else engine.shape.models_per_scan
    size = math.ceil(count / max(least, math.ceil(count / most))) or 1
    return [slice(start, start + size) for start in range(0, count, size)]
