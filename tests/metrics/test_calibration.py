"""A calibration slope that does not exist is no error. test_performance.py compares those that do with R."""

import numpy as np
import pandas as pd
import pytest
from support import synthetic

from lsa_duck.evaluate.measures.slope import slopes
from lsa_duck.evaluate.refit import Refit


def calibration_slope(table, column):
    columns = {"layer": "0", "part": "0", "status": "event", "weight": "1e0", "eta": column}
    rows = table.engine.select("metrics/columns", rows=table.rows, kept=["slot"], columns=columns)
    return slopes(Refit(table.engine, rows, ["eta"], 1, table.ties))[0][0]


@pytest.mark.parametrize(
    ("event", "x"),
    [([1, 1, 1, 0], [4, 3, 2, 1]), ([1, 1, 0, 0], [2, 2, 2, 2]), ([0, 1, 1, 0], [5, 2, 2, 2])],
    ids=["separated", "constant", "constant among those at risk"],
)
def test_a_slope_without_a_finite_estimate_is_nan(table_of, event, x):
    table = table_of(pd.DataFrame({"time": [1, 2, 3, 4], "event": event, "x": np.array(x, dtype=float)}))
    assert np.isnan(calibration_slope(table, "x"))


@pytest.mark.parametrize("scale", [1e-6, -1, 20, 1000])
def test_a_slope_far_from_one_is_found(table_of, scale):
    data = synthetic(300)
    table = table_of(data.assign(x=data.n0 * scale))
    assert calibration_slope(table, "x") * scale == pytest.approx(calibration_slope(table, "n0"), rel=1e-8)
