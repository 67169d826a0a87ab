"""Codes that stay rows: their part of a linear predictor, and of a score. Each is a join and a sum."""

from dataclasses import replace

import numpy as np

from lsa_duck.engine.arrangement import Arrangement, Predictor, Sparse
from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.risk.table import RiskTable


def add_code_sums(
    engine: Engine, rows: Relation, entries: Relation, valued: bool, models: dict[str, Sparse]
) -> Relation:
    """Rows that have `person`, with a column for each model. The sums are stored."""
    codes = np.unique(np.concatenate([model.codes for model in models.values()]))
    columns = {"code": codes.astype(np.int32)} | {name: np.zeros(len(codes)) for name in models}
    for name, model in models.items():
        columns[name][np.searchsorted(codes, model.codes)] = model.values
    coefficients, names = engine.upload("coefficients", columns), list(models)
    sums = engine.store("codes/sums", entries=entries, coefficients=coefficients, names=names, valued=valued)
    return engine.select("codes/with_sums", rows=rows, sums=sums, names=names)


def with_code_sums(table: RiskTable, models: list[Predictor]) -> tuple[RiskTable, list[Predictor]]:
    """The same models, with their codes' part as one more column of the table."""
    coded = {f"codes_{m}": model.codes for m, model in enumerate(models) if model.codes}
    if not (coded and table.entries):
        return table, models
    rows = add_code_sums(table.engine, table.rows, table.own_entries(), table.entries.valued, coded)
    return replace(table, rows=rows), [
        replace(model, codes=None, slopes=model.slopes | {f"codes_{m}": 1.0}) if model.codes else model
        for m, model in enumerate(models)
    ]


def fetch_with_entries(
    table: RiskTable, arrangement: Arrangement, expected: Relation, score: Relation, count: int
) -> tuple[Columns, np.ndarray]:
    """The rows of `score` for `count` models, and each one's sums by code: a row, or two if codes have values."""
    assert table.entries
    factors = {"residual": " * value", "u": " * value * value"} if table.entries.valued else {"residual": ""}
    own = "case when model = {m} then {stem}_0 else 0e0 end" if arrangement.keys else "{stem}_{m}"
    cases = [(stem, m) for m in range(count) for stem in factors]
    fetched = table.engine.fetch(
        "codes/score",
        score=score,
        expected=expected,
        entries=table.own_entries(),
        grouped=bool(arrangement.keys) or table.entries.several_rows,
        columns={f"own_{stem}_{m}": own.format(stem=stem, m=m) for stem, m in cases},
        sums=[f"own_{stem}_{m}{factors[stem]}" for stem, m in cases],
    )
    of_code, sums = fetched["model"] < 0, np.zeros((len(cases), table.entries.width))
    sums[:, fetched["cell"][of_code]] = [fetched[f"s{i}"][of_code] for i in range(len(cases))]
    return {name: column[~of_code] for name, column in fetched.items()}, sums.reshape(count, len(factors), -1)
