"""What follows from the algebra, what a penalised model's test is of, and the awkward cohorts."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2
from support import public, run, synthetic

import lsa_duck as ld
from lsa_duck.inference.score_test import chisq_tail
from lsa_duck.stored.outputs import coefficient_table, model_files

FORMULA = "Surv(time, event) ~ n0 + f0 + f1"


@pytest.fixture(scope="module")
def data():
    return synthetic(300, flags=2, numbers=1).assign(w=lambda d: 1.0 + d.index % 4)


@pytest.fixture(scope="module")
def weighted(data):
    return ld.CoxPH(weights="w").fit(FORMULA, data=data)


def test_the_tail_of_chi_square():
    for df in (1, 2, 3, 8, 101, 2000):
        for chisq in (1e-9, 0.5, df, 3 * df + 50):
            assert chisq_tail(chisq, df) == pytest.approx(chi2.sf(chisq, df), rel=1e-9, abs=1e-300)


def test_the_scale_of_survey_weights_changes_no_interval(data, weighted):
    scaled = ld.CoxPH(weights="w").fit(FORMULA, data=data.assign(w=1000 * data["w"]))
    assert_allclose(scaled.se_, weighted.se_, rtol=1e-5)
    assert_allclose(1000 * scaled.vcov_, weighted.vcov_, rtol=1e-4)


def test_copies_in_one_cluster_add_nothing(data):
    once = ld.CoxPH("breslow", cluster="patient_id").fit(FORMULA, data=data)
    copies = pd.concat([data] * 3).rename(columns={"patient_id": "family"})
    assert_allclose(ld.CoxPH("breslow", cluster="family").fit(FORMULA, data=copies).se_, once.se_, rtol=1e-5)


def test_a_cohort_without_censoring_has_robust_intervals(data):
    whole = data.assign(event=1, start=0.0)
    by_row = ld.CoxPH(weights="w").fit(FORMULA, data=whole)
    halves = pd.concat([whole.assign(time=whole["time"] / 2, event=0), whole.assign(start=whole["time"] / 2)])
    by_patient = ld.CoxPH(weights="w").fit(FORMULA.replace("(", "(start, "), data=halves)
    assert_allclose(by_row.robust_vcov_, by_patient.robust_vcov_, rtol=1e-4)


def test_a_run_shows_robust_errors_and_selects_by_the_model_based_ones(data, weighted):
    results = run(data, formula=FORMULA, weights="w", folds=2, fractions=[0.1]).results
    (stage,) = results.stages
    assert_allclose(stage.full.V, weighted.vcov_, rtol=1e-4)
    assert_allclose([row["unpenalised_se"] for row in coefficient_table(results)], weighted.se_, rtol=1e-5)
    assert [fit.robust_V for fit in stage.folds] == [None, None]


def test_the_tables_of_a_run_hold_both_causes(data):
    status = data.assign(event=data["event"] * (1 + data.index % 2))
    found = run(status, formula=FORMULA, event_value="1", competing="2", folds=2, fractions=[0.1])
    lines = model_files(found.results, found.model)["coefficients.csv"].decode().splitlines()
    assert [line.split(",")[0] for line in lines] == ["cause", *["event"] * 3, *["competing"] * 3]
    assert [float(line.split(",")[2]) for line in lines[4:]] == found.model.competing.coefficients.tolist()


def test_a_selection_is_tested_as_its_terms_are_without_a_penalty(data):
    selection = ld.cv_coxnet(FORMULA, data=data, k=2, penalizers=[0.1], l1_ratio=1)
    assert 0 < len(selection.selected_features()) < 3
    alone = ld.CoxPH().fit("Surv(time, event) ~ " + " + ".join(selection.selected_features()), data=data)
    assert_allclose(selection.proportional_hazards()["chisq"], alone.proportional_hazards()["chisq"], rtol=1e-4)


def test_what_only_a_penalty_can_estimate_is_left_out(data):
    awkward = data.assign(both=data["f0"] + data["f1"], never=(1 - data["event"]) * (data.index % 5 == 0))
    ridge = ld.CoxNet(0.05, 0.0, min_events=0).fit(FORMULA + " + both + never", data=awkward)
    assert len(ridge.selected_features()) == 5
    test, plain = ridge.proportional_hazards(), ld.CoxPH().fit(FORMULA, data=data).proportional_hazards()
    assert test["term"].tolist() == plain["term"].tolist()
    assert_allclose(test["chisq"], plain["chisq"], rtol=1e-4)
    with pytest.raises(ld.LsaDuckError, match="The model has no terms"):
        ld.CoxNet(10.0, 1.0).fit(FORMULA, data=data).proportional_hazards()


def test_a_period_without_a_flags_events_has_no_ratio_for_it(data):
    early = data.assign(f1=data["f1"] * ((data["time"] < 10) | (data["event"] == 0)))
    table = ld.CoxPH().fit(FORMULA, data=early).hazard_ratios_by_period()
    assert table.groupby("term")["hazard_ratio"].count().to_dict() == {"n0": 3, "f0": 3, "f1": 1}


def test_events_at_one_time_say_nothing_of_a_drift(data):
    test = ld.CoxPH().fit(FORMULA, data=data.assign(time=2 - data["event"])).proportional_hazards()
    assert (test["df"].tolist(), test["p"].tolist(), test["drift"].count()) == ([0] * 4, [1] * 4, 0)


def test_a_column_that_is_set_aside_reads_as_missing(data):
    summary = ld.CoxPH().fit(data=data.assign(w=1)).summary()
    assert summary.to_frame().set_index("term").loc["w"].isna().all()
    assert next(line for line in str(summary).splitlines() if line.startswith("w ")).split()[1:] == ["NA"] * 7


def test_a_pickle_needs_the_data_of_its_fit_again(monkeypatch):
    monkeypatch.setattr("lsa_duck.run.single.FEW_ROWS", 0)
    lung = public("lung").assign(note="a patient's own words")
    fit = ld.CoxPH().fit("Surv(time, status == 2) ~ age + sex", data=lung)
    stored = pickle.dumps(fit)
    assert b"own words" not in stored
    opened = pickle.loads(stored)
    assert opened.summary().concordance is None
    assert round(opened.summary(data=lung).concordance, 3) == 0.603
    with pytest.raises(ld.LsaDuckError, match="Pass the data of the fit again"):
        opened.proportional_hazards()
    with pytest.raises(ld.LsaDuckError, match="not the data of the fit"):
        opened.proportional_hazards(data=lung[1:])
    with pytest.raises(ld.LsaDuckError, match="'km' or 'identity'"):
        opened.proportional_hazards("log", data=lung)
    assert np.round(opened.proportional_hazards(data=lung)["chisq"], 2).tolist() == [0.21, 2.61, 2.77]
