"""The relations that lead from a risk table and some models to their hazards."""

import math
from typing import NamedTuple

import numpy as np

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.risk.layers import as_layers
from lsa_duck.risk.matrix import ETA_LIMIT, Predictor
from lsa_duck.risk.table import RiskTable

# Slopes go in as one inner product from this many numeric columns, each used by this many models on average.
DENSE_COLUMNS, DENSE_USES = 8, 5
# A join costs more for every column that it carries, so look-ups are added up after this many.
BLOCKS_PER_STEP = 4


class Chain(NamedTuple):
    """See the files of the same names in sql/risk/."""

    scored: Relation
    denominators: Relation
    hazard: Relation
    width: int  # the models side by side in a row of `scored`
    layered: bool  # whether each model has rows of its own instead, so that the width is 1

    def expected(self, engine: Engine, hazard: Relation, *, shared: bool = False) -> Relation:
        return engine.select(
            "risk/expected", shared=shared, scored=self.scored, hazard=hazard, width=self.width, layered=self.layered
        )


def scored_rows(table: RiskTable, models: list[Predictor], *, shared: bool = False) -> Relation:
    """Every row with each model's risk, side by side."""
    linear = _linear(table, table.rows, models, [], [], shared)
    return table.engine.select("risk/scored", linear=linear, samples=_samples(table, models), weighted=table.weighted)


def make_chain(
    table: RiskTable,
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
    engine, rows, samples = table.engine, table.rows, _samples(table, models)
    if layered := engine.in_layers:
        rows, one = as_layers(engine, rows, models, table.folds)
        models, samples, codes = [one], ["inside"], [*codes, "layer", "inside"]
    fits = table.size * (len(codes) + 8 * (len(numerics) + len(models))) < engine.spare_bytes
    linear = _linear(table, rows, models, codes, numerics, read_again and fits)
    scored = engine.select("risk/scored", linear=linear, samples=samples, weighted=table.weighted)
    risk_sets = engine.select(
        "risk/risk_sets",
        scored=scored,
        samples=samples,
        layered=layered,
        weighted=table.weighted,
        events_only=events_only,
    )
    denominators = engine.select("risk/denominators", risk_sets=risk_sets, ties=table.ties)
    hazard = engine.select("risk/hazard", shared=True, denominators=denominators)
    return Chain(scored, denominators, hazard, len(models), layered)


def scans(engine: Engine, count: int, least: int = 1) -> list[slice]:
    """So many models, shared out evenly among at least `least` scans."""
    size = math.ceil(count / max(least, math.ceil(count / engine.models_per_scan))) or 1
    return [slice(start, start + size) for start in range(0, count, size)]


def _samples(table: RiskTable, models: list[Predictor]) -> list[str]:
    return [table.engine.expression("in_sample", model.folds, table.folds).strip() for model in models]


def _linear(
    table: RiskTable, rows: Relation, models: list[Predictor], codes: list[str], numerics: list[str], shared: bool
) -> Relation:
    used = list(dict.fromkeys(expression for model in models for expression in model.slopes))
    expressions = numerics + [expression for expression in used if expression not in numerics]
    numbered = {expression: j for j, expression in enumerate(expressions)}
    shares: dict[str, dict[int, np.ndarray]] = {}
    for m, model in enumerate(models):
        for code, values in model.lookups.items():
            shares.setdefault(code, {})[m] = values
    tables = list(table.engine.upload_by_code(shares).items())
    dense = len(used) >= DENSE_COLUMNS and sum(len(model.slopes) for model in models) >= DENSE_USES * len(used)
    return table.engine.select(
        "risk/linear",
        shared=shared,
        rows=rows,
        models=models,
        codes=list(dict.fromkeys([*codes, *shares])),
        carried=[*codes, *(f"x{j}" for j in range(len(numerics)))],
        expressions=expressions,
        numbered=numbered,
        dense=[f"x{numbered[expression]}" for expression in used if dense],
        slopes=[[model.slopes.get(expression, 0.0) for expression in used] for model in models],
        steps=[dict(tables[start : start + BLOCKS_PER_STEP]) for start in range(0, len(tables), BLOCKS_PER_STEP)],
        weight=table.weight,
        limit=ETA_LIMIT,
    )
