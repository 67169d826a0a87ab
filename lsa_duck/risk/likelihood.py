"""The log partial likelihood and its score, for several models in one scan."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Sample
from lsa_duck.engine.arrangement import Arrangement
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.risk.cells import by_code
from lsa_duck.risk.chain import make_chain, scans, to_rows
from lsa_duck.risk.entries import fetch_with_entries
from lsa_duck.risk.matrix import Matrix, Predictor, starts_of
from lsa_duck.risk.table import RiskTable


class ResidualSums(NamedTuple):
    loglik: float
    by_numeric: np.ndarray
    by_code: dict[str, np.ndarray]
    by_entry: np.ndarray  # see sql/codes/score.sql

    def score(self, matrix: Matrix) -> np.ndarray:
        score = np.zeros(matrix.width)
        score[matrix.positions] = self.by_numeric
        for block in matrix.blocks:
            score[block.positions] = self.by_code[block.code] @ block.dictionary
        if matrix.codes:
            score[matrix.codes.positions] = self.by_entry[0, matrix.codes.places]
        return score


def logliks(table: RiskTable, models: list[Predictor]) -> np.ndarray:
    engine, values = table.engine, np.zeros(len(models))

    def scan(batch: slice) -> None:
        with engine.scope():
            chain = make_chain(table, models[batch], [], [], events_only=True)
            by_model = engine.fetch(to_rows(engine, "risk/loglik", chain.arrangement, rows=chain.denominators))
        values[batch][by_model["model"]] = by_model["loglik"]

    engine.each(scan, scans(engine, len(models), rows=table.size))
    return values


def saturated_loglik(table: RiskTable, folds: Sample) -> float:
    """The log likelihood that a deviance is measured from."""
    risk_sets = table.engine.select("risk/saturated", rows=table.rows, folds=folds, weight=table.weight)
    rows = table.engine.select("risk/denominators", risk_sets=risk_sets, efron=table.ties == "efron", suffixes=[""])
    return table.engine.fetch_row("risk/loglik", rows=rows, keys=[], numbers=[0], suffixes=[""])["loglik"]


def scores(table: RiskTable, points: list[tuple[Matrix, np.ndarray]]) -> list[tuple[float, np.ndarray]]:
    """The log likelihood and score of each matrix's own sample, at these coefficients."""
    table, points = table.by_rows(), [(matrix.by_rows(), beta) for matrix, beta in points]
    return [(summed.loglik, summed.score(matrix)) for summed, (matrix, _) in zip(sums_at(table, points), points)]


def sums_at(table: RiskTable, points: list[tuple[Matrix, np.ndarray]]) -> list[ResidualSums]:
    sizes, sparse = blocks_of([matrix for matrix, _ in points])
    models = [matrix.predictor(beta, matrix.folds) for matrix, beta in points]
    return residual_sums(table, models, sizes, [matrix.numerics for matrix, _ in points], sparse)


def blocks_of(matrices: list[Matrix]) -> tuple[dict[str, int], set[str]]:
    """The size of each code that any of them reads, and the codes that are sparse in all."""
    blocks = [block for matrix in matrices for block in matrix.blocks]
    sizes = {block.code: block.size for block in blocks}
    return sizes, set(sizes) - {block.code for block in blocks if not block.sparse}


def numbered(numerics: list[list[str]]) -> tuple[list[str], list[list[int]]]:
    """The distinct expressions of several models, and the positions of each model's among them."""
    numbers = {sql: j for j, sql in enumerate(dict.fromkeys(sql for listed in numerics for sql in listed))}
    return list(numbers), [[numbers[sql] for sql in listed] for listed in numerics]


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
        wanted, positions = numbered(numerics[batch])
        with engine.scope():
            carried = [*sizes, *["person"] * bool(table.entries)]
            chain = make_chain(table, models[batch], carried, wanted, read_again=True)
            shared = engine.shape.shares_patient_rows and len(carried) + bool(wanted) > 1
            expected = chain.expected(engine, shared=shared)
            return sum_residuals(engine, chain.arrangement, expected, chain.hazard, sizes, positions, sparse, table)

    few = engine.shape.few_rows < table.size < engine.shape.rows_per_core and not table.entries
    least = engine.shape.lanes if few and not engine.in_lane else 1
    batches = scans(engine, len(models), least=least, rows=np.inf if table.entries else table.size)
    return [sums for scanned in engine.each(scan, batches) for sums in scanned]


def sum_residuals(
    engine: Engine,
    arrangement: Arrangement,
    expected: Relation,
    hazard: Relation,
    sizes: dict[str, int],
    positions: list[list[int]],
    sparse: Collection[str],
    table: RiskTable | None = None,
) -> list[ResidualSums]:
    """`positions` lists each model's numeric columns. See sql/risk/score.sql, and codes/score.sql for a `table`."""
    parts = []
    starts, end = starts_of(sizes, first=2 + max((j for listed in positions for j in listed), default=0))
    if any(positions):
        parts.append(_by_numeric(engine, arrangement, expected, positions))
    if starts:
        keys = [(key, end) for key in arrangement.keys]
        groupings = [by_code(engine, code, code in sparse, 1, start, keys) for code, start in starts.items()]
        models = range(len(arrangement.predictors))
        parts.append(engine.select("risk/score_by_code", expected=expected, groupings=groupings, models=models))
    score = engine.select("risk/score", logliks=to_rows(engine, "risk/loglik", arrangement, rows=hazard), parts=parts)
    if table and table.entries:
        sums, by_entry = fetch_with_entries(table, arrangement, expected, score, len(positions))
    else:
        sums, by_entry = engine.fetch(score), np.empty((len(positions), 0))
    cells = np.bincount(sums["model"] * end + sums["cell"], sums["value"], len(positions) * end).reshape(-1, end)
    return [
        ResidualSums(
            row[0],
            row[1:][listed],
            {code: row[first : first + sizes[code]] for code, first in starts.items()},
            entries,
        )
        for row, listed, entries in zip(cells, positions, by_entry)
    ]


def _by_numeric(engine: Engine, arrangement: Arrangement, expected: Relation, positions: list[list[int]]) -> Relation:
    pairs = list(dict.fromkeys((arrangement.place(m), j) for m, listed in enumerate(positions) for j in listed))
    # Only grouped sums take shared rows as they come. For any other, the engine would keep them all.
    keys, numbers = [*arrangement.keys, *["fold"] * expected.shared], arrangement.numbers
    if len(numbers) > 1 and len(pairs) > 2 * engine.shape.tile**2 and positions.count(positions[0]) == len(positions):
        expected = engine.select("risk/in_turn", expected=expected, numerics=positions[0], count=len(positions))
        pairs, keys, numbers = [(0, j) for j in dict.fromkeys(positions[0])], ["model"], ["model"]
    return engine.select(
        "risk/score_by_numeric",
        expected=expected,
        pairs=pairs,
        keys=keys,
        numbers=[numbers[m] for m, _ in pairs],
        cells=[1 + j for _, j in pairs],
    )
