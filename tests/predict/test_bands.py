"""Numbers put into a model's levels, where those are ranges."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import synthetic

import lsa_duck as ld
from lsa_duck.predict.bands import with_bands

DATA = synthetic(240, flags=0)


def fitted(levels, right="size", **settings):
    data = DATA.assign(size=np.resize(levels, 240))
    return ld.CoxPH(missing="median", **settings).fit(f"Surv(time, event) ~ n0 + {right}", data=data)


@pytest.mark.parametrize(
    ("right", "placed"),
    [
        ("size", {-1: "<=20", 20: "<=20", 20.1: "20-50", 50: "20-50", 50.1: ">50", np.nan: None}),
        ("size + n1:I(size == '50+')", {19.9: "< 20", 20: "20 to 50", 49.9: "20 to 50", 50: "50+"}),
        ("factor(size)", {0: "0", 1: "1–3", 3.5: "1–3", 4: ">=4"}),
        ("strata(size)", {-5: "(-Inf,-5]", 0: "(-5, 1e+03)", 1000: "[1e+03,Inf)"}),
    ],
)
def test_a_number_is_scored_as_the_level_that_holds_it(right, placed, monkeypatch):
    model = fitted(list(dict.fromkeys(placed.values())), right)
    new = pd.DataFrame({"patient_id": range(len(placed)), "n0": 0.3, "n1": 1.0})
    expected = model.predict(new.assign(size=list(placed.values())), type="survival", times=[30])
    banded, (notice,) = with_bands(model.stored_model, ["SIZE"])
    monkeypatch.setattr(ld.CoxPH, "stored_model", banded)
    assert_allclose(model.predict(new.assign(size=list(placed)), type="survival", times=[30]), expected)
    assert len(np.unique(expected)) == len(set(placed.values())) and "'size' was read as a number" in notice


@pytest.mark.parametrize(
    ("levels", "name", "message"),
    [
        (["<20", "20+"], "n0", "not a factor of the model"),
        (["<20", "large"], "size", "not all ranges"),
        (["0-20", "20-50"], "size", "share an end"),
        (["<=20", ">=20"], "size", "overlap"),
        (["<20", "20-50"] * 119 + [">50"] * 2, "size", "pooled"),
    ],
)
def test_levels_that_settle_no_rule_are_refused(levels, name, message):
    with pytest.raises(ld.LsaDuckError, match=message):
        with_bands(fitted(levels, pool_below=5).stored_model, [name])
