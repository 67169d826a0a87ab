import re

import numpy as np
import pandas as pd
import pytest
from support import cli, run, synthetic

from lsa_duck.errors import LsaDuckError

DATA = synthetic(300)
FIRST_EVENT = DATA.index[DATA["event"] == 1][0]


def with_value(column, value, rows=3):
    return DATA.assign(**{column: DATA[column].astype(float).mask(DATA.index < rows, value)})


CASES = {
    "repeated id": (pd.concat([DATA, DATA[:2]]), {}, r"'patient_id' repeats: 2 patients.*--entry"),
    "negative time": (with_value("time", -1), {}, r"'time' is negative in 3 of 300 rows\. Check"),
    "missing time": (with_value("time", np.nan), {"missing": "mean"}, r"'time' is missing in 3 of 300 rows"),
    "status 1/2": (
        DATA.assign(event=DATA["event"] + 1),
        {},
        r"'event' is neither 0 nor 1 in \d+ of 300.*--event-value",
    ),
    "no events": (DATA, {"event_value": 7}, "marks no events"),
    "infinite": (with_value("n0", np.inf), {}, r"'n0' is infinite.* in 3 of 300"),
    "log of zero": (DATA, {"formula": "Surv(time, event) ~ log(f0)"}, r"'log\(f0\)' is infinite, or outside"),
    "missing": (with_value("n1", np.nan), {}, r"'n1' \(3\).*--missing median, mean, zero or drop"),
    "weights": (
        with_value("n1", 0).assign(n1=lambda d: d["n1"].abs()),
        {"weights": "n1"},
        "'n1' is zero or negative in 3",
    ),
    "text id": (DATA.assign(name=DATA["patient_id"].map("P{}".format)), {}, "'name' looks like an id: it has 300"),
    "row number": (DATA.assign(n=DATA.index), {}, "'n' looks like an id"),
    "date": (DATA.assign(seen=pd.Timestamp("2020-01-01")), {}, r"'seen'.*date"),
    "constant": (DATA.assign(same=5.4), {"covariates": ["n0", "same"]}, "'same' is constant in the whole cohort"),
    "all zero": (DATA.assign(never=0), {"covariates": ["n0", "never"]}, "'never' is constant in the whole cohort"),
    "collinear": (DATA.assign(sum=DATA["n0"] + 2 * DATA["f1"]), {}, "'sum' is collinear with 'n0', 'f1'"),
    "no events among carriers": (
        DATA.assign(rare=(DATA["event"] == 0) & (DATA.index < 40)),
        {"covariates": ["n0", "rare"]},
        "'rare' diverges in the whole",
    ),
    "one event": (
        DATA.assign(rare=(DATA["event"] == 0) | (DATA.index == FIRST_EVENT)),
        {"covariates": ["n0", "rare"], "vouch": ["rare"]},
        r"'rare' diverges in the training patients of fold \d: 0 of \d+ events.*--min-events",
    ),
    "separation": (DATA.assign(early=DATA["time"] <= 9), {"vouch": ["early"]}, "'early' diverges in the whole cohort"),
    "separation by a number": (DATA.assign(copy=DATA["time"] / 7), {"vouch": ["copy"]}, "'copy' diverges"),
    "few events": (DATA.assign(event=(DATA.index < 7).astype(int)), {}, "Too few events for 5 folds: 'event' marks 7"),
    "too wide": (
        pd.concat([DATA[:20], pd.DataFrame(np.eye(20, 1000)).add_prefix("x")], axis=1),
        {},
        "1,006 coefficients",
    ),
    "outcome as candidate": (DATA, {"covariates": ["n0", "time"]}, "'time': the id and the outcome cannot"),
    "unknown column": (DATA, {"id": "patientid"}, "no column 'patientid'. Did you mean 'patient_id'"),
    "misspelt removal": (DATA, {"formula": "Surv(time, event) ~ . - n11"}, "no column 'n11'. Did you mean 'n1'"),
    "misspelt exclusion": (DATA, {"exclude": ["n11"]}, "no column 'n11'. Did you mean 'n1'"),
    "unknown setting": (DATA, {"winsorise": 0.1}, "Unknown setting 'winsorise'. Did you mean 'winsorize'"),
    "unknown choice": (DATA, {"ties": "exact"}, "'efron', 'breslow'"),
    "strata": (DATA, {"formula": "Surv(time, event) ~ n0 * strata(f0)"}, "part of an interaction"),
    "code in a formula": (DATA, {"formula": "Surv(time, event) ~ __import__('os')"}, "cannot hold"),
    "overlap": (pd.concat([DATA, DATA[:2]]).assign(start=0), {"entry": "start"}, "previous row ends in 2 rows"),
    "split patient": (
        pd.concat([DATA.assign(start=0, k=DATA.index % 2), DATA[:1].assign(start=500, time=501, k=1)]),
        {"entry": "start", "fold_column": "k"},
        "puts 1 patients in more than one fold",
    ),
    "empty": (DATA[:0], {}, "no rows"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_refusal_names_the_cause_and_no_patient(name):
    data, settings, message = CASES[name]
    with pytest.raises(LsaDuckError, match=message) as refusal:
        run(data, **settings)
    assert "7100" not in str(refusal.value)


def test_all_problems_are_listed_at_once():
    data = pd.concat([with_value("time", -1), DATA[:2]]).assign(n0=np.inf, seen=pd.Timestamp("2020-01-01"))
    data = data.assign(event=data["event"] + 1, n1=data["n1"].mask(data["f0"] == 1))
    with pytest.raises(LsaDuckError) as refusal:
        run(data)
    assert len(refusal.value.problems) == 6


def test_faults_of_the_options_do_not_hide_those_of_the_data():
    data = with_value("n1", np.nan).assign(died=DATA["event"], site=["north", "south"] * 150)
    blocks = [{"name": "a", "columns": ["n0", "n1", "nO"]}, {"name": "b", "columns": ["n0", "died", "site"]}]
    settings = {"horizons": [1e6], "columns": {"site": {"reference": "nord"}}, "vouch": ["dead"]}
    with pytest.raises(LsaDuckError) as refusal:
        run(data, method="priority", blocks=blocks, **settings)
    expected = ["no column 'nO'", "--vouch", "more than one block", "missing in 'n1'", "no level", "away", "horizon"]
    assert [phrase in problem for phrase, problem in zip(expected, refusal.value.problems, strict=True)] == [True] * 7


def test_an_unknown_outcome_or_id_does_not_hide_the_candidates_faults():
    for unknown in ({"event": "evnt"}, {"id": "member", "exclude": ["patient_id"]}):
        with pytest.raises(LsaDuckError, match=r"(?s)no column.*'n0' is infinite.*no level.*horizon"):
            run(with_value("n0", np.inf), columns={"f0": {"reference": 7}}, horizons=[1e6], **unknown)


def test_only_a_common_level_is_suggested():
    data = DATA.assign(dx=["Huntington"] * 2 + ["asthma", "gout"] * 149)
    with pytest.raises(LsaDuckError, match="Did you mean 'asthma'"):
        run(data, columns={"dx": {"reference": "astma"}})
    with pytest.raises(LsaDuckError, match=r"no level 'Huntingdon'\. Choose another"):
        run(data, columns={"dx": {"reference": "Huntingdon"}})


def test_a_missing_outcome_is_dropped_without_the_rows_that_lack_a_lab_value():
    data = with_value("time", np.nan).assign(n1=DATA["n1"].mask(DATA.index >= 200))
    with pytest.raises(LsaDuckError, match=r"(?s)--missing-outcome drop.*--missing median"):
        run(data)
    with pytest.raises(LsaDuckError, match=r"^Values are missing in 'n1' \(100\)"):
        run(data, missing_outcome="drop")
    results = run(data, missing_outcome="drop", missing="median").results
    assert results.flow.dropped_rows == 3
    assert results.coefficients == pytest.approx(run(data[3:], missing="median").results.coefficients)


def test_dropping_beyond_the_limit_is_refused_and_each_remedy_works():
    data, settings = with_value("n1", np.nan, rows=61), {"missing": "drop", "max_dropped": 0.2}
    with pytest.raises(LsaDuckError, match=r"'n1' \(61\) would drop 61 of 300 rows.*--max-dropped 0.21"):
        run(data, **settings)
    remedies = [{"max_dropped": 0.21}, {"missing": "mean"}, {"exclude": ["n1"]}]
    assert [run(data, **settings | remedy).results.flow.dropped_rows for remedy in remedies] == [61, 0, 0]
    with pytest.raises(LsaDuckError, match=r"'n0' \(239\), 'n1' \(61\).*no row is left"):
        run(data.assign(n0=data["n0"].where(data["n1"].isna())), missing="drop")


@pytest.mark.parametrize("missing", [None, "drop", "median"])
def test_an_empty_column_that_nobody_named_is_set_aside_and_costs_no_row(missing):
    data = DATA.assign(blank=np.nan, remarks=pd.Series([None] * 300, dtype="string"))
    model = run(data, missing=missing).model
    assert {"blank", "remarks"} <= set(model.preprocessing.set_aside)
    assert model.beta == pytest.approx(run(DATA).model.beta)
    with pytest.raises(LsaDuckError, match="'blank' is missing in all 300 rows"):
        run(data, covariates=["n0", "blank"], missing=missing)


def test_every_method_drops_the_same_rows():
    data = with_value("n1", np.nan).assign(unused=np.where(DATA.index % 2, 1.5, np.nan))
    methods = [
        {"covariates": ["n0", "n1"]},
        {"formula": "Surv(time, event) ~ . - unused", "method": "coxnet", "n_penalizers": 2},
        {"method": "priority", "blocks": [{"name": "all", "columns": ["n0", "n1"], "solver": "lsa"}]},
    ]
    assert [run(data, missing="drop", **method).results.flow.dropped_rows for method in methods] == [3, 3, 3]


WITH_ROLES = DATA[["patient_id", "time", "event", "n0", "n1"]].assign(
    w=1 + DATA.index % 3, known=DATA["f0"] + 1.0, k=DATA.index % 4, family=DATA.index % 40, start=DATA["f1"] / 2
)
ROLE_SETTINGS = {"weights": "w", "fold_column": "k", "cluster": "family"}


@pytest.mark.parametrize("right", [".", "(.) + n0"])
def test_no_role_is_a_candidate_through_the_dot(right):
    formula = f"Surv(start, time, event) ~ {right} + offset(log(known))"
    assert run(WITH_ROLES, formula=formula, **ROLE_SETTINGS).results.candidates == ["n0", "n1"]


@pytest.mark.parametrize("name", ["patient_id", "event", "w", "k", "family", "known"])
def test_no_role_is_a_candidate_by_name(name):
    with pytest.raises(LsaDuckError, match=f"'{name}': the id and the outcome cannot"):
        run(WITH_ROLES, formula=f"Surv(time, event) ~ n0 + sqrt({name}) + offset(known)", **ROLE_SETTINGS)


@pytest.mark.parametrize("column", [DATA["patient_id"].map("P{}".format), DATA.index], ids=["text", "a row number"])
@pytest.mark.parametrize("identified", [True, False])
def test_each_remedy_for_a_column_like_an_id_works(column, identified):
    data = DATA.assign(key=column).drop(columns=[] if identified else ["patient_id"])
    with pytest.raises(LsaDuckError, match="looks like an id") as refusal:
        run(data)
    for option in re.findall(r"--(\w+)", str(refusal.value)):
        assert "n0" in run(data, **{option: "key" if option == "id" else ["key"]}).results.candidates


def test_the_remedies_work_on_the_command_line(tmp_path):
    data = with_value("time", np.nan).assign(died=DATA["event"], n0=DATA["n0"].mask(DATA.index == 9, 999))
    data.assign(n1=data["n1"].mask(data.index > 280)).to_csv(tmp_path / "a.csv", index=False)
    refusal = cli("fit", "a.csv", cwd=tmp_path)
    remedies = re.findall(r"(--missing-outcome|--missing|--winsorize)\s+([\w.]*\w)", refusal.stderr)
    assert (refusal.returncode, len(remedies)) == (2, 3)
    words = [word for remedy in remedies for word in remedy]
    assert cli("fit", "a.csv", *words, "--exclude", "died", cwd=tmp_path).returncode == 0


def test_a_block_may_name_an_interaction_in_any_order_and_a_column_that_is_excluded():
    blocks = [{"name": "all", "columns": ["n0", "n1", "f0", "n1:n0"], "solver": "lsa"}]
    study = {"formula": "Surv(time, event) ~ n0 * n1 + f0", "method": "priority", "blocks": blocks}
    assert run(DATA, exclude=["f0"], **study).results.candidates == ["n0", "n1", "n0:n1"]
