"""One model's rows with their residuals, and the sums over its risk sets, from which its other residuals follow."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lsa_duck.engine.base import Relation
from lsa_duck.risk.chain import make_chain
from lsa_duck.risk.cross_product import Products
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.table import RiskTable


@dataclass(frozen=True)
class Residuals:
    """Both relations are stored until the enclosing scope ends."""

    table: RiskTable
    matrix: Matrix
    rows: Relation  # see sql/inference/residuals.sql
    hazard: Relation  # see sql/risk/hazard.sql
    carried: list[str]  # the matrix's codes and numeric columns
    values: dict[str, Any]  # for a template: the SQL of the matrix's `columns`, and the `tables` that they read

    @classmethod
    def of(cls, table: RiskTable, matrix: Matrix, beta: np.ndarray, *, labels: tuple[str, ...] = ()) -> "Residuals":
        """`labels` are further columns of the table that the rows keep."""
        engine, codes = table.engine, [block.code for block in matrix.blocks]
        numerics = [f"x{j}" for j in range(len(matrix.numerics))]
        chain = make_chain(table, [matrix.predictor(beta, None)], [*codes, *labels], matrix.numerics)
        chain = chain._replace(hazard=engine.store(chain.hazard))
        kept = [*table.within, *labels, *codes, *numerics]
        rows = engine.store("inference/residuals", expected=chain.expected(engine), kept=kept)
        columns = dict(zip(matrix.positions.tolist(), numerics))
        for code, dictionary, positions, _ in matrix.blocks:
            columns |= {j: engine.macros.at_code(code, i, dictionary[:, i]) for i, j in enumerate(positions.tolist())}
        tables = engine.upload_by_code({block.code: dict(enumerate(block.dictionary.T)) for block in matrix.blocks})
        values = {"columns": dict(sorted(columns.items())), "tables": tables}
        return cls(table, matrix, rows, chain.hazard, [*codes, *numerics], values)

    def select(self, template: str, /, **context: Any) -> Relation:
        """A relation of sql/inference/, which may use the matrix's columns and the table's strata."""
        strata: dict[str, Any] = {"within": self.table.within, "strata": self.table.strata * self.table.stratified}
        return self.table.engine.select(f"inference/{template}", **strata, **self.values, **context)

    def risk_set_sums(self) -> Relation:
        later = {f"s{j}": f"e{j}" for j in range(self.matrix.width)}
        return self.select("risk_set_sums", rows=self.rows, hazard=self.hazard, later=later)

    def packed_product(self, rows: Relation) -> np.ndarray:
        """X' diag(u) X, over rows that have u and the `carried` columns."""
        return Products(self.table.engine, rows, self.table.size).of_matrix(self.matrix)[0]

    def plain_product(self, rows: Relation, count: int) -> np.ndarray:
        """The cross-product of about `count` rows of x0, x1, ..."""
        return Products(self.table.engine, rows, count).of_columns(self.matrix.width)
