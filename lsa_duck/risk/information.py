"""The information matrix of one model, exactly or as the events alone suggest it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lsa_duck.engine.arrangement import side_by_side
from lsa_duck.engine.base import Relation
from lsa_duck.risk.chain import make_chain
from lsa_duck.risk.cross_product import Products, symmetric
from lsa_duck.risk.likelihood import sum_residuals
from lsa_duck.risk.matrix import Matrix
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
        carried = [*codes, *(f"x{j}" for j in range(count))]
        rows = engine.store("risk/weighted", expected=chain.expected(engine), carried=carried)
        census = engine.fetch_row("risk/census", rows=rows, folds=None, exits="is_exit")
        sizes = {block.code: block.size for block in matrix.blocks}
        sparse = [block.code for block in matrix.blocks if block.sparse]
        alone = side_by_side(engine, rows, [predictor], table.folds)
        (sums,) = sum_residuals(engine, alone, rows, chain.hazard, sizes, [list(range(count))], sparse)
        (information,) = Products(engine, rows, census["n_rows"]).of_matrix(matrix)
        information -= _means_product(table, matrix, rows, chain.hazard)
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
        products = table.engine.each(lambda one: _event_products(table.only(one.folds), one, events, 1)[0], matrices)
    return [sums[:-1, :-1] - np.outer(sums[-1, :-1], sums[-1, :-1]) / sums[-1, -1] for sums in products]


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
    many, tied = times["n_times"] + times["tied"] > engine.shape.longest_list, times["tied"] > 0
    dictionaries = {block.code: dict(enumerate(block.dictionary.T)) for block in matrix.blocks}
    tables = engine.upload_by_code(dictionaries)
    columns: list[tuple[str | None, str]] = [  # each one's block, and its value
        (code, engine.macros.at_code(code, i, values))
        for code in dictionaries
        for i, values in dictionaries[code].items()
    ]
    columns += [(None, f"x{j}") for j in range(len(matrix.numerics))]
    size = width if many else engine.shape.sums_by_time
    pieces = [
        engine.select(
            "risk/sums_by_time",
            rows=rows,
            columns={j: value for j, (_, value) in enumerate(columns[start : start + size], start)},
            tables={code: tables[code] for code, _ in columns[start : start + size] if code},
            tied=tied,
            # With many slots, a hash table of the keys that occur is smaller than an array of all that could.
            key_type="double" if many else "integer",
        )
        for start in range(0, width, size)
    ]
    means = engine.select("risk/risk_set_means", pieces=pieces, hazard=hazard, columns=range(width), tied=tied)
    if many:
        (in_order,) = Products(engine, engine.store(means), times["n_times"]).of_numerics(width, weighted=False)
    else:
        lists = engine.select("risk/mean_lists", shared=True, rows=means, columns=range(width))
        (in_order,) = symmetric([engine.fetch("risk/mean_products", lists=lists, width=width)], width)
    positions = np.concatenate([*(block.positions for block in matrix.blocks), matrix.positions])
    product = np.empty((width, width))
    product[np.ix_(positions, positions)] = in_order
    return product
