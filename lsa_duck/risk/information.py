"""The information matrix of one model, exactly or as the events alone suggest it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lsa_duck.engine.arrangement import side_by_side
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.engine.templates import ONE
from lsa_duck.risk.chain import make_chain, time_key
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
        carried = [*table.within, *codes, *(f"x{j}" for j in range(count))]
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
    if table.stratified:
        return table.engine.each(lambda one: _within_strata(table, *one), zip(matrices, products))
    return [sums[:-1, :-1] - np.outer(sums[-1, :-1], sums[-1, :-1]) / sums[-1, -1] for sums in products]


def _with_ones(matrix: Matrix) -> Matrix:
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
    engine, with_ones = table.engine, _with_ones(matrix)
    with engine.scope():
        return Products(engine, engine.store(_events(table, with_ones)), events, folds).of_matrix(with_ones)


def _within_strata(table: RiskTable, matrix: Matrix, sums: np.ndarray) -> np.ndarray:
    """The events' cross-product about their strata's means, scaled up for the event that each mean uses up."""
    engine, with_ones, events = table.engine, _with_ones(matrix), table.only(matrix.folds).events_by_stratum()
    total, strata = np.nansum(events), int(np.count_nonzero(events > 0))
    if total < strata + matrix.width:
        return np.zeros((matrix.width, matrix.width))
    with engine.scope():
        rows = engine.select("risk/stratum_events", events=_events(table, with_ones), folds=matrix.folds)
        pieces = _sums_by_time(engine, with_ones, rows, strata, tied=False)
        means = engine.select("risk/stratum_means", pieces=pieces, columns=range(with_ones.width))
        return (sums - _product(engine, with_ones, means, strata))[:-1, :-1] * total / (total - strata)


def _means_product(table: RiskTable, matrix: Matrix, rows: Relation, hazard: Relation) -> np.ndarray:
    engine, columns = table.engine, range(matrix.width)
    times = engine.fetch_row("risk/event_times", hazard=hazard)
    count, tied = times["n_times"] + times["tied"], times["tied"] > 0
    pieces = _sums_by_time(engine, matrix, rows, count, tied=tied, stratified=table.stratified)
    means = engine.select(
        "risk/risk_set_means",
        pieces=pieces,
        hazard=hazard,
        columns=columns,
        tied=tied,
        strata=table.strata * table.stratified,
        sums={f"s{j}": f"e{j}" for j in columns},
    )
    return _product(engine, matrix, means, count)


def _sums_by_time(
    engine: Engine, matrix: Matrix, rows: Relation, count: int, *, tied: bool, stratified: bool = False
) -> list[Relation]:
    """The sums of the matrix's columns, the blocks' first, in a few pieces of about `count` rows."""
    dictionaries = {block.code: dict(enumerate(block.dictionary.T)) for block in matrix.blocks}
    tables = engine.upload_by_code(dictionaries)
    columns: list[tuple[str | None, str]] = [  # each one's block, and its value
        (code, engine.macros.at_code(code, i, values))
        for code in dictionaries
        for i, values in dictionaries[code].items()
    ]
    columns += [(None, f"x{j}") for j in range(len(matrix.numerics))]
    many = count > engine.shape.many_slots
    size = matrix.width if many else engine.shape.sums_by_time
    return [
        engine.select(
            "risk/sums_by_time",
            rows=rows,
            columns={j: value for j, (_, value) in enumerate(columns[start : start + size], start)},
            tables={code: tables[code] for code, _ in columns[start : start + size] if code},
            key=time_key(engine, "tied") if tied else "slot",
            with_stratum=stratified and not start,
            # With many slots, a hash table of the keys that occur is smaller than an array of all that could.
            key_type="double" if many else "integer",
        )
        for start in range(0, matrix.width, size)
    ]


def _product(engine: Engine, matrix: Matrix, means: Relation, count: int) -> np.ndarray:
    """The cross-product of about `count` rows, whose columns are in the order of `_sums_by_time`."""
    width = matrix.width
    if count > min(engine.shape.longest_list, engine.shape.listed_values / width):
        (in_order,) = Products(engine, engine.store(means), count).of_numerics(width, weighted=False)
    else:
        lists = engine.select("risk/mean_lists", shared=True, rows=means, columns=range(width))
        (in_order,) = symmetric([engine.fetch("risk/mean_products", lists=lists, width=width)], width)
    positions = np.concatenate([*(block.positions for block in matrix.blocks), matrix.positions])
    product = np.empty((width, width))
    product[np.ix_(positions, positions)] = in_order
    return product
