import gzip
import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from cohorts import cohorts
from compare import TOLERANCE, differences
from numpy.testing import assert_allclose
from support import REFERENCE, run, synthetic

import lsa_duck as ld
from lsa_duck.errors import FitError
from lsa_duck.methods import conditioning

cohorts = cache(cohorts)


def assert_agrees(results, name):
    stored = json.loads(gzip.decompress((REFERENCE / f"lsa_{name}.json.gz").read_bytes()))
    found = differences(json.loads(results.to_json()), stored)
    assert found.keys() == TOLERANCE.keys()
    assert {kind: value for kind, value in found.items() if not value <= TOLERANCE[kind]} == {}


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("name", ["lung", "veteran", "flchain", "single", "claims", "awkward", "strong"])
def test_the_whole_method_agrees_with_r(name, ties):
    # R was given folds dealt in Python, so this also holds the SQL to the documented rule.
    assert_agrees(run(cohorts()[name], exclude=["fold"], ties=ties).results, f"{name}_{ties}")


def test_own_folds_without_standardising_agree_with_r():
    assert_agrees(
        run(cohorts()["awkward"], fold_column="fold", seed=9, standardize=False).results, "awkward_no-standardize"
    )


def test_glmnet_as_the_solver_agrees_with_r():
    pytest.importorskip("glmnet", reason="needs the glmnet extra")
    assert_agrees(run(cohorts()["veteran"], exclude=["fold"], solver="glmnet").results, "veteran_efron")


@pytest.mark.spark
def test_spark_deals_the_same_folds_and_agrees_with_r(spark):
    assert_agrees(run(cohorts()["claims"], exclude=["fold"], engine="spark").results, "claims_efron")


def test_a_fraction_of_zero_returns_the_unpenalised_fit():
    fit = ld.cv_lsa(data=cohorts()["strong"], exclude=["fold"])
    assert fit.fraction_ == 0
    assert_allclose(
        fit.coef_, ld.CoxPH().fit("Surv(time, event) ~ x0 + x1 + x2", data=cohorts()["strong"]).coef_, rtol=1e-12
    )


def test_a_minimum_at_the_smallest_fraction_refines_the_grid():
    data = cohorts()["claims"]
    (coarse,) = run(data, exclude=["fold"], fractions=[1, 0.5, 0.1]).results.stages
    assert coarse.refined and {1, 0.5, 0.1, 0} < set(coarse.grid)
    assert coarse.choice.selected == pytest.approx(0.035, rel=0.2)  # R's choice on the full grid
    assert not run(data, exclude=["fold"], fractions=[1, 0.035, 1e-4]).results.stages[0].refined


def test_the_one_standard_error_fraction_is_selected_on_request():
    best, sparse = (run(cohorts()["flchain"], exclude=["fold"], select=rule).results for rule in ("min", "1se"))
    assert sparse.stages[0].choice.selected == best.stages[0].choice.one_se > best.stages[0].choice.selected
    assert set(sparse.selected()) < set(best.selected())


@pytest.mark.parametrize("seed", range(2))
def test_changing_a_held_out_fold_leaves_its_training_fit_alone(seed):
    random = np.random.RandomState(seed)
    data = synthetic(seed=seed).assign(fold=lambda d: d.index % 3, site=random.choice(list("abcd"), 600))
    data.loc[random.choice(600, 60), "n1"] = np.nan
    changed = data.copy()
    changed.loc[data["fold"] == 0, ["n1", "site", "event"]] = 40.0, "new", 1
    settings = {"fold_column": "fold", "missing": "mean", "winsorize": 0.05, "fractions": [0.1]}
    before, after = (run(frame, **settings).results.stages[0] for frame in (data, changed))
    own = [stage.folds[0].positions(stage.candidates) for stage in (before, after)]
    assert before.folds[0].preprocessing.rules["site"] == after.folds[0].preprocessing.rules["site"]
    assert_allclose(before.folds[0].b[own[0]], after.folds[0].b[own[1]], rtol=1e-10)
    assert before.folds[0].passes == after.folds[0].passes
    assert after.folds[0].unseen == {"site": 200}
    assert abs(before.folds[1].b[0] - after.folds[1].b[0]) > 1e-3


