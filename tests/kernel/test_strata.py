"""Risk sets, baselines, losses and pairs lie within strata. The references are from reference/make_strata.R."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.duration.hazard_regression import PHReg
from support import public, reference, run, synthetic

from lsa_duck.cohort.load import load_cohort
from lsa_duck.engine.shape import SHAPES
from lsa_duck.errors import FitError
from lsa_duck.methods.baseline import packed_baseline
from lsa_duck.methods.cox import fit_cox
from lsa_duck.methods.coxnet import ElasticNet
from lsa_duck.methods.held_out import Loss, score_fold
from lsa_duck.methods.problem import prepare
from lsa_duck.risk.concordance import concordances
from lsa_duck.risk.information import exact
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import make_study

CASES = [(name, ties) for name in ("plain", "weighted", "start_stop") for ties in ("efron", "breslow")]


def case(name):
    """The cohort and its settings."""
    settings = {"time": "stop", "covariates": ["a", "b"]}
    weighted = settings | {"weights": "w", "offset": "shift"}
    if name == "start_stop":
        d = public("heart")
        columns = {"w": 0.5 + d.id % 4 / 2, "fold": 1 + d.id % 3, "site": d.id % 4, "shift": d.year / 10}
        return d.assign(a=d.age, b=d.transplant, **columns), weighted | {"entry": "start", "id": "id"}
    d = public("veteran")
    row = d.index + 1
    site = np.where((d.status == 0) & (row < 70), 9, np.where(row % 12 == 0, 8, row % 4))
    columns = {"w": 0.25 + row % 5 / 2, "fold": 1 + row % 3, "site": site, "shift": d.age / 50}
    d = d.assign(stop=np.ceil(d.time / 10), event=d.status, a=d.karno, b=d.diagtime, **columns)
    return d, settings if name == "plain" else weighted


@contextmanager
def problem_of(data, settings, **more):
    study = make_study({"strata": ["site"], "fold_column": "fold"} | settings | more)
    with open_source(data, study) as source:
        cohort = load_cohort(source, study)
        yield prepare(cohort, study, cohort.splits())


def check_against_coxph(name, ties, **more):
    (data, settings), expected = case(name), reference("strata")[ties][name]
    with problem_of(data, settings, ties=ties, **more) as problem:
        *_, fit = fit_cox(problem, problem.designs[-2:])
        predictor = problem.whole.matrix.predictor(fit.b, None)
        hazard, (concordance,) = packed_baseline(problem, fit.b), concordances(problem.table, [predictor])
    assert_allclose(fit.b, expected["b"], rtol=1e-7)
    assert_allclose(fit.V, expected["V"], rtol=1e-6)
    assert fit.loglik == pytest.approx(expected["loglik"], abs=1e-9)
    assert concordance == pytest.approx(expected["concordance"], abs=1e-12)
    assert np.array(list(problem.cohort.strata))[hazard.strata].tolist() == expected["site"]
    assert hazard.times.tolist() == expected["times"]
    assert_allclose(hazard.cumulative * np.exp(predictor.constant), expected["hazard"], rtol=1e-7)


@pytest.mark.parametrize(("name", "ties"), CASES)
def test_a_fit_its_baselines_and_its_pairs_match_coxph(name, ties):
    check_against_coxph(name, ties)


@pytest.mark.parametrize("shape", [{"in_layers": True}, {"longest_list": 0, "many_slots": 0}, {"sums_by_time": 1}])
def test_every_form_of_the_sums_matches_coxph(monkeypatch, shape):
    monkeypatch.setitem(SHAPES, "duckdb", replace(SHAPES["duckdb"], **shape))
    check_against_coxph("weighted", "efron")


@pytest.mark.spark
def test_spark_matches_coxph(spark):
    check_against_coxph("start_stop", "efron", engine="spark")


@pytest.mark.parametrize(("name", "ties"), CASES)
def test_the_lasso_and_its_grouped_deviance_match_glmnet(name, ties):
    (data, settings), expected = case(name), reference("strata")[ties][name]
    with problem_of(data, settings, ties=ties) as problem:
        loss = Loss("grouped_deviance")
        *folds, full = ElasticNet(make_study({}).net, loss).paths(problem, np.array(reference("strata")["lambdas"]))
        matrices = [design.matrix for design in problem.designs]
        losses = [score_fold(problem, matrices[k], k + 1, path.betas, loss)[0] for k, path in enumerate(folds)]
    assert_allclose(full.betas, expected["path"], rtol=0, atol=1e-6)
    assert_allclose(losses, expected["grouped_deviance"], rtol=0, atol=1e-6)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_no_digit_of_one_stratum_reaches_the_next(ties):
    """A constant that is added to a stratum's eta cancels, even where its risks dwarf its neighbours' by e^120."""
    data = synthetic(300, flags=9).assign(site=lambda d: d.index % 5, fold=lambda d: d.index % 3, shift=0.0)
    sums = []
    for shift in (0.0, 60.0 * (-1) ** data["site"]):
        with problem_of(data.assign(shift=shift), {"offset": "shift", "ties": ties}) as problem:
            sums.append(exact(problem.table, problem.whole.matrix, np.linspace(-0.5, 0.5, 11)))
    for plain, shifted in zip(*sums):
        assert_allclose(shifted, plain, rtol=0, atol=1e-10)


def test_a_thousand_matched_pairs_take_no_more_queries_than_ten_sites():
    data, queries = synthetic(2000).assign(fold=lambda d: d.index // 2 % 3), []
    for site in (data.index % 10, data.index // 2):
        with problem_of(data.assign(site=site), {}) as problem:
            (fit,) = fit_cox(problem, [problem.whole])
            queries.append(problem.table.engine.queries - fit.passes)
    oracle = PHReg(data["time"], data[problem.candidates], status=data["event"], strata=site, ties="efron")
    assert_allclose(oracle.score(fit.b), 0, atol=1e-8)
    assert_allclose(np.linalg.inv(fit.V), -oracle.hessian(fit.b), rtol=0, atol=1e-4)
    assert queries[1] <= queries[0]


def test_a_first_guess_is_the_scatter_of_its_events_within_strata():
    data = synthetic(flags=10).assign(site=lambda d: d.index % 7, fold=lambda d: 1 + d.index % 3)
    data["n0"] += 3 * data["site"]
    with problem_of(data, {}) as problem:
        guesses = [guess.information for guess in problem.guesses(problem.designs)]
    for held_out, guess in zip([1, 2, 3, None], guesses, strict=True):
        events = data[(data["event"] == 1) & (data["fold"] != held_out)]
        centred = events[problem.candidates] - events.groupby("site")[problem.candidates].transform("mean")
        assert_allclose(guess, centred.T @ centred * len(events) / (len(events) - 7), rtol=0, atol=1e-8)


@pytest.mark.parametrize("metric", ["deviance", "concordance"])
def test_a_held_out_loss_compares_patients_of_one_stratum(metric):
    (data, settings), beta = case("plain"), np.array([-0.03, 0.0101])
    with problem_of(data, settings) as problem:
        (loss,), _ = score_fold(problem, problem.designs[0].matrix, 1, beta[None], Loss(metric))
    test = data[data["fold"] == 1]
    if metric == "deviance":
        oracle = PHReg(test["stop"], test[["a", "b"]], status=test["event"], strata=test["site"], ties="efron")
        expected = -2 * (oracle.loglike(beta) - oracle.loglike(0 * beta)) / test["event"].sum()
    else:
        scored = test.assign(eta=test[["a", "b"]] @ beta, order=2 * test["stop"] - test["event"])
        pairs = scored[scored["event"] == 1].merge(scored, on="site").query("order_x < order_y")
        expected = (1 - np.sign(pairs["eta_x"] - pairs["eta_y"]).mean()) / 2
    assert loss == pytest.approx(expected, abs=1e-12)


def test_brier_takes_each_patients_own_baseline_and_leaves_out_a_stratum_that_training_lacks():
    """Nobody in the fold is censored before 3, so the score is a plain mean. Site c has no event in training."""
    training = {"time": [1, 4, 2, 2, 4, 4], "event": [1, 0, 1, 1, 0, 0], "site": list("aabbbc"), "fold": 2}
    test = {"time": [1, 4, 2, 4, 4, 1], "event": [1, 0, 1, 1, 0, 1], "site": list("aabbcd"), "fold": 1}
    data = pd.concat(map(pd.DataFrame, (training, test)), ignore_index=True).assign(x=lambda d: d.index % 3)
    with problem_of(data, {}) as problem:
        (loss,), _ = score_fold(problem, problem.designs[0].matrix, 1, np.zeros((1, 1)), Loss("brier", [2.5, 3]))
    survival = np.exp(-np.array([1 / 2, 1 / 2, 1 / 3 + 1 / 2, 1 / 3 + 1 / 2, 0]))
    assert loss == pytest.approx(np.mean((survival - [0, 1, 0, 1, 1]) ** 2), abs=1e-12)


def test_brier_is_refused_when_the_folds_are_the_strata():
    data = synthetic(90).assign(site=lambda d: d.index % 3, fold=lambda d: d.index % 3)
    with problem_of(data, {}) as problem, pytest.raises(FitError, match="a stratum that the other folds have"):
        score_fold(problem, problem.designs[0].matrix, 1, np.zeros((1, 6)), Loss("brier", [10, 20]))


def test_pairs_that_the_folds_part_are_refused_and_the_remedy_works():
    data = synthetic(400).assign(pair=lambda d: d.index // 2)
    with pytest.raises(FitError, match=r"another patient of its stratum at risk.*--cluster"):
        run(data.assign(fold=data.index % 3), strata=["pair"], fold_column="fold")
    assert run(data, strata=["pair"], cluster="pair", folds=3).results.stages[0].mean_loss.min() < 0
