"""Plant what must not leave the enclave, and look for it on the page."""

import re

import numpy as np
import pandas as pd
import pytest
from support import synthetic

from lsa_duck.disclosure.assessment import risk_groups
from lsa_duck.disclosure.condition import public_condition
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.stored.performance import RiskGroups, Tally

HIDDEN = "hidden"


def mentions(page, count):
    """Whether the page's text has this whole number, other than within a longer one or as the count of queries."""
    return bool(re.search(rf"(?<![\w.,−])(?:{count:,}|{count})(?![\w%]|[.,]\d| queries)", page.text))


def marked(data, count, events=None):
    """A flag for `count` patients, about half of them with an event."""
    events = count // 2 if events is None else events
    chosen = [*data.index[data.event == 1][:events], *data.index[data.event == 0][: count - events]]
    return data.index.isin(chosen).astype(int)


def test_no_id_date_or_extreme_value_is_on_the_page(report):
    data = synthetic(1000)
    data.loc[0, ["time", "n1"]] = [8642, 97531.0]
    data["began"] = pd.Timestamp("1987-03-04") + pd.to_timedelta(data.index, "D")
    data["ended"] = data.began + pd.to_timedelta(data.time, "D")
    page = report(
        data.drop(columns="time"),
        index_date="began",
        end_date="ended",
        horizons=[30, 149],
        method="coxnet",
        vouch=["n1"],
    )
    assert not any(str(patient) in page.text for patient in data.patient_id)
    assert not re.search(r"19\d\d-\d\d|8,?642|97,?5\d\d", page.text)
    assert page.row("n1") == [HIDDEN]  # one patient makes its SD
    assert "Brier score at 30 days" in page.text and "Brier score at 149" not in page.text


def test_a_few_dropped_rows_cannot_be_had_by_subtraction(report):
    data = synthetic(1007)
    data.loc[:6, "n0"] = np.nan
    page = report(data, missing="drop")
    assert "hidden rows in the extract hidden excluded for a missing value 1,000 patients" in page.text
    assert [HIDDEN, "row excluded"] in [row[1:] for row in page.rows if row[0] == "n0"]
    assert not mentions(page, 1007)


def test_the_causes_of_exclusion_do_not_reveal_each_other(report):
    data = synthetic(1000)
    data.loc[:136, "n0"] = data.loc[100:139, "n1"] = np.nan  # 140 rows go, and 3 of them for n1 alone
    page = report(data, missing="drop")
    assert mentions(page, 140) and not mentions(page, 137)


@pytest.mark.parametrize("rare", [0, 1])
def test_few_events_or_few_censored_in_balanced_folds_hide_the_totals(report, rare):
    data = synthetic(1000)
    data["event"] = np.where(data.index < 43, rare, 1 - rare)
    page = report(data, covariates=["n0"])
    assert page.row("All")[:3] == ["1,000", HIDDEN, HIDDEN]
    assert not mentions(page, 43) and not mentions(page, 957)


def test_one_small_fold_hides_the_others_and_the_floor(report, check):
    data = synthetic(1000)
    data["site"] = np.where(marked(data, 8), "c", np.where(data.index % 2, "a", "b"))
    page = report(data, [check(key="balance", status="SHOWN", figure=277.0)], fold_column="site")
    assert [row[1:] for row in page.rows if len(row) == 6 and row[0] in ("1", "2", "3")] == [[HIDDEN] * 5] * 3
    assert page.row("All")[0] == "1,000" and not mentions(page, 992) and not mentions(page, 277)
    assert [row[7] for row in page.rows if row[0] == "Fold 3"] == [HIDDEN]
    assert page.row("Harrell’s C (0.5 is chance)")[-1] == HIDDEN  # Its denominator counts the fold's pairs.


def test_a_tiny_cohort_hides_its_size_even_in_the_timings(report):
    page = report(synthetic(47), covariates=["n0"])
    assert not mentions(page, 47) and page.row("n0") == [HIDDEN]


def test_means_that_count_few_patients_are_hidden(report):
    data = synthetic(1000)
    data["seven"], data["all_but_seven"] = marked(data, 7), 1 - marked(data, 7, events=5)
    data["thirty"], data["one_or_two"] = marked(data, 30), 1 + marked(data, 9)
    data["region"] = np.where(marked(data, 10, events=9), "a", np.where(data.index % 2, "b", "c'\\"))
    data["gappy"] = data.n1.where(marked(data, 8, events=6) == 0).to_numpy() ** 2
    settings = {"missing": "median", "missing_indicators": True, "method": "coxnet", "penalizers": [0.05, 0.01]}
    page = report(data, **settings)
    for name in ("seven", "all_but_seven", "one_or_two", "region[b]", "gappy[(missing)]"):
        assert page.row(name) == [HIDDEN]
    assert page.row("thirty") == ["0.03"]
    assert HIDDEN not in page.row("f0") + page.row("n0")


