"""Strata, kept terms, competing events, --censor-at and subgroups, from the extract to the cohort's rows."""

import numpy as np
import pandas as pd
import pytest
from loading import cohort_of
from numpy.testing import assert_allclose
from support import synthetic

import lsa_duck as ld
from lsa_duck.cli.starter import write_starter
from lsa_duck.errors import LsaDuckError
from lsa_duck.extract.strata import stratum_levels
from lsa_duck.run.pipeline import open_source
from lsa_duck.run.screen import screened_cohort
from lsa_duck.settings.study import make_study

DATA = synthetic(400, flags=2)
STATUS = DATA.event.where(DATA.event == 0, 1 + (np.arange(400) % 3 == 0))
CODED = DATA.assign(event=STATUS)
WORDS = DATA.assign(event=STATUS.map({0: "alive", 1: "Relapse", 2: "died"}))
LEFT = "Surv(time, event) ~ "


def test_no_two_strata_share_a_label_and_labels_give_back_their_levels():
    pairs = [("x, b=y", "z"), ("x", "y, b=z"), ("x,", "z"), ("x", "z"), ("it's", "${z}")]
    a, b = zip(*pairs * 80)
    cohort, rows = cohort_of(DATA.assign(a=a, b=b), strata=["A", "b"])
    assert len(cohort.strata) == 5 and "a=x, b=z" in cohort.strata
    assert rows.groupby(["stratum", np.arange(400) % 5]).ngroups == 5
    assert list(cohort.strata.values()) == rows.groupby("stratum").stop.max().tolist()
    levels = stratum_levels(cohort.roles["stratum"], cohort.strata)
    assert {name: set(found) for name, found in levels.items()} == {"a": set(a), "b": set(b)}
    assert list(cohort.variables) == ["n0", "n1", "f0", "f1"]


def test_a_stratum_is_spelled_as_a_code_and_numbered_by_value():
    data = DATA.assign(site=np.resize([10.0, 2.0, np.nan], 400))
    cohort, rows = cohort_of(data, formula=LEFT + ". + strata(site)", missing_outcome="drop")
    assert list(cohort.strata) == ["2", "10"]
    assert rows.stratum.tolist() == (data.site.dropna() == 10).tolist()


def test_keep_takes_a_columns_main_effects_or_a_terms_label():
    formula = LEFT + "rcs(n0, 4) + exp(n0) + I(n0 * n1) + n0:f0 + f0 * f1"
    cohort, _ = cohort_of(DATA, formula=formula, keep=["N0", "f1:f0"])
    assert cohort.forced == {("rcs(n0, 4)",), ("exp(n0)",), ("f0", "f1")}
    cohort, _ = cohort_of(DATA, keep=["f0"])
    assert [name for name, variable in cohort.variables.items() if not variable.implied] == ["f0"]


def test_splines_carry_their_knots_and_pmin_keeps_what_is_missing():
    data = DATA.assign(n1=DATA.n1.mask(DATA.f0 == 1))
    formula = LEFT + "rcs(n0) + rcs(pmin(n0, n1, 0.5), c(1, -1, 0)) + pmax(n1, 0) + cluster(f1)"
    cohort, rows = cohort_of(data, formula=formula, missing="median", with_folds=False)
    assert [variable.knots for variable in cohort.variables.values()] == [5, (-1, 0, 1), None]
    assert_allclose(rows.v1, np.minimum(np.minimum(data.n0, data.n1), 0.5))
    assert_allclose(rows.v2, np.maximum(data.n1, 0))
    assert rows.cluster.tolist() == data.f1.tolist()


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (CODED, {"event_value": 1, "competing": 2}),
        (CODED, {"competing": ["2"]}),
        (CODED, {"formula": "Surv(time, event == 1) ~ n0", "competing": 2}),
        (WORDS, {"event_value": "relapse", "competing": "DIED"}),
        (WORDS, {"formula": "Surv(time, event == 'Relapse') ~ n0", "competing": ["died"]}),
    ],
)
def test_censoring_at_a_time_keeps_the_events_at_that_very_time(data, settings):
    _, rows = cohort_of(data.assign(time=data.time * 0.1), censor_at=1.2, **settings)
    assert ((DATA.time == 12) & (STATUS == 1)).any() and 12 * 0.1 > 1.2
    assert_allclose(rows.stop, np.minimum(DATA.time, 12) / 10, rtol=1e-15)
    assert (rows.event + 2 * rows.competing).tolist() == STATUS.where(DATA.time <= 12, 0).tolist()


