"""The exact information matrix of one model."""

from typing import NamedTuple

import numpy as np

from lsa_duck.engine.arrangement import side_by_side
from lsa_duck.risk.chain import make_chain
from lsa_duck.risk.cross_product import Products
from lsa_duck.risk.likelihood import sum_residuals
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.means import risk_set_product
from lsa_duck.risk.table import RiskTable


class Exact(NamedTuple):
    loglik: float
    score: np.ndarray
    information: np.ndarray
    rows: int  # the cohort rows that were summed
    digest: int  # of their ids


def exact(table: RiskTable, matrix: Matrix, beta: np.ndarray) -> Exact:
    """information = X' diag(u) X − the cross-product of the risk-set means; see docs/architecture.md."""
    engine, codes, count = table.engine, [block.code for block in matrix.blocks], len(matrix.numerics)
    with engine.scope():
        predictor = matrix.predictor(beta, None)
        chain = make_chain(table.only(matrix.folds), [predictor], codes, matrix.numerics)
        chain = chain._replace(hazard=engine.store(chain.hazard))
        carried = [*table.within, *codes, *(f"x{j}" for j in range(count))]
        rows = engine.store("risk/weighted", expected=chain.expected(engine), carried=carried)
        census = engine.fetch_row("risk/census", rows=rows, folds=None, exits="is_exit")
        sizes = {block.code: block.size for block in matrix.blocks}
        sparse = [block.code for block in matrix.blocks if block.sparse]
        alone = side_by_side(engine, rows, [predictor], table.folds)
        (sums,) = sum_residuals(engine, alone, rows, chain.hazard, sizes, [list(range(count))], sparse)
        (information,) = Products(engine, rows, census["n_rows"]).of_matrix(matrix)
        information -= risk_set_product(table, matrix, rows, chain.hazard)
    return Exact(sums.loglik, sums.score(matrix), information, census["n_rows"], census["digest"])
