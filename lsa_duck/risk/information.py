"""Exact information matrices. Several models share their scans, and one copy of their columns."""

from typing import NamedTuple

import numpy as np

from lsa_duck.engine.arrangement import side_by_side
from lsa_duck.risk.chain import make_chain, scans
from lsa_duck.risk.cross_product import Products
from lsa_duck.risk.likelihood import blocks_of, numbered, sum_residuals
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.means import risk_set_product
from lsa_duck.risk.pairs import pair_products
from lsa_duck.risk.table import RiskTable

LARGE_COPY = 50_000_000  # numeric values, of which only one copy is made at a time
BYTES_PER_MODEL = 25  # in a row of sql/risk/weighted.sql


class Exact(NamedTuple):
    loglik: float
    score: np.ndarray
    information: np.ndarray
    rows: int  # the cohort rows that were summed
    digest: int  # of their ids


def exact(table: RiskTable, matrix: Matrix, beta: np.ndarray) -> Exact:
    """information = X' diag(u) X − the cross-product of the risk-set means; see docs/architecture.md."""
    return _together(table, [(matrix, beta)])[0]


def exacts(table: RiskTable, points: list[tuple[Matrix, np.ndarray]]) -> list[Exact]:
    """The same for each matrix's own sample, as many together as there is memory to spare for."""
    engine, numerics = table.engine, [matrix.numerics for matrix, _ in points]
    widest = max(map(len, numerics))
    extra = table.size * (BYTES_PER_MODEL * len(points) + 8 * (len(numbered(numerics)[0]) - widest))
    spare = 0 if engine.shape.in_layers else engine.shape.spare_bytes // 2
    each = engine.each if table.size * widest < LARGE_COPY else map
    runs = scans(engine, len(points), least=extra // (spare + 1) + 1 if spare else len(points))
    return [one for run in each(lambda run: _together(table, points[run]), runs) for one in run]


def _together(table: RiskTable, points: list[tuple[Matrix, np.ndarray]]) -> list[Exact]:
    engine, matrices, models = table.engine, [matrix for matrix, _ in points], range(len(points))
    table = table.only(frozenset().union(*(matrix.folds or table.folds for matrix in matrices)))
    (sizes, sparse), (numerics, positions) = blocks_of(matrices), numbered([matrix.numerics for matrix in matrices])
    with engine.scope():
        predictors = [matrix.predictor(beta, matrix.folds) for matrix, beta in points]
        chain = make_chain(table, predictors, list(sizes), numerics)
        chain = chain._replace(hazard=(hazard := engine.store(chain.hazard)))
        kept = [*table.within, *sizes]
        rows = engine.store(
            "risk/weighted", expected=chain.expected(engine), kept=kept, numerics=range(len(numerics)), models=models
        )
        alone = side_by_side(engine, rows, predictors, table.folds)
        counts, sums = engine.both(
            lambda: engine.fetch("risk/summed", rows=rows, hazard=hazard, models=models),
            lambda: sum_residuals(engine, alone, rows, hazard, sizes, positions, sparse),
        )

        def finish(m: int) -> Exact:
            matrix, count = matrices[m], {name: int(column[counts["model"] == m][0]) for name, column in counts.items()}
            own = engine.select("risk/own", rows=rows, kept=kept, m=m, numerics=positions[m], sample=alone.samples[m])
            with engine.scope():
                (information,) = Products(engine, own, count["n_rows"]).within_blocks(matrix)
                information -= risk_set_product(table, matrix, own, hazard, m, count["n_times"], count["tied"])
            return Exact(sums[m].loglik, sums[m].score(matrix), information, count["n_rows"], count["digest"])

        pairs, parts = engine.both(
            lambda: pair_products(engine, rows, table.size, [f"u_{m}" for m in models], matrices),
            lambda: engine.each(finish, models),
        )
    return [part._replace(information=part.information + between) for part, between in zip(parts, pairs)]
