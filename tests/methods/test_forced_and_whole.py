"""Columns that take no penalty, and the solver of terms that are selected whole."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import public, run, synthetic

import lsa_duck as ld
from lsa_duck.solvers.group_lasso import Group, pulls, sizes, solve_group_lasso

DATA = synthetic()
BLOCKS = [{"name": "a", "columns": ["n0", "n1"]}, {"name": "b", "columns": ["f0", "f1", "f2", "f3"]}]


def test_lsa_starts_from_the_fit_of_the_kept_columns_alone():
    (stage,) = run(DATA, keep=["n1", "f1"], folds=2).results.stages
    kept = np.isin(stage.candidates, ["n1", "f1"])
    for fit in stage.fits:
        information, scale = np.linalg.inv(fit.V), fit.preprocessing.sds
        start = np.zeros(6)
        start[kept] = np.linalg.solve(information[np.ix_(kept, kept)], (information @ fit.b)[kept])
        gradient = information @ (fit.b - start) / scale / fit.patients
        assert not fit.q[kept].any() and fit.q[~kept].mean() == pytest.approx(1)
        assert fit.lambda_max == pytest.approx(np.max(np.abs(gradient[~kept]) / fit.q[~kept]))
        assert_allclose(fit.path[0], start, atol=1e-12)
        assert fit.path[:, kept].all() and fit.path[1, ~kept].any()


def test_glmnet_solves_the_same_path_with_kept_columns():
    pytest.importorskip("glmnet", reason="needs the glmnet extra")
    ours, theirs = (run(DATA, keep=["n1"], folds=2, solver=s).results.stages[0] for s in ("active-set", "glmnet"))
    assert_allclose(theirs.full.path, ours.full.path, rtol=0, atol=1e-7)


def test_keeping_every_column_is_the_cox_model():
    fit = ld.cv_lsa(data=DATA, covariates=["n0", "n1"], keep=["n0", "n1"], folds=2)
    assert_allclose(fit.coef_, ld.CoxPH().fit(data=DATA, covariates=["n0", "n1"]).coef_, atol=1e-9)


def test_the_elastic_net_keeps_a_column_as_a_penalty_factor_of_0_does():
    kept, factored = (
        ld.CoxNet(0.1, **given).fit(data=DATA) for given in ({"keep": ["n1"]}, {"penalty_factors": {"n1": 0}})
    )
    assert kept.coef_[1] != 0 and kept.coef_[3] == 0
    assert_allclose(kept.coef_, factored.coef_, atol=1e-9)


def test_the_priority_lasso_keeps_a_column_or_a_whole_block():
    first, second = run(
        DATA, method="priority", blocks=BLOCKS, keep=["n0", "n1", "f1"], penalizers=[9], folds=2
    ).results.stages
    assert first.solver == "unpenalised" and np.flatnonzero(second.coefficients).tolist() == [1]


def test_each_cause_has_the_model_that_it_would_have_alone_on_the_same_folds():
    data = public("mgus2").assign(fold=lambda d: d["id"] % 3)
    data = data.assign(time=data["ptime"], status=np.where(data["pstat"] == 1, 1, 2 * data["death"]))
    settings = {"covariates": ["age", "sex", "mspike"], "missing": "median", "event": "status", "fold_column": "fold"}
    both = run(data, event_value=1, competing=[2], **settings).results
    for results, value in ((both, 1), (both.competing, 2)):
        alone = run(data, event_value=value, competing="none", **settings).results
        assert_allclose(results.coefficients, alone.coefficients, atol=1e-9)
        assert_allclose(results.stages[0].losses, alone.stages[0].losses, atol=1e-9)
    assert both.selected() != both.competing.selected()


def test_an_orthonormal_group_is_shrunk_towards_0_along_its_own_direction():
    group, linear = Group(np.array([0, 1]), np.eye(2)), np.array([3.0, 4, 2])
    for penalty, expected in ((2.5, [1.5, 2, 0]), (5.0, [0, 0, 0]), (1.0, [2.4, 3.2, 1])):
        solution = solve_group_lasso(np.eye(3), linear, np.full(3, penalty), np.array([-9.0, 1, 1]), [group])
        assert_allclose(solution, expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_groups_meet_their_optimality_conditions_among_correlated_columns(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(60, 12)) + random.normal(size=(60, 1)) * 4 ** (seed % 4)
    hessian = x.T @ x / 60
    linear = hessian @ (random.normal(size=12) * (random.random(12) < 0.6))
    groups = [
        Group(columns, np.linalg.cholesky(np.cov(x[:, columns].T)).T) for columns in np.split(np.arange(9), [3, 5])
    ]
    beta = np.zeros(12)
    for penalty in pulls(linear, groups).max() * np.logspace(0, -5, 12):
        beta = solve_group_lasso(hessian, linear, np.full(12, penalty), beta, groups)
        gradient, size = linear - hessian @ beta, sizes(beta, groups)
        assert (pulls(gradient, groups) <= penalty * (1 + 1e-5)).all()
        assert gradient @ beta == pytest.approx(penalty * size[[0, 3, 5, 9, 10, 11]].sum(), rel=1e-5, abs=1e-12)
        assert all(beta[columns].all() or not beta[columns].any() for columns, _ in groups)