def test_start_stop_rows_are_counted_as_patients(report):
    data = synthetic(400).assign(start=0.0, flag=lambda frame: marked(frame, 8))
    first = data.assign(time=data.time / 2, event=0)
    page = report(pd.concat([first, data.assign(start=first.time)]), entry="start", covariates=["n0", "flag"])
    assert page.row("flag")[-1] == HIDDEN and HIDDEN not in page.row("n0")


def test_a_limit_shows_only_with_enough_patients_beyond_it(report):
    page = report(synthetic(1000), columns={"n0": {"winsorize": 0.005}, "n1": {"winsorize": 0.05}})
    assert page.row("n0 upper limit") == page.row("n0 lower limit") == [HIDDEN]
    assert float(page.row("n1 upper limit")[-1]) == round(synthetic(1000).n1.quantile(0.95), 2)


def test_the_median_of_a_few_known_values_is_hidden(report):
    data = synthetic(1000)
    data["lab"] = (4321 + data.n1).where(marked(data, 15) == 1)
    page = report(data, missing="median", method="coxnet", penalizers=[0.05])
    assert page.row("lab missing values become (median)") == [HIDDEN] and "4,32" not in page.text


def test_a_rare_level_is_neither_named_nor_counted(report):
    data = synthetic(1000)
    data["region"] = np.where(data.index == 5, "Lonely Island", np.where(data.index % 2, "b", "c"))
    page = report(data)
    assert page.row("region held-out rows at an unseen level") == [HIDDEN]
    assert "Lonely" not in page.html


def test_a_check_that_counts_patients_hides_small_figures(report, check):
    counted = check(status="FAIL", figure=250.0, by_fit={"a": 250.0, "b": 3.0, "c": 0.0}, counts_patients=True)
    assert "a: hidden b: hidden c: 0" in report(synthetic(), [counted]).text


def test_the_threshold_is_an_option(report):
    data = synthetic(1007)
    data.loc[:6, "n0"] = np.nan
    assert "1,007 rows in the extract 7 excluded" in report(data, missing="drop", suppress_below=5).text
    off = report(data, missing="drop", suppress_below=0)
    assert len(off.row("n0")) == 6 and "Suppression is off" in off.text and 'class="hidden"' not in off.html


def test_tenths_with_few_events_or_survivors_are_merged():
    risk, events = np.linspace(0.05, 0.95, 10), np.array([0, 2, 10, 12, 18, 18, 18, 18, 18, 18])
    tally = Tally(np.full(10, 40), events, np.zeros(10), np.array([18] * 9 + [4]))
    tenths = RiskGroups(risk, risk, risk - 0.04, risk + 0.04, tally)
    groups = risk_groups(tenths, [], Threshold(11))
    assert [group.tenths for group in groups] == ["1–3", "4", "5", "6", "7", "8", "9–10"]
    assert groups[-1][1:] == pytest.approx((0.9, 0.9, 0.9 - 0.04 / 2**0.5, 0.9 + 0.04 / 2**0.5))
    assert risk_groups(tenths, [], Threshold(500)) == []
    assert len(risk_groups(tenths, [], Threshold(0))) == 10
    # By a later horizon, each tenth has had three more events.
    later = RiskGroups(risk, risk, risk, risk, Tally(tally.patients, events + 3, *[np.zeros(10)] * 2))
    assert [group.tenths for group in risk_groups(tenths, [later], Threshold(11))] == ["1–4", "5–10"]


@pytest.mark.parametrize(
    ("condition", "shown"),
    [
        ("year between 2018 and 2020 or score2 < 0.5", "year between 2018 and 2020 or score2 < 0.5"),
        ("began >= '2020-03-14' or day > 20200314 -- Zembla", "began >= ? or day > ? ?"),
        ("site in ('it''s', 17) or \"ward 9\" = 4 or bed <> 7", 'site in (?, ?) or "ward 9" = ? or bed <> ?'),
        ('"MRN" > 812 and age > 65', '"MRN" > ? and age > ?'),
    ],
)
def test_a_condition_keeps_only_its_short_bounds(condition, shown):
    assert public_condition(condition, ["mrn"]) == shown
