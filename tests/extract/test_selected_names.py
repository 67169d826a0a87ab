"""The names of a model's columns, given back as covariates."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.duration.hazard_regression import PHReg
from support import run, synthetic

import lsa_duck as ld

RANDOM = np.random.RandomState(3)
DATA = synthetic(500).assign(
    stage=RANDOM.choice([1, 2, 3], 500),
    region=RANDOM.choice(["a: [x]", "b", "c", "r1", "r2"], 500, p=[0.3, 0.3, 0.32, 0.04, 0.04]),
    lab=np.where(RANDOM.random_sample(500) < 0.2, np.nan, RANDOM.standard_normal(500)),
    **{"total cost": RANDOM.lognormal(size=500)},
)
OUTCOME = ld.Surv("time", "event")


@pytest.mark.parametrize("outcome", [OUTCOME, "Surv(time, event == 1)"])
def test_just_the_named_columns_are_fitted(outcome):
    columns = {
        "f0": DATA.f0,
        "stage[3]": DATA.stage == 3,
        "region[a: [x]]": DATA.region == "a: [x]",
        "region[(other)]": DATA.region.isin(["r1", "r2"]),
        "log(total cost)": np.log(DATA["total cost"]),
        "lab[(missing)]": DATA.lab.isna(),
        "n0:stage[2]": DATA.n0 * (DATA.stage == 2),
    }
    refit = ld.CoxPH(missing="median", pool_below=15).fit(outcome, list(columns), data=DATA)
    assert list(refit.term_names_) == list(columns)
    by_hand = PHReg(DATA.time, np.column_stack(list(columns.values())).astype(float), DATA.event, ties="efron").fit()
    assert_allclose(refit.coef_, by_hand.params, atol=1e-6)


def test_a_spline_comes_back_whole():
    first = ld.CoxPH().fit("Surv(time, event) ~ rcs(n0, 4) + I(stage == 3)", data=DATA)
    again = ld.CoxPH().fit(OUTCOME, first.selected_features(), data=DATA)
    assert again.selected_features() == ["rcs(n0, 4)", "rcs(n0, 4)'", "rcs(n0, 4)''", "I(stage == 3)"]
    assert_allclose(again.coef_, first.coef_)


def test_a_level_that_is_not_there_and_a_second_selection_are_refused():
    with pytest.raises(ld.LsaDuckError, match=r"stage\[4\]"):
        ld.CoxPH().fit(OUTCOME, ["n0", "stage[4]"], data=DATA)
    with pytest.raises(ld.LsaDuckError, match="refit a chosen model"):
        run(DATA, covariates=["n0", "stage[3]"])
