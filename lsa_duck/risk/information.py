"""Exact information matrices. Several models share their scans, and one copy of their columns."""

from functools import partial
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
    runs = [points[run] for run in scans(engine, len(points), least=1 + extra // spare if spare else len(points))]
    together = partial(_together, table)
    answers = engine.each(together, runs) if table.size * widest < LARGE_COPY else map(together, runs)
    return [one for answer in answers for one in answer]


def _together(table: RiskTable, points: list[tuple[Matrix, np.ndarray]]) -> list[Exact]:
    engine, matrices, models = table.engine, [matrix for matrix, _ in points], range(len(points))
    table = table.only(frozenset().union(*(matrix.folds or table.folds for matrix in matrices)))
    (sizes, sparse), (numerics, positions) = blocks_of(matrices), numbered([matrix.numerics for matrix in matrices])
    with engine.scope():
        predictors = [matrix.predictor(beta, matrix.folds) for matrix, beta in points]
        chain = make_chain(table, predictors, list(sizes), numerics, beside=True)
        chain = chain._replace(hazard=(hazard := engine.store(chain.hazard)))
        kept = [*table.within, *sizes]
        rows = engine.store(
            "risk/weighted", expected=chain.expected(engine), kept=kept, numerics=range(len(numerics)), models=models
        )
        alone = side_by_side(engine, rows, predictors, table.folds)
        counts, sums = engine.both(
            lambda: engine.fetch_row("risk/summed", rows=rows, hazard=hazard, models=models, suffixes=alone.suffixes),
            lambda: sum_residuals(engine, alone, rows, hazard, sizes, positions, sparse),
        )

        def finish(m: int) -> Exact:
            count, digest, times, tied = (counts[f"{name}_{m}"] for name in ("n_rows", "digest", "n_times", "tied"))
            own = engine.select("risk/own", rows=rows, kept=kept, m=m, numerics=positions[m], sample=alone.samples[m])
            with engine.scope():
                (information,) = Products(engine, own, count).within_blocks(matrices[m])
                information -= risk_set_product(table, matrices[m], own, hazard, alone.suffixes[m], times, tied)
            return Exact(sums[m].loglik, sums[m].score(matrices[m]), information, count, digest)

        pairs, parts = engine.both(
            lambda: pair_products(engine, rows, table.size, [f"u_{m}" for m in models], matrices),
            lambda: engine.each(finish, models),
        )
    return [part._replace(information=part.information + between) for part, between in zip(parts, pairs)]
