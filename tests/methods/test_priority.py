import numpy as np
import pytest
from cohorts import cohorts
from numpy.testing import assert_allclose
from support import reference, synthetic

import lsa_duck as ld
from lsa_duck.errors import OptionError

BLOCKS = [["n0", "n1"], ["f0", "f1"], ["f2", "f3"]]
QUICK = {"nfolds": 3, "lambdas": [0.3, 0.05, 0.01, 0.002]}


@pytest.mark.parametrize(
    ("case", "settings"),
    [("plain", {}), ("weighted", {"weights": "w", "lambda_type": "lambda.1se"}), ("ungrouped", {"grouped": False})],
)
def test_shared_offsets_repeat_the_steps_of_cv_glmnet(case, settings):
    data, stored = cohorts()["claims"].assign(w=lambda d: 0.5 + d["patient_id"] % 4 / 2), reference("fits")
    blocks = [["age", "visits"], [f"dx{j}" for j in range(9)], [f"dx{j}" for j in range(9, 18)]]
    fit = ld.PriorityLasso(
        blocks, foldid="fold", lambdas=stored["grid"], shared_offsets=True, ties="breslow", **settings
    ).fit(data=data)
    for stage, expected in zip(fit.results_.stages, stored["priority"][case], strict=True):
        assert_allclose(stage.mean_loss, expected["cvm"], rtol=0, atol=1e-6)
        assert_allclose(stage.loss_se, expected["cvsd"], rtol=0, atol=1e-6)
        assert stage.choice.selected == pytest.approx(expected["lambda"])
        assert_allclose(stage.coefficients, expected["b"], rtol=0, atol=2e-6)


def test_by_default_a_folds_offset_is_its_own_earlier_fit():
    data = synthetic().assign(fold=lambda d: d.index % 3)
    first, second = (
        ld.PriorityLasso(BLOCKS[:2], foldid="fold", block1_penalization=False, lambdas=[0.01])
        .fit(data=data)
        .results_.stages
    )
    training = data[data["fold"] != 0]
    unpenalised = ld.CoxPH().fit("Surv(time, event) ~ n0 + n1", data=training)
    lasso = ld.CoxNet(0.01, 1.0).fit("Surv(time, event) ~ f0 + f1", data=training, offset=unpenalised.predict(training))
    assert_allclose(first.folds[0].path[0], unpenalised.coef_, rtol=0, atol=1e-9)
    assert_allclose(second.folds[0].path[0], lasso.coef_, rtol=0, atol=1e-6)


def test_cross_validated_offsets_change_later_blocks_only():
    plain, crossed = (
        ld.PriorityLasso(BLOCKS, cvoffset=on, cvoffsetnfolds=3, **QUICK).fit(data=synthetic()) for on in (False, True)
    )
    assert_allclose(crossed.coef_[:2], plain.coef_[:2], atol=1e-9)
    assert 1e-5 < np.abs(crossed.coef_[2:] - plain.coef_[2:]).max() < 0.15
    assert [len(stage.full.parts or []) for stage in crossed.results_.stages] == [3, 3, 0]


def test_max_coef_caps_a_block_and_overrides_the_one_standard_error_rule():
    blocks = [["n0", "n1", "f0", "f2"], ["f1", "f3"]]
    with pytest.warns(UserWarning, match="max_coef"):
        fit = ld.PriorityLasso(blocks, max_coef=[1, np.inf], lambda_type="lambda.1se", nfolds=3).fit(data=synthetic())
    first = fit.results_.stages[0]
    assert np.flatnonzero(first.coefficients).tolist() == [0]
    assert np.count_nonzero(first.full.path[first.chosen + 1]) > 1
    assert 5 < len(first.grid) < 100


def test_adaptive_order_puts_the_stronger_block_first():
    fit = ld.PriorityLasso(
        {"noise": ["n1", "f1"], "signal": ["n0", "f0"]}, adaptive_order=True, nfolds=3, solver="lsa"
    ).fit(data=synthetic())
    assert fit.block_order_ == ["signal", "noise"]
    assert fit.block_penalty_factors_["signal"] == pytest.approx(2, rel=0.3)  # both true coefficients are 0.5


def test_predictions_follow_the_manual():
    data = synthetic(200).drop(columns="patient_id")
    fit = ld.PriorityLasso([[0, 1], [2, 3], [4, 5]], **QUICK).fit(data=data)
    x = data[fit.term_names_].to_numpy()
    assert_allclose(fit.predict(data, type="crank"), x @ fit.coef_, atol=1e-12)
    lp = x[:, :2] @ fit.coef_[:2] + x[:, 4:] @ fit.coef_[4:]
    assert_allclose(fit.predict(data, use_blocks=[1, "block3"]), lp, atol=1e-12)
    times = np.unique(data["time"])
    hazard = np.cumsum([data["event"][data["time"] == t].sum() / np.exp(lp[data["time"] >= t]).sum() for t in times])
    assert_allclose(
        fit.predict(data, type="distr", use_blocks=[1, 3]), np.exp(-np.outer(np.exp(lp), hazard)), atol=1e-12
    )
    assert_allclose(fit.distr_times_, times)


def test_blocks_must_partition_the_formula():
    with pytest.raises(OptionError, match=r"(?s)'n0' is in more than one block.*'f0': in no block"):
        ld.PriorityLasso([["n0"], ["n0", "n1"]]).fit("Surv(time, event) ~ n0 + log(n1 + 9) + f0", data=synthetic())
