"""The information matrix as the events alone suggest it."""

from dataclasses import replace

import numpy as np

from lsa_duck.engine.base import Relation
from lsa_duck.engine.templates import ONE
from lsa_duck.risk.cross_product import Products
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.means import product_of_means, sums_by_key
from lsa_duck.risk.table import RiskTable
from lsa_duck.solvers.curvature import Guess


def event_informations(table: RiskTable, matrices: list[Matrix], events: int) -> list[Guess]:
    """The cross-product of each sample's own events, centred within strata. There are about `events`.

    At the optimum the events are a draw from the risk-weighted patients, so this estimates the information
    there before any coefficient is known.
    """
    if len(matrices) >= len(table.folds) and all(matrix.has_columns_of(matrices[0]) for matrix in matrices):
        # Each fold is then summed once, and a sample adds up its own.
        parts = _event_products(table, matrices[0], events, max(table.folds))
        products = [parts[np.array(sorted(matrix.folds or table.folds)) - 1].sum(axis=0) for matrix in matrices]
    else:
        products = table.engine.each(lambda one: _event_products(table.only(one.folds), one, events, 1)[0], matrices)
    if table.stratified:
        centred = table.engine.each(lambda one: _within_strata(table, *one), zip(matrices, products))
    else:
        centred = [sums[:-1, :-1] - np.outer(sums[-1, :-1], sums[-1, :-1]) / sums[-1, -1] for sums in products]
    return [
        Guess(square, _rates(matrix, sums), sums[-1, -1]) for square, matrix, sums in zip(centred, matrices, products)
    ]


def _rates(matrix: Matrix, sums: np.ndarray) -> np.ndarray:
    """A flag is its own square."""
    is_flag = (matrix.spans == 1) & np.isclose(np.diag(sums)[:-1], sums[-1, :-1], rtol=1e-9, atol=0)
    return np.where(is_flag, sums[-1, :-1] / sums[-1, -1], np.nan)


def with_ones(matrix: Matrix) -> Matrix:
    """A last column of ones gives the sums to centre by."""
    positions, means = np.append(matrix.positions, matrix.width), np.append(matrix.means, 1.0)
    return replace(matrix, numerics=[*matrix.numerics, ONE], positions=positions, means=means)


def _events(table: RiskTable, matrix: Matrix) -> Relation:
    carried = [*table.within, *(block.code for block in matrix.blocks)]
    return table.engine.select(
        "risk/events", rows=table.rows, weight=table.weight, carried=carried, numerics=matrix.numerics
    )


def _event_products(table: RiskTable, matrix: Matrix, events: int, folds: int) -> np.ndarray:
    """By fold, or for all as one."""
    engine, ones = table.engine, with_ones(matrix)
    with engine.scope():
        return Products(engine, engine.store(_events(table, ones)), events, folds).of_matrix(ones)


def _within_strata(table: RiskTable, matrix: Matrix, sums: np.ndarray) -> np.ndarray:
    """The events' cross-product about their strata's means, scaled up for the event that each mean uses up."""
    engine, ones, events = table.engine, with_ones(matrix), table.only(matrix.folds).events_by_stratum()
    total, strata = np.nansum(events), int(np.count_nonzero(events > 0))
    if total < strata + matrix.width:
        return np.zeros((matrix.width, matrix.width))
    with engine.scope():
        rows = _events(table.only(matrix.folds), ones)
        pieces = sums_by_key(engine, ones, rows, "stratum", strata, weight="u")
        means = engine.select("risk/stratum_means", pieces=pieces, columns=range(ones.width))
        centred = sums - product_of_means(engine, ones, means, strata)
    centred[np.diag(centred) < 1e-9 * np.diag(sums)] = 0  # Only rounding is left of a column that no stratum varies.
    return centred[:-1, :-1] * total / (total - strata)
