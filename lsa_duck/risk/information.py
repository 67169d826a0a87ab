"""The information matrix of one model, exactly or as the events alone suggest it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lsa_duck.engine.base import Relation
from lsa_duck.risk.cross_product import cross_product, numeric_products
from lsa_duck.risk.likelihood import sum_residuals
from lsa_duck.risk.matrix import Matrix, Predictor
from lsa_duck.risk.table import RiskTable

MANY_TIMES = 20_000  # from here on, halving the arithmetic is worth a longer statement


class Exact(NamedTuple):
    loglik: float
    score: np.ndarray
    information: np.ndarray
    rows: int  # the cohort rows that were summed
    digest: int  # of their ids


def exact(table: RiskTable, matrix: Matrix, beta: np.ndarray) -> Exact:
    """information = X' diag(u) X − the cross-product of the risk-set means; see docs/method.md."""
    engine, codes, count = table.engine, [block.code for block in matrix.blocks], len(matrix.numerics)
    models = [matrix.predictor(beta, None)]
    with engine.scope():
        chain = table.only(matrix.folds).chain(models, codes, matrix.numerics)
        hazard = engine.store(chain.hazard)
        expected = engine.select("risk/expected", scored=chain.scored, hazard=hazard, models=models)
        positions = [chain.numerics[expression] for expression in matrix.numerics]
        rows = engine.store("risk/weighted", expected=expected, codes=codes, numerics=positions)
        census = engine.fetch_row("risk/census", rows=rows, folds=None, exits="is_exit")
        sizes = {block.code: block.size for block in matrix.blocks}
        (sums,) = sum_residuals(table, rows, hazard, sizes, [list(range(count))])
        information = cross_product(engine, rows, census["n_rows"], matrix) - _means_product(
            table, matrix, rows, hazard
        )
    return Exact(sums.loglik, sums.score(matrix), information, census["n_rows"], census["digest"])


def event_information(table: RiskTable, matrix: Matrix, events: int) -> np.ndarray:
    """The centred cross-product of the sample's events.

    At the optimum the events are a draw from the risk-weighted patients, so this estimates the information
    there before any coefficient is known.
    """
    engine, codes = table.engine, [block.code for block in matrix.blocks]
    with engine.scope():
        scored, numbered = table.only(matrix.folds).scored(
            [Predictor(None, bounded=True)], codes, [*matrix.numerics, "1e0"]
        )
        positions = [numbered[expression] for expression in [*matrix.numerics, "1e0"]]
        rows = engine.store("risk/events", scored=scored, codes=codes, numerics=positions)
        # With a column of ones, the last row of the cross-product holds the sums to centre by.
        with_ones = replace(
            matrix, positions=np.append(matrix.positions, matrix.width), means=np.append(matrix.means, 1.0)
        )
        product = cross_product(engine, rows, events, with_ones)
    return product[:-1, :-1] - np.outer(product[-1, :-1], product[-1, :-1]) / product[-1, -1]


def _means_product(table: RiskTable, matrix: Matrix, rows: Relation, hazard: Relation) -> np.ndarray:
    engine, width = table.engine, matrix.width
    times = engine.fetch_row("risk/event_times", hazard=hazard)
    dictionaries = [{f"{b.code}_{i}": column for i, column in enumerate(b.dictionary.T)} for b in matrix.blocks]
    means = engine.select(
        "risk/risk_set_means",
        rows=rows,
        hazard=hazard,
        blocks=matrix.blocks,
        tables=engine.upload_coefficients(dictionaries, {}),
        numerics=len(matrix.numerics),
        tied=times["tied"] > 0,
    )
    if times["n_times"] + times["tied"] > MANY_TIMES:
        found = numeric_products(engine, engine.store(means), width, weighted=False)
    else:
        by_column = engine.fetch("risk/mean_products", rows=means, width=width)
        order = np.argsort(by_column.pop("i"))
        found = np.column_stack(list(by_column.values()))[order]
    positions = np.concatenate([*(block.positions for block in matrix.blocks), matrix.positions])
    product = np.empty((width, width))
    product[np.ix_(positions, positions)] = (found + found.T) / 2
    return product
