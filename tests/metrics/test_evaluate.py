"""One function judges a model on any patients, however they were chosen."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from judging import fitted, judged, table
from numpy.testing import assert_allclose
from support import run, synthetic

from lsa_duck.cohort.load import load_cohort
from lsa_duck.engine.shape import SHAPES
from lsa_duck.evaluate import findings
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.run.pipeline import open_source
from lsa_duck.stored import storage
from lsa_duck.stored.performance import Assessment

HORIZONS = [20.0, 60.0]
TERMS = {"covariates": ["n0", "f0"], "horizons": HORIZONS, "thresholds": [0.3]}
COMPETING = {"event_value": 1, "competing": [2]}
NUMBERS = ["estimate", "lower", "upper"]


@pytest.fixture(scope="module")
def model():
    return fitted(synthetic(400), **TERMS)


def with_competing(data):
    return data.assign(event=data.event * np.where(np.arange(len(data)) % 3, 1, 2))


@pytest.mark.parametrize("settings", [{}, COMPETING | {"strata": ["f3"]}], ids=["plain", "competing in strata"])
def test_a_held_out_fold_gets_the_figures_of_an_external_cohort(settings):
    data = synthetic(450).assign(part=lambda d: 1 + d.index % 4 // 2, n1=lambda d: d["n1"].mask(d.index % 7 == 0))
    data = with_competing(data) if settings else data
    shared = settings | {"missing": "mean", "covariates": ["n0", "n1", "f0"], "horizons": HORIZONS, "thresholds": [0.3]}
    fixed = shared | {"method": "coxnet", "penalizers": [0.02], "tol": 1e-11}
    results = run(data, fold_column="part", subgroups=["part"], **fixed).results
    with open_source(data, results.settings) as source:
        performance = measure_performance(load_cohort(source, results.settings), results)
    external = table(judged(run(data[data.part != 2], folds=2, **fixed).model, data[data.part == 2], **shared))
    assert_allclose(table(performance.assessment, "part=2").estimate, external.estimate, rtol=0, atol=1e-6)
    assert_allclose(performance.brier[1], external.estimate["brier"], rtol=0, atol=1e-7)
    assert_allclose(1 - performance.brier[1] / performance.null_brier[1], external.estimate["ipa"], rtol=0, atol=1e-6)


def test_the_folds_of_new_patients_do_not_change_their_encodings():
    def with_codes(seed):
        data = synthetic(600, seed)
        return data.assign(code=np.floor(2 * data.pop("n0")).clip(-3, 3).astype(str))

    model = run(with_codes(0), encode=["code"], encoder_penalty=0.005, folds=3).model
    assert model.beta[model.preprocessing.names.index("code")]
    one, other = (table(judged(model, with_codes(1), encode=["code"], folds=3, seed=seed)) for seed in (1, 2))
    assert_allclose(one.estimate, other.estimate, rtol=0, atol=1e-9)


def test_an_interval_comes_from_the_estimates_own_derivatives():
    """Each group is the same patients, with one of them a little heavier."""
    model, nudge = fitted(with_competing(synthetic(400)), **TERMS | COMPETING), 1e-6
    data = with_competing(synthetic(40, seed=3)).drop(columns="patient_id")
    data = data.assign(time=np.ceil(data.time / 10) * 10, w=1 + data.index % 3 / 2)
    copies = [data.assign(copy=i, w=data.w * (1 + nudge * (data.index == i))) for i in range(len(data) + 1)]
    assessment = judged(model, pd.concat(copies), weights="w", subgroups=["copy"], **TERMS | COMPETING)
    *nudged, same = (table(assessment, f"copy={i}").loc[["auc", "brier", "ipa", "net_benefit"]] for i in range(41))
    errors = np.sqrt(sum(((rows.estimate - same.estimate) / nudge) ** 2 for rows in nudged))
    margins = np.maximum(same.upper - same.estimate, same.estimate - same.lower)
    assert_allclose(margins, 1.959964 * errors, rtol=1e-4)


def test_copies_of_a_patient_in_one_cluster_add_nothing(model):
    data = synthetic(200, seed=1).rename(columns={"patient_id": "person"})
    once, twice = (table(judged(model, pd.concat([data] * n), cluster="person", **TERMS)) for n in (1, 2))
    tied = ["slope", "ici", "observed_expected"]  # Efron's method and a Poisson count do see the copies.
    assert_allclose(once.drop(tied)[NUMBERS], twice.drop(tied)[NUMBERS], rtol=0, atol=1e-9)


def test_late_entry_gives_the_figures_of_those_who_began(model):
    data = synthetic(6000, seed=2, tied=False)
    late = data.assign(entry=np.random.RandomState(0).uniform(-20, 70, len(data)).clip(0)).query("entry < time")
    whole, seen = table(judged(model, data, **TERMS)), table(judged(model, late, entry="entry", **TERMS))
    whole, seen = (rows.drop(["ici", "harrell_c"]) for rows in (whole, seen))
    assert ((seen.lower < whole.estimate) & (whole.estimate < seen.upper)).all()


def test_changing_covariates_get_only_the_figures_that_need_no_risk(model):
    data = synthetic(300, seed=1).assign(entry=0.0)
    long = data[data.time > 10]
    split = pd.concat([data[data.time <= 10], long.assign(time=10, event=0), long.assign(entry=10.0)])
    whole, rows = table(judged(model, data, **TERMS)), table(judged(model, split, entry="entry", **TERMS))
    given = ["harrell_c", "uno_c", "slope"]
    assert_allclose(rows.estimate[given], whole.estimate[given], rtol=0, atol=1e-9)
    assert_allclose(rows.upper[given], whole.upper[given], rtol=0, atol=2e-3)
    assert rows.index.equals(whole.index)
    assert set(rows.drop(given).reason) == {findings.CHANGING}


def test_a_figure_that_cannot_be_given_says_why(model):
    data = synthetic(300, seed=1)
    kind = np.select([data.index < 200, data.time < 20, data.event == 0], ["usual", "brief", "eventless"], "usual")
    data = data.assign(kind=kind, event=data.event.mask((kind == "brief") & (data.time > 14), 0))
    assessment = judged(model, data, subgroups=["kind"], **TERMS)
    assert set(table(assessment, "kind=brief").reason[["brier", "auc", "net_benefit"]]) == {findings.NOT_REACHED}
    assert set(table(assessment, "kind=eventless").reason[["auc", "slope", "ici"]]) == {findings.NO_EVENTS}
    for group in assessment.groups:
        assert all((figure.estimate is None) == bool(figure.reason) for figure in group.figures)
    assert storage.to_json(storage.from_builtins(storage.to_builtins(assessment), Assessment)) == storage.to_json(
        assessment
    )


def test_patients_of_an_unseen_stratum_are_counted_and_ranked():
    data = synthetic(450).assign(site=lambda d: np.array(["c", "a", "b"])[d.index % 3])
    settings = TERMS | {"strata": ["site"]}
    model = fitted(data[data.site != "a"], **settings)
    assessment = judged(model, data, subgroups=["site"], **settings)
    assert list(assessment.unscored.values()) == [150, 150]
    assert [at.without_risk for at in assessment.groups[0].horizons] == [150, 150]
    assert table(assessment, "site=a").estimate[["harrell_c", "slope"]].notna().all()
    assert set(table(assessment, "site=a").reason["brier"]) == {findings.NO_RISK}
    seen = table(judged(model, data[data.site != "a"], **settings))
    assert_allclose(table(assessment).estimate["brier"], seen.estimate["brier"], rtol=0, atol=1e-12)


def test_the_curves_agree_with_the_figures(model):
    data = synthetic(3000, seed=4)
    assessment = judged(model, data, **TERMS)
    at, rows = assessment.groups[0].horizons[1], table(assessment).query("horizon == 60")
    decisions, tenths = at.decisions, at.risk_groups
    assert decisions.net_benefit[decisions.thresholds == 0.3] == rows.estimate["net_benefit"]
    assert decisions.net_benefit[0] == pytest.approx(decisions.treat_all[0])
    assert tenths.tally.events.sum() == at.events == len(data.query("event == 1 and time <= 60"))
    assert tenths.tally.reached.sum() == at.reached == len(data.query("time > 60 or (time == 60 and event == 0)"))
    assert np.average(tenths.predicted, weights=tenths.tally.patients) == pytest.approx(at.expected)
    smooth = np.interp(tenths.predicted, at.calibration.predicted, at.calibration.observed)
    assert ((tenths.lower < smooth) & (smooth < tenths.upper)).sum() >= 8


def test_layers_give_the_same_figures_in_batches_of_one(model, monkeypatch):
    data = synthetic(200, seed=1)
    together = judged(model, data, subgroups=["f3"], **TERMS)
    monkeypatch.setitem(SHAPES, "duckdb", replace(SHAPES["duckdb"], ranked_rows=1, ranks_in_frames=False))
    apart = judged(model, data, subgroups=["f3"], **TERMS)
    for group in ("all", "f3=0", "f3=1"):
        assert_allclose(table(apart, group)[NUMBERS], table(together, group)[NUMBERS], rtol=0, atol=1e-9)


def test_strata_that_are_clusters_count_each_pair_once():
    """Sets of an event and one who outlasts it, so that C is the share of the sets that are ranked rightly."""
    settings = {"covariates": ["n0"], "strata": ["set"], "horizons": [1]}
    sets = np.arange(200) // 2
    data = synthetic(200).assign(set=sets, time=np.tile([1, 2], 100), event=np.tile([1, 0], 100))
    row = table(judged(fitted(data, **settings), data, cluster="set", **settings)).loc["harrell_c"]
    assert row.upper - row.estimate == pytest.approx(1.984 * np.sqrt(row.estimate * (1 - row.estimate) / 99), rel=0.04)


@pytest.mark.parametrize("covariates", [["f0"], ["f0", "f1", "f2", "f3"], ["n0"]], ids=["two risks", "some", "untied"])
def test_equal_risks_share_a_tenth_and_count_half_in_the_auc(covariates):
    data = synthetic(500, seed=5).assign(event=1, w=lambda d: 1.0 + d.index % 3)
    settings = {"covariates": covariates, "horizons": [30.0], "weights": "w"}
    model = fitted(data, **settings)
    assessment = judged(model, data, **settings)
    eta, w, case = data[covariates].to_numpy() @ model.beta, data.w.to_numpy(), data.time.to_numpy() <= 30
    higher, pairs = np.sign(np.round(eta[:, None] - eta, 12)), np.outer(w * case, w * ~case)
    assert table(assessment).estimate["auc"] == pytest.approx(np.average((1 + higher) / 2, weights=pairs), abs=1e-12)
    _, sizes = np.unique((10 * (higher > 0) @ w) // w.sum(), return_counts=True)
    assert assessment.groups[0].horizons[0].risk_groups.tally.patients.tolist() == sizes.tolist()
