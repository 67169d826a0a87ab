import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from support import public, reference, synthetic

import lsa_duck as ld
from lsa_duck.errors import CohortError

LUNG = "Surv(time, status == 2) ~ age + sex + ph.ecog + ph.karno + wt.loss"


def test_the_lung_example_reaches_the_exact_optimum():
    with pytest.warns(UserWarning, match="15 of 228 rows were dropped"):
        fit = ld.CoxNet(0.046941245091417054, 1.0, ties="breslow").fit(LUNG, data=public("lung"))
    assert_allclose(fit.coef_, [0.00658273, -0.41987096, 0.37612709, 0, -0.00117391], rtol=0, atol=1e-6)
    assert (fit.n_, fit.n_event_, fit.n_dropped_, fit.df_, fit.converged_) == (213, 151, 15, 4, True)
    assert "15 of 228 rows were dropped" in repr(fit)


def test_greenwoods_published_table_is_reproduced_on_its_folds():
    lung = public("lung").dropna(subset=["ph.ecog", "ph.karno", "wt.loss"])
    random, folds = np.random.default_rng(23), np.zeros(len(lung), dtype=int)
    for status in (1, 2):
        for fold, rows in enumerate(np.array_split(random.permutation(np.flatnonzero(lung["status"] == status)), 3)):
            folds[rows] = fold
    found = ld.cv_coxnet(LUNG, data=pl.from_pandas(lung), n_penalizers=10, fold_column=folds, ties="breslow")
    assert found.penalizers_[0] == pytest.approx(0.2178819590522021, rel=1e-10)
    assert found.best_penalizer_ == pytest.approx(0.046941245, rel=1e-7)
    assert_allclose(found.mean_scores_[:4], [0.51631, 0.635798, 0.637712, 0.636273], atol=1e-6)
    assert_allclose(found.std_scores_[:4], [0.02825, 0.046519, 0.032918, 0.032888], atol=1e-6)
    assert_allclose(found.n_nonzero_[:4], [1 / 3, 7 / 3, 4, 13 / 3])
    assert found.penalizer_1se_ == found.penalizers_[1]
    assert found.to_frame("polars").columns == ["penalizer", "mean_score", "std_score", "n_nonzero"]
    assert found.model_.selected_features() == ["age", "sex", "ph.ecog", "wt.loss"]


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("l1_ratio", ["1", "0.5", "0"])
@pytest.mark.parametrize("case", ["plain", "weighted", "forced", "start_stop"])
def test_paths_match_glmnet(case, l1_ratio, ties):
    data, formula = public("veteran"), "Surv(time, status) ~ trt + karno + diagtime + age + prior"
    settings = {
        "weighted": {"weights": 0.25 + (data.index.to_numpy() + 1) % 5 / 2},
        "forced": {"penalty_factors": {"trt": 0, "diagtime": 2}},
    }.get(case, {})
    if case == "start_stop":
        data, formula = public("heart"), "Surv(start, stop, event) ~ age + year + surgery + transplant"
        settings = {"id": "id", "weights": 0.5 + data["id"] % 4 / 2}
    stored = reference("fits")
    found = ld.cv_coxnet(
        formula,
        data=data,
        l1_ratio=float(l1_ratio),
        penalizers=stored["lambdas"],
        k=2,
        metric="deviance",
        ties=ties,
        **settings,
    )
    assert_allclose(found.results_.stages[0].full.path, stored["glmnet"][ties][l1_ratio][case], rtol=0, atol=1e-6)


@pytest.mark.parametrize("metric", ["concordance", "brier", "deviance"])
def test_whole_weights_act_as_repeated_rows_in_fits_and_scores(metric):
    data = synthetic(200).assign(w=lambda d: 1 + d.index % 3, fold=lambda d: d.index % 2)
    repeated = data.loc[data.index.repeat(data["w"])].drop(columns=["patient_id", "w"])
    settings = {"fold_column": "fold", "n_penalizers": 4, "metric": metric, "times": [40, 10, 25], "ties": "breslow"}
    weighted, plain = ld.cv_coxnet(data=data, weights="w", **settings), ld.cv_coxnet(data=repeated, **settings)
    assert_allclose(weighted.penalizers_, plain.penalizers_, rtol=1e-12)
    assert_allclose(weighted.mean_scores_, plain.mean_scores_, rtol=0, atol=1e-7)
    unweighted = ld.cv_coxnet(data=data.drop(columns="w"), penalizers=plain.penalizers_, **settings)
    assert np.abs(unweighted.mean_scores_ - plain.mean_scores_).max() > 1e-3


def test_arrays_give_the_formulas_result():
    data = synthetic(200)
    expected = ld.CoxNet(0.02).fit("Surv(time, event) ~ .", data=data)
    arrays = ld.CoxNet(0.02).fit(ld.Surv(data["time"], data["event"].to_numpy() == 1), data.iloc[:, 3:].to_numpy())
    named = ld.CoxNet(0.02).fit(
        ld.Surv("time", "event"), "n0 + n1 + f0 + f1 + f2 + f3", data=pl.from_pandas(data).lazy()
    )
    assert_allclose(arrays.coef_, expected.coef_, atol=1e-7)
    assert_allclose(named.coef_, expected.coef_, atol=1e-7)
    assert_allclose(arrays.predict(data.iloc[:, 3:].to_numpy()), expected.predict(data), atol=1e-6)


def test_the_grid_starts_where_only_the_forced_variable_is_in():
    found = ld.cv_coxnet(data=synthetic(), n_penalizers=3, eps=0.99, penalty_factors={"n1": 0}, metric="deviance")
    path = found.results_.stages[0].full.path
    assert np.flatnonzero(path[0]).tolist() == [1] and np.count_nonzero(path[1]) == 2


def test_constant_collinear_and_too_many_columns_are_no_obstacle_to_a_penalty():
    data = synthetic(40, numbers=50).assign(same=1.0, twin=lambda d: d["n0"])
    fit = ld.CoxNet(0.1, 0.5).fit(data=data, covariates=list(data.columns[3:]))
    coefficients = dict(zip(fit.term_names_, fit.coef_))
    assert fit.converged_ and coefficients["same"] == 0
    assert coefficients["twin"] == pytest.approx(coefficients["n0"], abs=1e-6)
    assert 0 < fit.df_ < len(fit.selected_features())


def test_a_fit_that_has_not_converged_says_so():
    with pytest.warns(UserWarning, match="did not converge in 1 passes"):
        fit = ld.CoxNet(0.001, max_iter=1).fit(data=synthetic())
    assert not fit.converged_ and "NOT CONVERGED" in repr(fit)


def test_start_stop_rows_need_an_id_and_then_stay_in_one_fold():
    formula = "Surv(start, stop, event) ~ age + transplant"
    with pytest.raises(CohortError, match="--id"):
        ld.cv_coxnet(formula, data=public("heart"))
    (stage,) = ld.cv_coxnet(formula, data=public("heart"), id="id", n_penalizers=2).results_.stages
    assert [sum(getattr(fit.held_out, count) for fit in stage.folds) for count in ("patients", "rows")] == [103, 172]
