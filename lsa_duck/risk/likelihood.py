"""The log partial likelihood and its score, for several models in one scan."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Sample
from lsa_duck.engine.base import Relation
from lsa_duck.risk.chain import make_chain, scans
from lsa_duck.risk.matrix import Matrix, Predictor, starts_of
from lsa_duck.risk.table import RiskTable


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
    for batch in scans(table.engine, len(models)):
        with table.engine.scope():
            chain = make_chain(table, models[batch], [], [], events_only=True)
            own = table.engine.fetch("risk/loglik", denominators=chain.denominators)
        found[batch][own["model"]] = own["loglik"]
    return found


def saturated_loglik(table: RiskTable, folds: Sample) -> float:
    """The log likelihood that a deviance is measured from."""
    risk_sets = table.engine.select("risk/saturated", rows=table.rows, folds=folds, weight=table.weight)
    denominators = table.engine.select("risk/denominators", risk_sets=risk_sets, ties=table.ties)
    return table.engine.fetch_row("risk/loglik", denominators=denominators)["loglik"]


def scores(table: RiskTable, points: list[tuple[Matrix, np.ndarray]]) -> list[tuple[float, np.ndarray]]:
    """The log likelihood and score of each matrix's own sample, at these coefficients."""
    blocks = [block for matrix, _ in points for block in matrix.blocks]
    sums = residual_sums(
        table,
        [matrix.predictor(beta, matrix.folds) for matrix, beta in points],
        {block.code: block.size for block in blocks},
        [matrix.numerics for matrix, _ in points],
        sparse={block.code for block in blocks} - {block.code for block in blocks if not block.sparse},
    )
    return [(found.loglik, found.score(matrix)) for found, (matrix, _) in zip(sums, points)]


def residual_sums(
    table: RiskTable,
    models: list[Predictor],
    sizes: dict[str, int],
    numerics: list[list[str]],
    sparse: Collection[str] = (),
) -> list[ResidualSums]:
    """Each model's residuals, summed against its own numeric expressions and by code, but for a `sparse` code's 0."""
    engine = table.engine

    def scan(batch: slice) -> list[ResidualSums]:
        wanted = numerics[batch]
        with engine.scope():
            numbered = {sql: j for j, sql in enumerate(dict.fromkeys(sql for listed in wanted for sql in listed))}
            chain = make_chain(table, models[batch], list(sizes), list(numbered), read_again=True)
            shared = engine.shares_patient_rows and len(sizes) + any(wanted) > 1
            expected = chain.expected(engine, chain.hazard, shared=shared)
            positions = [[numbered[sql] for sql in listed] for listed in wanted]
            return sum_residuals(table, expected, chain.hazard, sizes, positions, sparse, layered=chain.layered)

    least = engine.lanes if table.size < engine.rows_per_core and not engine.in_lane else 1
    return [sums for found in engine.each(scan, scans(engine, len(models), least)) for sums in found]


def sum_residuals(
    table: RiskTable,
    expected: Relation,
    hazard: Relation,
    sizes: dict[str, int],
    positions: list[list[int]],
    sparse: Collection[str],
    *,
    layered: bool = False,
) -> list[ResidualSums]:
    starts, end = starts_of(sizes, first=2 + max((j for own in positions for j in own), default=0))
    found = table.engine.fetch(
        "risk/score",
        expected=expected,
        hazard=hazard,
        products=list(dict.fromkeys((0 if layered else m, j) for m, own in enumerate(positions) for j in own)),
        starts=starts,
        cells=end,
        sparse=sparse,
        width=1 if layered else len(positions),
        layered=layered,
    )
    cells = np.zeros((len(positions), end))
    cells[found["model"], found["cell"]] = found["value"]
    return [
        ResidualSums(row[0], row[1:][own], {code: row[start : start + sizes[code]] for code, start in starts.items()})
        for row, own in zip(cells, positions)
    ]
