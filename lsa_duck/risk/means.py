"""The cross-product of means, those of the risk sets or of the strata. The means themselves stay in the engine."""

import numpy as np

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.risk.chain import time_key
from lsa_duck.risk.cross_product import Products
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.table import RiskTable


def risk_set_product(
    table: RiskTable, matrix: Matrix, rows: Relation, hazard: Relation, suffix: str, times: int, tied_times: int
) -> np.ndarray:
    """The risk-set means' part of one model's information, from sql/risk/own.sql and hazard.sql."""
    engine, columns, count, tied = table.engine, range(matrix.width), times + tied_times, tied_times > 0
    key = time_key(engine, "tied") if tied else "slot"
    means = engine.select(
        "risk/risk_set_means",
        pieces=sums_by_key(engine, matrix, rows, key, count, weight="r", with_stratum=table.stratified),
        hazard=hazard,
        m=suffix,
        columns=columns,
        sums={f"s{j}": f"e{j}" for j in columns},
        strata=table.strata * table.stratified,
        tied=tied,
    )
    return product_of_means(engine, matrix, means, count)


def sums_by_key(
    engine: Engine, matrix: Matrix, rows: Relation, key: str, count: int, *, weight: str, with_stratum: bool = False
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
            key=key,
            weight=weight,
            with_stratum=with_stratum and not start,
            # With many slots, a hash table of the keys that occur is smaller than an array of all that could.
            key_type="double" if many else "integer",
        )
        for start in range(0, matrix.width, size)
    ]


def product_of_means(engine: Engine, matrix: Matrix, means: Relation, count: int) -> np.ndarray:
    """The cross-product of about `count` rows, whose columns are in the order of `sums_by_key`."""
    positions = np.concatenate([*(block.positions for block in matrix.blocks), matrix.positions])
    product = np.empty((matrix.width, matrix.width))
    product[np.ix_(positions, positions)] = Products(engine, means, count).of_columns(matrix.width)
    return product
