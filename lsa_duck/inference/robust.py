"""The robust covariance V (L'L) V, where L has each cluster's or patient's sum of weighted score residuals."""

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.build import Design
from lsa_duck.engine.base import Relation
from lsa_duck.inference.residuals import Residuals
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.table import RiskTable


def needs_robust(cohort: Cohort) -> bool:
    return "weight" in cohort.roles or "cluster" in cohort.roles


def robust_covariance(table: RiskTable, design: Design, b: np.ndarray, V: np.ndarray) -> np.ndarray:
    """Of the fit `b` to all the table's rows, whose model-based covariance is `V`."""
    sandwich = V @ residual_product(table, design.matrix, b, design.events) @ V
    return (sandwich + sandwich.T) / 2


def residual_product(table: RiskTable, matrix: Matrix, beta: np.ndarray, events: int) -> np.ndarray:
    """L'L. A table without the column `unit` has one row for each."""
    engine = table.engine
    units = engine.fetch_row("inference/units", rows=table.rows) if "unit" in table.columns else None
    shared = units["n_units"] if units and units["n_units"] < units["n_rows"] else 0
    with engine.scope():
        model = Residuals.of(table, matrix, beta, labels=("unit",) if shared else ())
        totals = {f"total{j}": f"rise{j}" for j in range(matrix.width)}
        means = engine.store(model.select("running_means", sums=model.risk_set_sums(), totals=totals))
        if not shared:
            return _row_by_row(model, means, events)
        scores = model.select("score_residuals", rows=model.rows, means=means, by_unit=True)
        return model.plain_product(scores, shared)


def _row_by_row(model: Residuals, means: Relation, events: int) -> np.ndarray:
    """Only the events' residuals are written out. The censored keep their flags packed, and are summed by slot."""
    scores = model.select("score_residuals", rows=model.rows, means=means, by_unit=False)
    return np.add(
        *model.table.engine.both(lambda: _of_censored(model, means), lambda: model.plain_product(scores, events))
    )


def _of_censored(model: Residuals, means: Relation) -> np.ndarray | float:
    engine, censored = model.table.engine, model.select("censored", rows=model.rows)
    slots = engine.store(model.select("censored_slots", censored=censored))
    if not (count := engine.fetch_row("inference/counted", rows=slots)["n_rows"]):
        return 0.0
    about_mean, about_zero = engine.each(
        lambda centred: model.plain_product(
            model.select("censored_means", slots=slots, means=means, centred=centred), count
        ),
        (True, False),
    )
    return model.products(censored).of_matrix(model.matrix)[0] - about_zero + about_mean
