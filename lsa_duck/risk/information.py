"""The information matrix of one model, exactly or as the events alone suggest it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lsa_duck.engine.base import Relation
from lsa_duck.risk.chain import make_chain
from lsa_duck.risk.cross_product import Products, symmetric
from lsa_duck.risk.likelihood import sum_residuals
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.table import RiskTable

MANY_TIMES = 20_000  # from here on, a column of risk-set means is too long to be one value
PIECE = 50  # columns that one scan sums by time; a power of two would make their sums collide in the cache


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
        chain = make_chain(table.only(matrix.folds), [matrix.predictor(beta, None)], codes, matrix.numerics)
        hazard = engine.store(chain.hazard)
        expected = chain.expected(engine, hazard)
        rows = engine.store("risk/weighted", expected=expected, codes=codes, numerics=count)
        census = engine.fetch_row("risk/census", rows=rows, folds=None, exits="is_exit")
        sizes = {block.code: block.size for block in matrix.blocks}
        sparse = [block.code for block in matrix.blocks if block.sparse]
        (sums,) = sum_residuals(table, rows, hazard, sizes, [list(range(count))], sparse)
        (information,) = Products(engine, rows, census["n_rows"]).of_matrix(matrix)
        information -= _means_product(table, matrix, rows, hazard)
    return Exact(sums.loglik, sums.score(matrix), information, census["n_rows"], census["digest"])


def event_informations(table: RiskTable, matrices: list[Matrix], events: int) -> list[np.ndarray]:
    """The centred cross-product of each sample's own events, of which there are about `events`.

    At the optimum the events are a draw from the risk-weighted patients, so this estimates the information
    there before any coefficient is known.
    """
    if len(matrices) >= len(table.folds) and all(matrix.has_columns_of(matrices[0]) for matrix in matrices):
        # Each fold is then summed once, and a sample adds up its own.
        parts = _event_products(table, matrices[0], events, max(table.folds))
        products = [parts[np.array(sorted(matrix.folds or table.folds)) - 1].sum(axis=0) for matrix in matrices]
    else:
        products = table.engine.each(lambda own: _event_products(table.only(own.folds), own, events, 1)[0], matrices)
    return [own[:-1, :-1] - np.outer(own[-1, :-1], own[-1, :-1]) / own[-1, -1] for own in products]


def _event_products(table: RiskTable, matrix: Matrix, events: int, folds: int) -> np.ndarray:
    """By fold, or for all as one. A last column of ones gives the sums to centre by."""
    engine, codes, numerics = table.engine, [block.code for block in matrix.blocks], [*matrix.numerics, "1e0"]
    with_ones = replace(matrix, positions=np.append(matrix.positions, matrix.width), means=np.append(matrix.means, 1.0))
    with engine.scope():
        rows = engine.store("risk/events", rows=table.rows, weight=table.weight, codes=codes, numerics=numerics)
        return Products(engine, rows, events, folds).of_matrix(with_ones)


def _means_product(table: RiskTable, matrix: Matrix, rows: Relation, hazard: Relation) -> np.ndarray:
    engine, width = table.engine, matrix.width
    times = engine.fetch_row("risk/event_times", hazard=hazard)
    many = times["n_times"] + times["tied"] > MANY_TIMES
    dictionaries = {block.code: dict(enumerate(block.dictionary.T)) for block in matrix.blocks}
    columns: list[tuple[str | None, int]] = [(code, i) for code, own in dictionaries.items() for i in own]
    columns += [(None, j) for j in range(len(matrix.numerics))]
    means = engine.select(
        "risk/risk_set_means",
        rows=rows,
        hazard=hazard,
        pieces=[columns] if many else [columns[start : start + PIECE] for start in range(0, width, PIECE)],
        dictionaries=dictionaries,
        tables=engine.upload_by_code(dictionaries),
        tied=times["tied"] > 0,
        many=many,
    )
    if many:
        (found,) = Products(engine, engine.store(means), times["n_times"]).of_numerics(width, weighted=False)
    else:
        lists = engine.select("risk/mean_lists", shared=True, rows=means, width=width)
        (found,) = symmetric([engine.fetch("risk/mean_products", lists=lists, width=width)], width)
    positions = np.concatenate([*(block.positions for block in matrix.blocks), matrix.positions])
    product = np.empty((width, width))
    product[np.ix_(positions, positions)] = found
    return product
