import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import public, run, synthetic

import lsa_duck as ld


def concordance(data, risk):
    time, event = data["time"].to_numpy(), data["event"].to_numpy() == 1
    pairs = np.sign(risk[event, None] - risk)[time[event, None] < time]
    return (1 + pairs.mean()) / 2


def with_codes(patients, levels, spread, seed=0):
    random = np.random.RandomState(seed)
    codes, effects = random.randint(levels, size=patients), spread * random.standard_normal(levels)
    data = synthetic(patients, tied=False)
    return data.assign(code=[f"c{code:04d}" for code in codes], time=data["time"] / np.exp(effects[codes])), effects


def test_lung_matches_glmnet_on_all_levels_indicators():
    lung = public("lung").dropna(subset="ph.ecog")
    encoder = ld.CoxEncoder(0.05, ties="breslow").fit("Surv(time, status == 2) ~ ph.ecog + sex", data=lung)
    assert_allclose(list(encoder.mapping_["ph.ecog"].values()), [0, 0.242016, 0.667760, 0.655289], atol=1e-6)
    assert encoder.mapping_["sex"][2] == pytest.approx(-0.37127, abs=1e-5)
    assert encoder.tidy().shape == (6, 4)


def test_the_level_solver_meets_the_general_lasso():
    data, _ = with_codes(800, 12, 0.6)
    indicators = pd.get_dummies(data["code"], dtype=int)
    net = ld.CoxNet(0.02, 1.0, tol=1e-10).fit(ld.Surv(data["time"], data["event"]), indicators)
    mapping = ld.CoxEncoder(0.02).fit("Surv(time, event) ~ code", data=data).mapping_["code"]
    assert_allclose(list(mapping.values()), net.coef_ - net.coef_[0], atol=1e-7)


def test_missing_is_the_reference_in_the_fit_and_zero_afterwards_like_an_unseen_level():
    data, _ = with_codes(400, 4, 1.0)
    holed = data.assign(code=data["code"].mask((data["code"] == "c0000") & (data.index % 2 == 0)))
    whole, encoder = (ld.CoxEncoder(0.01).fit("Surv(time, event) ~ code", data=frame) for frame in (data, holed))
    assert encoder.mapping_["code"] == pytest.approx(whole.mapping_["code"])
    encoded = encoder.transform(pl.DataFrame({"x": [1, 2, 3], "code": [None, "new", "c0002"]}))
    assert encoded.to_dict(as_series=False) == {"x": [1, 2, 3], "code": [0, 0, encoder.mapping_["code"]["c0002"]]}
    assert encoder.mapping_["code"]["c0002"] != 0


@pytest.mark.parametrize("change", [{"code": "same"}, {"event": 0}])
def test_a_factor_that_cannot_be_fitted_warns_and_gives_zero(change):
    data = with_codes(100, 3, 1.0)[0].assign(**change)
    with pytest.warns(UserWarning, match="encoded as 0"):
        encoded = ld.CoxEncoder().fit_transform("Surv(time, event) ~ code", data=data)
    assert encoded["code"].tolist() == [0.0] * 100


def test_cross_fitting_removes_the_optimism_of_a_noise_factor():
    data, _ = with_codes(2000, 100, 0.0)
    crossed, in_sample = (
        ld.CoxEncoder(0.002, cross_fit=on).fit_transform("Surv(time, event) ~ code", data=data)["code"].to_numpy()
        for on in (True, False)
    )
    assert abs(concordance(data, crossed) - 0.5) < 0.025
    assert concordance(data, in_sample) > 0.56


def test_it_works_in_a_scikit_learn_pipeline():
    data, _ = with_codes(400, 5, 1.0)
    x, y = data[["code", "n0"]], np.rec.fromarrays([data["event"] == 1, data["time"]], names=["event", "time"])
    pipeline = clone(make_pipeline(ld.CoxEncoder(), StandardScaler())).set_params(coxencoder__penalty=0.01).fit(x, y)
    direct = ld.CoxEncoder(0.01).fit(x, y).transform(x)
    assert np.corrcoef(pipeline.transform(x)[:, 0], direct["code"])[0, 1] == pytest.approx(1)


def test_a_cross_validated_penalty_finds_what_the_default_zeroes():
    data, effects = with_codes(20_000, 1500, 0.7)
    fixed, chosen = (ld.CoxEncoder(p).fit("Surv(time, event) ~ code", data=data).mapping_["code"] for p in (0.05, "cv"))
    assert not any(fixed.values())
    assert np.corrcoef(list(chosen.values()), effects)[0, 1] > 0.6


def test_inside_cross_validation_each_fold_learns_its_own_encoder():
    data = with_codes(900, 15, 0.8)[0].assign(fold=lambda d: d.index % 3 + 1)
    found = run(data, encode=["code"], fold_column="fold", encoder_penalty=0.01, fractions=[0.01])
    rule = found.results.stages[0].folds[0].preprocessing.rules["code"]
    for learned, folds in [(rule.encoding, [2, 3]), (rule.cross_fitted[2], [3])]:
        alone = (
            ld.CoxEncoder(0.01).fit("Surv(time, event) ~ code", data=data[data["fold"].isin(folds)]).mapping_["code"]
        )
        assert learned == pytest.approx({level: value for level, value in alone.items() if value}, abs=1e-8)
    assert "code" in found.results.selected()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("levels", "penalty"), [(3, 1e-5), (10, 1e-4)])
def test_levels_that_die_one_after_another_reach_the_optimum(levels, penalty):
    codes = np.repeat(np.arange(levels), 3)
    data = pd.DataFrame({"time": np.arange(1.0, len(codes) + 1), "event": 1, "code": [f"c{code}" for code in codes]})
    mapping = ld.CoxEncoder(penalty).fit("Surv(time, event) ~ code", data=data).mapping_["code"]
    risk = np.exp(data["code"].map(mapping).to_numpy())
    expected = np.bincount(codes, risk * np.cumsum(1 / np.cumsum(risk[::-1])[::-1]))
    pulls = (3 - expected) / (penalty * np.sqrt(3 * (len(codes) - 3)))
    # The levels above the median are held down by their penalty, and those below it are held up.
    assert_allclose(pulls, np.sign((levels - 1) / 2 - np.arange(levels)), atol=1e-3)
