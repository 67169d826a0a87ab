"""The kernel against algebra, R's coxph and statsmodels, on each engine."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.duration.hazard_regression import PHReg
from support import public, reference, synthetic

import lsa_duck as ld

EVERYTHING = "Surv(time, event) ~ ."


def assert_same_fit(fit, b, covariance):
    errors = np.sqrt(np.diag(covariance))
    assert_allclose(fit.coef_ / errors, b / errors, rtol=0, atol=1e-7)
    assert_allclose(fit.vcov_ / np.outer(errors, errors), covariance / np.outer(errors, errors), rtol=0, atol=1e-5)


def test_three_patients_match_the_algebra(engine_name):
    # With r = exp(beta), the score is 1/(r+1) − r/(r+2), which is zero at r² = 2.
    fit = ld.CoxPH(engine=engine_name).fit(EVERYTHING, data={"time": [1, 2, 3], "event": [1, 1, 0], "x": [0, 1, 0]})
    r = np.sqrt(2)
    assert fit.coef_[0] == pytest.approx(np.log(r), abs=1e-9)
    assert 1 / fit.vcov_[0, 0] == pytest.approx(2 * r / (r + 2) ** 2 + r / (r + 1) ** 2, rel=1e-5)
    assert fit.loglik_ == pytest.approx(np.log(r / (r + 2) / (r + 1)), abs=1e-12)


@pytest.mark.parametrize(("ties", "ratio"), [("breslow", 3 / 2), ("efron", np.sqrt(15 / 6))])
def test_tied_deaths_and_a_censoring_at_their_time_match_the_algebra(ties, ratio, engine_name):
    # Breslow: r / (2r + 3)². Efron: r / ((2r + 3)(3r/2 + 5/2)). The patient censored at 1 is still at risk.
    data = {"time": [1, 1, 1, 2, 2], "event": [1, 1, 0, 0, 0], "x": [1, 0, 1, 0, 0]}
    fit = ld.CoxPH(ties, engine=engine_name).fit(EVERYTHING, data=data)
    assert fit.hazard_ratio_[0] == pytest.approx(ratio, abs=1e-9)


def weighted(name):
    frame = public(name)
    return frame.assign(w=0.5 + frame["id"] % 4 / 2 if name == "heart" else 0.25 + (frame.index + 1) % 5 / 2)


R_FITS = {
    "heart": ("Surv(start, stop, event) ~ age * transplant + year + surgery", {"id": "id"}),
    "heart_weighted": ("Surv(start, stop, event) ~ age + transplant + offset(year / 10)", {"weights": "w"}),
    "veteran_weighted": ("Surv(time, status) ~ karno + celltype + offset(age / 50)", {"weights": "w"}),
    "veteran_formula": ("Surv(time, status) ~ factor(trt) * celltype + log(karno) + I(age^2) + sqrt(diagtime)", {}),
    "veteran_nested": ("Surv(time, status) ~ celltype + celltype:karno", {}),
}


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("name", R_FITS)
def test_fits_match_coxph(name, ties, engine_name):
    formula, settings = R_FITS[name]
    fit = ld.CoxPH(ties, engine=engine_name).fit(formula, data=weighted(name.split("_")[0]), **settings)
    expected = reference("fits")["coxph"][ties][name]
    assert_same_fit(fit, np.array(expected["b"]), np.array(expected["V"]))
    assert fit.loglik_ == pytest.approx(expected["loglik"], abs=1e-8)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize(("flags", "numbers", "tied"), [(20, 3, True), (9, 0, False), (0, 17, False)])
def test_fits_match_statsmodels(ties, flags, numbers, tied, engine_name):
    data = synthetic(500, seed=flags, flags=flags, numbers=numbers, tied=tied)
    oracle = PHReg(data["time"], data.iloc[:, 3:], status=data["event"], ties=ties).fit(tol=1e-13)
    fit = ld.CoxPH(ties, engine=engine_name).fit(EVERYTHING, data=data)
    assert_same_fit(fit, oracle.params, np.asarray(oracle.cov_params()))


@pytest.mark.parametrize("seed", range(3))
def test_row_order_origin_and_split_intervals_change_nothing(seed):
    data = synthetic(300, seed)
    fit = ld.CoxPH().fit(EVERYTHING, data=data)
    moved = data.sample(frac=1, random_state=seed).assign(n0=lambda d: d["n0"] + 2e6, time=lambda d: 0.1 * d["time"])
    assert_same_fit(ld.CoxPH().fit(EVERYTHING, data=moved), fit.coef_, fit.vcov_)
    split = pd.concat([data.assign(start=0.0, time=data["time"] / 2, event=0), data.assign(start=data["time"] / 2)])
    assert_same_fit(ld.CoxPH().fit("Surv(start, time, event) ~ .", data=split), fit.coef_, fit.vcov_)


def test_nearly_equal_times_tie_and_time_zero_is_kept(engine_name):
    data = synthetic(200)
    data.loc[:9, ["time", "event"]] = 0, 1
    whole = ld.CoxPH().fit(EVERYTHING, data=data.assign(time=data["time"] + 1))
    tenths = np.where(data.index % 2, data["time"] / 10, [sum([0.1] * int(time)) for time in data["time"]])
    assert len(set(tenths)) > data["time"].nunique()
    fit = ld.CoxPH(engine=engine_name).fit(EVERYTHING, data=data.assign(time=tenths))
    assert_same_fit(fit, whole.coef_, whole.vcov_)


def test_one_extreme_value_with_the_first_event_does_not_overflow(engine_name):
    data = synthetic(300, tied=False)
    rest = ld.CoxPH().fit(EVERYTHING, data=data)
    extreme = data.iloc[[0]].assign(patient_id=1, time=0.0, event=1, n0=5000.0)
    # That patient is certain to die first, and so adds nothing to the likelihood.
    fit = ld.CoxPH(engine=engine_name).fit(EVERYTHING, data=pd.concat([data, extreme]))
    assert_same_fit(fit, rest.coef_, rest.vcov_)
