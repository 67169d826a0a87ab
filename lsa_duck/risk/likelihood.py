"""The log partial likelihood and its score, for several models in one scan."""

import math
from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Sample
from lsa_duck.engine.base import Relation
from lsa_duck.risk.matrix import Matrix, Predictor, starts_of
from lsa_duck.risk.table import RiskTable

# Beyond about this many models a scan's working set leaves the processor's cache.
MODELS_PER_SCAN = 13


class ResidualSums(NamedTuple):
    loglik: float
    by_numeric: np.ndarray
    by_code: dict[str, np.ndarray]

    def score(self, matrix: Matrix) -> np.ndarray:
        score = np.zeros(matrix.width)
        score[matrix.positions] = self.by_numeric
        for block in matrix.blocks:
            score[block.positions] = self.by_code[block.code] @ block.dictionary
        return score


def logliks(table: RiskTable, models: list[Predictor]) -> np.ndarray:
    found = np.zeros(len(models))
    size = MODELS_PER_SCAN * table.engine.breadth
    for start in range(0, len(models), size):
        with table.engine.scope():
            denominators = table.chain(models[start : start + size], [], []).denominators
            batch = table.engine.fetch("risk/loglik", denominators=denominators)
        found[start + batch["model"]] = batch["loglik"]
    return found


def saturated_loglik(table: RiskTable, folds: Sample) -> float:
    """The log likelihood that a deviance is measured from."""
    risk_sets = table.engine.select(
        "risk/saturated", rows=table.rows, folds=folds, weight="weight" if table.weighted else "1e0"
    )
    denominators = table.engine.select("risk/denominators", risk_sets=risk_sets, ties=table.ties)
    return table.engine.fetch_row("risk/loglik", denominators=denominators)["loglik"]


def scores(table: RiskTable, points: list[tuple[Matrix, np.ndarray]]) -> list[tuple[float, np.ndarray]]:
    """The log likelihood and score of each matrix's own sample, at these coefficients."""
    sums = residual_sums(
        table,
        [matrix.predictor(beta, matrix.folds) for matrix, beta in points],
        {block.code: block.size for matrix, _ in points for block in matrix.blocks},
        [matrix.numerics for matrix, _ in points],
    )
    return [(found.loglik, found.score(matrix)) for found, (matrix, _) in zip(sums, points)]


def residual_sums(
    table: RiskTable, models: list[Predictor], sizes: dict[str, int], numerics: list[list[str]]
) -> list[ResidualSums]:
    """Each model's residuals, summed by these codes and against its own list of numeric expressions."""
    engine = table.engine

    def scan(batch: range) -> list[ResidualSums]:
        own, wanted = [models[m] for m in batch], [numerics[m] for m in batch]
        with engine.scope():
            chain = table.chain(own, list(sizes), [expression for listed in wanted for expression in listed])
            shared = engine.shares_patient_rows and len(sizes) + any(wanted) > 1
            expected = engine.select(
                "risk/expected", shared=shared, scored=chain.scored, hazard=chain.hazard, models=own
            )
            positions = [[chain.numerics[expression] for expression in listed] for listed in wanted]
            return sum_residuals(table, expected, chain.hazard, sizes, positions)

    scans = math.ceil(len(models) / (MODELS_PER_SCAN * engine.breadth))
    if table.size < engine.rows_per_core and not engine.in_lane:
        scans = max(scans, engine.lanes)
    size = math.ceil(len(models) / scans)
    batches = [range(start, min(start + size, len(models))) for start in range(0, len(models), size)]
    return [sums for found in engine.each(scan, batches) for sums in found]


def sum_residuals(
    table: RiskTable, expected: Relation, hazard: Relation, sizes: dict[str, int], positions: list[list[int]]
) -> list[ResidualSums]:
    starts, end = starts_of(sizes, first=2 + max((j for own in positions for j in own), default=0))
    products = list(dict.fromkeys((m, j) for m, own in enumerate(positions) for j in own))
    found = table.engine.fetch(
        "risk/score", expected=expected, hazard=hazard, products=products, starts=starts, count=len(positions)
    )
    cells = np.zeros((len(positions), end))
    cells[found["model"], found["cell"]] = found["value"]
    return [
        ResidualSums(row[0], row[1:][own], {code: row[start : start + sizes[code]] for code, start in starts.items()})
        for row, own in zip(cells, positions)
    ]