@pytest.fixture
def fitted(monkeypatch):
    """The Cox fits that were really computed."""
    calls, maximise = [], conditioning.maximise
    monkeypatch.setattr(conditioning, "maximise", lambda *arguments: calls.append(1) or maximise(*arguments))
    return calls


def test_a_new_grid_repeats_no_fit_but_new_data_or_settings_do(tmp_path, fitted):
    data = synthetic()
    first = run(data, tmp_path, fractions=[0.5, 0.1]).results
    again = run(data.iloc[::-1], tmp_path, fractions=[0.3], standardize=False).results
    assert len(fitted) == 6
    assert_allclose(again.stages[0].full.b, first.stages[0].full.b, rtol=0)
    edited = data.copy()
    edited.loc[5, "n0"] += 1e-9
    for count, (frame, settings) in enumerate(
        [(edited, {}), (data, {"ties": "breslow"}), (data, {"seed": 2}), (data, {"winsorize": 0.1})], 2
    ):
        run(frame, tmp_path, fractions=[0.3], **settings)
        assert len(fitted) == 6 * count


def test_a_rerun_after_a_kill_repeats_only_the_unfinished_fits(tmp_path, fitted):
    run(synthetic(), tmp_path, fractions=[0.1])
    lost, torn, *_ = sorted(tmp_path.iterdir())
    lost.unlink()
    torn.write_text('{"b": [')
    run(synthetic(), tmp_path, fractions=[0.1])
    assert len(fitted) == 8


@pytest.fixture(scope="module")
def accepted():
    return ld.CoxPH().fit("Surv(time, event) ~ .", data=synthetic())


@pytest.mark.parametrize("layout", ["r", "sas", "json"])
def test_a_supplied_fit_makes_the_final_model_and_never_a_fold(accepted, layout, tmp_path):
    names, b = accepted.term_names_, accepted.coef_ + 0.02 * accepted.se_
    table, path = pd.DataFrame(accepted.vcov_, names, names).iloc[::-1, ::-1], tmp_path / "fit.csv"
    if layout == "r":
        pd.concat([pd.Series(b, names, name="coef")[::-1], table], axis=1).to_csv(path, sep=";", decimal=",")
    elif layout == "sas":
        rows = pd.concat([pd.DataFrame([b], ["time"], names), table]).rename_axis("_NAME_").reset_index()
        rows.assign(_TYPE_=["PARMS"] + 6 * ["COV"], _LNLIKE_=-1).to_csv(path, index=False)
    else:
        (path := tmp_path / "fit.json").write_text(json.dumps({"b": b.tolist(), "V": accepted.vcov_.tolist()}))
    fit, own = (ld.cv_lsa(data=synthetic(), full_fit=supplied, fractions=[0.1]) for supplied in (path, None))
    assert_allclose(fit.unpenalised_coef_, b, rtol=1e-14)
    assert 1e-4 < fit.results_.stages[0].full.supplied.score_statistic < 0.1
    assert_allclose(fit.results_.stages[0].losses, own.results_.stages[0].losses, rtol=0, atol=1e-13)
    assert fit.report(tmp_path / "out").passed


def test_another_cohorts_fit_and_a_robust_covariance_are_refused(accepted):
    with pytest.raises(FitError, match=r"not this cohort's fit.*another cohort"):
        ld.cv_lsa(data=synthetic(seed=1), full_fit=(accepted.coef_, accepted.vcov_))
    with pytest.raises(FitError, match=r"2\.00% from the model-based.*robust"):
        ld.cv_lsa(data=synthetic(), full_fit=(accepted.coef_, 1.02 * accepted.vcov_))


def test_the_exact_comparison_is_the_elastic_net_with_the_adaptive_weights():
    results = run(synthetic(), compare_exact=True).results
    (stage,) = results.stages
    penalizer = stage.choice.selected * stage.full.lambda_max * np.sqrt(600 / 599)  # LSA's SD is over n − 1
    net = ld.CoxNet(penalizer, 1.0, penalty_factors=dict(zip(stage.candidates, stage.full.q))).fit(data=synthetic())
    assert_allclose(results.comparison.coefficients, net.coef_, rtol=0, atol=1e-6)
    assert 0 < results.comparison.largest_difference < 0.5
    assert_allclose(results.comparison.loss, stage.losses[:, stage.chosen], atol=0.01)
