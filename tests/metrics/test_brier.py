"""The Brier score by hand, and where R has none to compare with. test_performance.py compares with R."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from support import synthetic

from lsa_duck.risk.brier import brier_scores
from lsa_duck.risk.matrix import Predictor


def test_four_patients_match_the_algebra(table_of, engine_name):
    data = pd.DataFrame({"time": [1, 2, 2, 3], "event": [1, 1, 0, 0], "x": [1, 0, 0, 0]})
    model, hazards = Predictor(None, slopes={"x": np.log(2)}), np.array([[0, np.log(2), 1]])
    (scores,) = brier_scores(table_of(data, engine=engine_name), [model], hazards, [0.5, 2, 3])
    # At 2, survival is 1/4 for the first patient and 1/2 for the rest. G(2−) = 1 and G(2) = 1/2.
    assert_allclose(scores, [0, (1 / 16 + 1 / 4 + 2 / 4) / 4, np.nan], rtol=0, atol=1e-15)


def test_splitting_follow_up_into_intervals_changes_nothing(table_of):
    whole, horizons = synthetic(300), [5, 20, 60]
    whole["w"] = 0.1 + np.arange(300) % 7 / 3
    long = whole[whole.time > 20]
    pieces = [whole[whole.time <= 20].assign(entry=0), long.assign(entry=0, time=20, event=0), long.assign(entry=20)]
    models = [Predictor(None, slopes={"n0": slope}) for slope in np.linspace(0, 1, 40)]  # more than one query takes
    hazards = np.outer(np.linspace(1, 2, 40), horizons) / 100
    expected = brier_scores(table_of(whole, weights="w"), models, hazards, horizons)
    split = table_of(pd.concat(pieces), weights="w", entry="entry")
    assert_allclose(brier_scores(split, models, hazards, horizons), expected, rtol=0, atol=1e-13)
    assert_allclose(brier_scores(split, models[-1:], hazards[-1:], horizons), expected[-1:], rtol=0, atol=1e-13)
