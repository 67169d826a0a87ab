"""The ways of arranging one sum for speed must all give the same answer."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.duration.hazard_regression import PHReg
from support import run, synthetic

import lsa_duck as ld
from lsa_duck.cohort.load import load_cohort
from lsa_duck.engine.shape import SHAPES
from lsa_duck.methods.problem import prepare
from lsa_duck.risk.information import exact, exacts
from lsa_duck.risk.table import RiskTable
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import make_study


def reshape(monkeypatch, dialect="duckdb", **changes):
    monkeypatch.setitem(SHAPES, dialect, replace(SHAPES[dialect], **changes))


@pytest.mark.parametrize(
    "setting",
    [
        {"longest_list": 0},
        {"many_slots": 0},
        {"sums_by_time": 7},
        {"joins_per_step": 1},
        {"spare_bytes": 0, "shares_patient_rows": False},
        {"list_columns": 2, "list_uses": 1},
        {"array_rows": 0, "cells_per_query": 1},
        {"tile": 2, "sums_per_query": 9},
    ],
    ids=lambda setting: next(iter(setting)),
)
@pytest.mark.parametrize("tied", [True, False])
def test_the_forms_for_large_cohorts_match_statsmodels(monkeypatch, setting, tied):
    reshape(monkeypatch, **setting)
    if "joins_per_step" in setting:
        monkeypatch.setattr("lsa_duck.engine.duckdb.COLUMNS_BY_CODE", 1)
    data = synthetic(400, flags=18, numbers=5, tied=tied)
    rare = np.random.RandomState(0).random_sample((len(data), 8)) < 0.07
    data[[f"f{j}" for j in range(8)]] = rare.astype(int)
    oracle = PHReg(data["time"], data.iloc[:, 3:], status=data["event"], ties="efron").fit(tol=1e-13)
    fit, errors = ld.CoxPH().fit(data=data), np.asarray(oracle.bse)
    assert_allclose((fit.coef_ - oracle.params) / errors, 0, atol=1e-7)
    assert_allclose((fit.vcov_ - oracle.cov_params()) / np.outer(errors, errors), 0, atol=1e-5)


@pytest.mark.parametrize(
    "settings", [{"missing": "median"}, {"missing": "mean", "method": "coxnet", "penalizers": [0.2, 0.01]}]
)
def test_models_in_layers_match_models_side_by_side(monkeypatch, settings):
    data = synthetic(flags=10).assign(
        n0=lambda d: d["n0"].mask(d.index % 7 == 0), w=lambda d: 1 + d.index % 3, start=lambda d: d["time"] // 3
    )
    settings = settings | {"weights": "w", "entry": "start", "metric": "deviance"}
    reshape(monkeypatch, few_rows=0)
    beside = run(data, **settings)
    reshape(monkeypatch, in_layers=True)
    layered = run(data, **settings)
    assert_allclose(layered.results.stages[0].losses, beside.results.stages[0].losses, rtol=0, atol=1e-10)
    assert_allclose(layered.results.coefficients, beside.results.coefficients, rtol=0, atol=1e-10)
    assert_allclose(layered.model.baseline.cumulative_hazard, beside.model.baseline.cumulative_hazard, rtol=1e-9)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_a_small_fold_scores_its_whole_path_in_one_query(monkeypatch, tmp_path, ties):
    data = synthetic(flags=10).assign(w=lambda d: 1 + d.index % 3, start=lambda d: d["time"] // 3)
    settings = {"weights": "w", "entry": "start", "ties": ties, "folds": 3}
    at_once = run(data, debug_sql=str(tmp_path), **settings).results.stages[0]
    assert len(list(tmp_path.glob("*_loglik_*"))) == 3
    reshape(monkeypatch, few_rows=0)
    assert_allclose(at_once.losses, run(data, **settings).results.stages[0].losses, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("setting", "settings"),
    [
        ({}, {"strata": ["site"], "weights": "w", "entry": "start"}),
        ({"tile": 2, "few_rows": 0}, {"exclude": ["site", "w", "start", "n0"]}),
        ({"spare_bytes": 40_000, "array_rows": 0}, {"exclude": ["site", "w", "start"], "ties": "breslow"}),
    ],
)
def test_samples_summed_together_match_each_alone(monkeypatch, setting, settings):
    """Each fold imputes n0 in its own way, and f0 has no column without the first fold."""
    data = synthetic(400, flags=18, numbers=4).assign(
        fold=lambda d: 1 + d.index % 3,
        site=lambda d: d.index % 4,
        w=lambda d: 1 + d.index % 5,
        start=lambda d: d["time"] // 3,
        n0=lambda d: d["n0"].mask(d.index % 7 == 0),
        f0=lambda d: d["f0"] * (d["fold"] == 1),
    )
    reshape(monkeypatch, **setting)
    study = make_study({"fold_column": "fold", "missing": "mean"} | settings)
    with open_source(data, study) as source:
        cohort = load_cohort(source, study)
        problem, random = prepare(cohort, study, cohort.splits()), np.random.RandomState(0)
        points = [(design.matrix, random.normal(0, 0.2, design.matrix.width)) for design in problem.designs]
        assert len({matrix.width for matrix, _ in points}) == 2
        for design, point, together in zip(problem.designs, points, exacts(problem.table, points), strict=True):
            alone = exact(problem.table.subset(design.folds), *point)
            assert (together.rows, together.digest) == problem.table.census(design.folds)
            for summed, expected in zip(together[:3], alone):
                assert_allclose(summed, expected, rtol=1e-11, atol=1e-10)


@pytest.mark.parametrize("metric", ["deviance", "concordance", "brier"])
def test_a_fold_scores_alike_where_it_lies_and_as_a_copy(monkeypatch, metric):
    data = synthetic(flags=3, tied=False)
    times = {"times": data["time"].quantile([0.2, 0.5]).tolist()} if metric == "brier" else {}
    settings = {"method": "coxnet", "penalizers": [0.1, 0.01], "metric": metric, "folds": 2} | times
    in_place = run(data, **settings).results.stages[0]
    monkeypatch.setattr(RiskTable, "part", RiskTable.subset)
    assert_allclose(in_place.losses, run(data, **settings).results.stages[0].losses, rtol=0, atol=1e-12)


def test_a_first_guess_is_the_scatter_of_its_own_samples_events():
    data = synthetic(flags=18).assign(fold=lambda d: 1 + d.index % 3)
    study = make_study({"fold_column": "fold"})
    with open_source(data, study) as source:
        cohort = load_cohort(source, study)
        problem = prepare(cohort, study, cohort.splits())
        guesses = [guess.information for guess in problem.guesses(problem.designs)]
    for held_out, guess in zip([1, 2, 3, None], guesses, strict=True):
        events = data.loc[(data["event"] == 1) & (data["fold"] != held_out), problem.candidates]
        assert_allclose(guess, events.cov() * (len(events) - 1), rtol=0, atol=1e-9)


@pytest.mark.spark
def test_the_form_for_many_event_times_on_spark(spark, monkeypatch):
    data = synthetic(300)
    here = ld.CoxPH().fit(data=data)
    reshape(monkeypatch, "spark", longest_list=0, many_slots=0)
    assert_allclose(ld.CoxPH(engine="spark").fit(data=data).vcov_, here.vcov_, rtol=1e-9)


def test_narrow_integers_do_not_overflow(engine_name):
    data = synthetic(flags=1, numbers=9)
    numbers = [f"n{j}" for j in range(9)]
    data[numbers] = (40 * data[numbers]).clip(-127, 127).round()
    narrow = run(data.astype(dict.fromkeys(numbers, "int8")), folds=2, engine=engine_name)
    wide = run(data, folds=2)
    assert_allclose(narrow.results.stages[0].full.V, wide.results.stages[0].full.V, rtol=1e-9)
    assert_allclose(narrow.results.stages[0].losses, wide.results.stages[0].losses, rtol=0, atol=1e-10)
