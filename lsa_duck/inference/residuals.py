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
    values: dict[str, Any]  # for a template: the SQL of the matrix's `columns`, and the `tables` that they read

    @classmethod
    def of(
        cls,
        table: RiskTable,
        matrix: Matrix,
        beta: np.ndarray,
        *,
        labels: tuple[str, ...] = (),
        times: Relation | None = None,
    ) -> "Residuals":
        """`labels` are further columns of the table that the rows keep.

        With `times`, the two relations are those of timed_rows.sql and timed_hazard.sql.
        """
        engine, codes = table.engine, [block.code for block in matrix.blocks]
        numerics = [f"x{j}" for j in range(len(matrix.numerics))]
        chain = make_chain(table, [matrix.predictor(beta, None)], [*codes, *labels], matrix.numerics)
        hazard, kept = chain.hazard, [*table.within, *labels, *codes, *numerics]
        if times:
            hazard = engine.select(
                "inference/timed_hazard", hazard=hazard, rows=table.rows, times=times, **_strata(table)
            )
        hazard = engine.store(hazard)
        rows = engine.select("inference/residuals", expected=chain._replace(hazard=hazard).expected(engine), kept=kept)
        if times:
            rows = engine.select("inference/timed_rows", rows=rows, hazard=hazard, kept=kept)
        columns = dict(zip(matrix.positions.tolist(), numerics))
        for code, dictionary, positions, *_ in matrix.blocks:
            columns |= {j: engine.macros.at_code(code, i, dictionary[:, i]) for i, j in enumerate(positions.tolist())}
        tables = engine.upload_by_code({block.code: dict(enumerate(block.dictionary.T)) for block in matrix.blocks})
        values = {"columns": dict(sorted(columns.items())), "tables": tables}
        return cls(table, matrix, engine.store(rows), hazard, values)

    def select(self, template: str, /, **context: Any) -> Relation:
        """A relation of sql/inference/, which may use the matrix's columns and the table's strata."""
        return self.table.engine.select(f"inference/{template}", **_strata(self.table), **self.values, **context)

    def risk_set_sums(self) -> Relation:
        later = {f"s{j}": f"e{j}" for j in range(self.matrix.width)}
        return self.select("risk_set_sums", rows=self.rows, hazard=self.hazard, later=later)

    def products(self, rows: Relation) -> Products:
        """Over some of the rows, with a column u."""
        return Products(self.table.engine, rows, self.table.size)

    def plain_product(self, rows: Relation, count: int) -> np.ndarray:
        """The cross-product of about `count` rows of x0, x1, ..."""
        return Products(self.table.engine, rows, count).of_columns(self.matrix.width)


def _strata(table: RiskTable) -> dict[str, Any]:
    return {"within": table.within, "strata": table.strata * table.stratified}