def test_rows_that_start_too_late_are_left_out_and_counted():
    data = DATA.assign(start=DATA.time // 2)
    cohort, rows = cohort_of(data, entry="start", censor_at=20)
    assert rows.patient.tolist() == data.patient_id[data.start < 20].tolist()
    assert (cohort.flow.late_rows, cohort.flow.dropped_rows) == ((data.start >= 20).sum(), 0)


def test_subgroups_change_no_fold_and_drop_no_row():
    data = DATA.drop(columns="patient_id").assign(site=np.resize(["a", "b", None], 400))
    plain, before = cohort_of(data, exclude=["site"], missing="drop")
    cohort, rows = cohort_of(data, exclude=["site"], missing="drop", subgroups=["site", "f0"])
    assert (cohort.checksum, rows.fold.tolist()) == (plain.checksum, before.fold.tolist())
    assert rows[cohort.subgroups["site"]].tolist() == data.site.fillna("(missing)").tolist()
    assert "f0" in cohort.variables


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (CODED, {}, "neither 0 nor 1 .* --event-value 1 --competing 2"),
        (CODED, {"event_value": 1}, "3 different values.*--competing none"),
        (CODED, {"formula": "Surv(time, event == 1) ~ n0", "censor_at": 1}, "3 different values"),
        (WORDS, {"event_value": "relapse"}, "3 different values"),
        (CODED, {"event_value": 1, "competing": [1, 2]}, "both the event and a competing one"),
        (CODED, {"event_value": 1, "competing": 3}, "'3', which no row"),
        (CODED.assign(event=STATUS + 1), {"competing": 3}, "neither 0 nor 1"),
        (DATA.assign(event=[2, 2, 2, *DATA.event[3:]]), {"competing": 2}, "Too few competing events"),
        (DATA, {"keep": ["nn0"]}, "Did you mean 'n0'"),
        (DATA, {"keep": ["n1"], "covariates": ["n0"]}, "'n1', which is not a candidate. Add it"),
        (DATA, {"strata": ["f0"], "covariates": ["n0", "f0"]}, "'f0': the strata's own baselines"),
        (DATA, {"strata": ["event"]}, "of the outcome"),
        (DATA.assign(s=DATA.f0.mask(DATA.f1 == 1)), {"strata": ["s"]}, "'s' is missing in"),
        (DATA, {"subgroups": ["n0"]}, "more than 50 values"),
        (DATA, {"formula": LEFT + "rcs(n0, 8)"}, "not a spline"),
        (DATA, {"formula": LEFT + "rcs(n0, c(0, 1, 1))"}, "not a spline"),
        (DATA, {"formula": LEFT + "log(rcs(n0))"}, "terms of their own"),
        (DATA, {"formula": LEFT + "pmin(log(n0), 1)"}, "outside its function's domain"),
        (DATA, {"formula": LEFT + "n0 + cluster(f0) + cluster(f1)"}, "one cluster"),
    ],
)
def test_what_has_no_sound_meaning_is_refused(data, settings, message):
    with pytest.raises(LsaDuckError, match=message):
        cohort_of(data, **settings)


def test_arrays_are_held_to_the_rule_of_three_codes():
    outcome = ld.Surv(CODED.time, CODED.event == 1)
    with pytest.raises(LsaDuckError, match="three or more values of 'event'"):
        ld.CoxPH().fit(outcome, ["n0"], data=CODED)
    by_array = ld.CoxPH(competing="none").fit(outcome, ["n0"], data=CODED, strata=CODED.f0.to_numpy())
    by_name = ld.CoxPH(event_value=1, competing=2, strata="f0").fit(ld.Surv(CODED.time, STATUS), ["n0"], data=CODED)
    assert_allclose(by_array.coef_, by_name.coef_)


def test_init_marks_a_status_with_three_codes(tmp_path):
    CODED.to_csv(tmp_path / "cohort.csv", index=False)
    write_starter(str(tmp_path / "cohort.csv"), tmp_path / "study.toml", {"event_value": 1})
    assert "CHOOSE: the event has 3 codes" in (tmp_path / "study.toml").read_text()


def screened(data, **settings):
    study = make_study(settings)
    with open_source(data, study) as source:
        return screened_cohort(source, study)


def test_a_give_away_hides_behind_neither_competing_events_nor_early_censoring():
    leaks = {"any_cause": STATUS > 0, "competed": STATUS == 2, "shortened": np.minimum(DATA.time, 15)}
    with pytest.raises(LsaDuckError) as refusal:
        screened(CODED.assign(**leaks), competing=2, censor_at=15)
    assert {problem.split("'")[1] for problem in refusal.value.problems} == set(leaks)


def test_a_strong_predictor_of_both_causes_is_no_give_away():
    random = np.random.RandomState(1)
    frailty = random.standard_normal(1000)
    times = random.standard_exponential((3, 1000)) / np.exp(np.outer([0, 1.8, 1.8], frailty) - [[2], [0], [0]])
    data = pd.DataFrame({"time": times.min(axis=0), "event": times.argmin(axis=0), "frailty": frailty})
    assert list(screened(data, competing=2).variables) == ["frailty"]
