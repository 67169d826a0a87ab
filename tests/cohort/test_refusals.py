import numpy as np
import pandas as pd
import pytest
from support import run, synthetic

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
    "unknown setting": (DATA, {"winsorise": 0.1}, "Unknown setting 'winsorise'. Did you mean 'winsorize'"),
    "unknown choice": (DATA, {"ties": "exact"}, "'efron', 'breslow'"),
    "strata": (DATA, {"formula": "Surv(time, event) ~ n0 + strata(f0)"}, "cannot hold 'strata"),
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
