"""Candidates that a cross-validated run must refuse, and honest ones that it must not."""

import re

import numpy as np
import pandas as pd
import pytest
from support import public

from lsa_duck.cohort.simulate import write_demo
from lsa_duck.errors import LsaDuckError
from lsa_duck.run.pipeline import open_source
from lsa_duck.run.screen import screened_cohort
from lsa_duck.settings.study import make_study


def problems(data, **settings):
    study = make_study(settings)
    with open_source(data, study) as source:
        try:
            screened_cohort(source, study)
        except LsaDuckError as refusal:
            return list(refusal.problems)
    return []


def refused(data, phrase="", **settings):
    return {
        re.match(r"'(.*?)' |", problem)[1] or problem for problem in problems(data, **settings) if phrase in problem
    }


def follow(random, risk, scale=2000, censoring=None):
    failure = random.exponential(scale / np.exp(risk))
    censoring = random.uniform(30, 1500, len(risk)) if censoring is None else censoring
    outcome = {"time": np.ceil(np.minimum(failure, censoring)), "event": (failure <= censoring).astype(int)}
    return pd.DataFrame({"patient_id": np.arange(len(risk))} | outcome)


def patients(n, seed=0, scale=2000, censoring=None):
    random = np.random.default_rng(seed)
    age = np.round(65 + 10 * random.standard_normal(n))
    return follow(random, 0.04 * (age - 65), scale, censoring).assign(age=age), random


def give_aways(data, random):
    n, time, died = len(data), data["time"], data["event"] == 1
    end = pd.Timestamp("2015-01-01") + pd.to_timedelta(time + random.integers(730, size=n), "D")
    days = (end - pd.Timestamp("1970-01-01")).dt.days
    return {
        "days_enrolled": time + random.integers(60, size=n),
        "log_months": np.log1p(time / 30 + random.random(n)),
        "days_left": 2000 - time,
        "last_seen": end.dt.strftime("%Y%m%d").astype(int),
        "last_day": days,
        "last_second": days * 86_400,
        "death_date": np.where(died, days, 0),
        "death_day": days.where(died),
        "died": died ^ (random.random(n) < 0.01),
        "alive": ~died ^ (random.random(n) < 0.02),
        "status_code": 1 + died,
        "noisy_event": died + 0.2 * random.standard_normal(n),
        "vital_status": np.where(died, random.choice(["home", "ward"], n), random.choice(["moved", "active"], n)),
        "cause": np.where(died, random.choice(list("ABCDEF"), n), None),
        "autopsy_weight": pd.Series(random.normal(300, 40, n)).where(died & (random.random(n) < 0.6)),
        "last_pressure": pd.Series(random.normal(120, 10, n)).where(~died),
        "code": [f"C{2 * code + dead}" for code, dead in zip(random.integers(n // 10, size=n), died)],
        "quarters": "Q" + (time // 91).astype(int).astype(str),
        "stayed": time > time[died].median(),
    }


def in_spells(data):
    """Each patient's follow-up, cut every 200 days."""
    spells = data.loc[data.index.repeat(np.ceil(data["time"] / 200).astype(int))]
    start = 200 * spells.groupby("patient_id").cumcount()
    last = start + 200 >= spells["time"]
    return spells.assign(start=start, time=spells["time"].where(last, start + 200), event=spells["event"] * last)


@pytest.mark.parametrize(
    ("n", "scale", "censoring"),
    [(600, 2000, None), (2000, 400, None), (2000, 4000, 1000), (12_000, 20_000, None)],
    ids=["small", "most die", "one day of censoring", "rare events, sampled"],
)
def test_every_kind_of_give_away_is_named(n, scale, censoring):
    data, random = patients(n, scale=scale, censoring=censoring)
    leaks = give_aways(data, random)
    assert refused(data.assign(**leaks), missing="median", encode=["code"]) == set(leaks)


def test_give_aways_in_start_stop_rows(engine_name):
    data, random = patients(5000)
    leaks = give_aways(data, random)
    spells = in_spells(data.assign(**leaks))
    spells = spells.assign(
        row_event=spells["event"], visit=spells["start"] / 200, age=spells["age"] + spells["start"] / 365
    )
    spells.loc[spells["patient_id"] == 7, "age"] = 999
    settings = {"entry": "start", "missing": "median", "encode": ["code"], "engine": engine_name}
    assert refused(spells, **settings) == {*leaks, "row_event", "age"}


def test_on_the_scale_of_age_the_entry_is_honest_and_the_years_followed_are_not():
    data, _ = patients(2000)
    data = data.assign(entry=data["age"], years=data["time"] / 365, time=data["age"] + data["time"] / 365)
    data["band"] = (data["age"] // 5).astype(str) + "s"
    assert refused(data, entry="entry", covariates=["entry", "age", "band", "years"]) == {"years"}


@pytest.mark.parametrize("missing", ["drop", "median", None])
def test_the_cause_of_death_in_flchain_is_refused_whatever_is_done_with_missing_values(missing):
    assert refused(public("flchain"), "gives", time="futime", event="death", missing=missing) == {"chapter"}


def test_public_cohorts_and_the_built_in_one_pass(tmp_path):
    flchain = public("flchain")
    circulatory = flchain.assign(death=flchain["chapter"] == "Circulatory")
    for data in (flchain, circulatory):
        assert not problems(data, time="futime", event="death", exclude=["chapter"], missing="median")
    assert not problems(public("lung"), event="status", event_value=2, missing="median")
    assert not problems(public("veteran"), event="status")
    assert not problems(public("heart"), id="id", entry="start", time="stop")
    assert not problems(write_demo(tmp_path / "demo.parquet"))


@pytest.mark.parametrize("scale", [100, 2000, 200_000])
def test_strong_predictors_pass(scale):
    random = np.random.default_rng(scale)
    x, stage = random.standard_normal(6000), random.integers(4, size=6000)
    assert not problems(follow(random, 2.5 * x, scale).assign(x=x, flag=x > 1))
    assert not problems(
        follow(random, 3.0 * (stage == 3), scale).assign(flag=stage == 3, stage=stage), factors=["stage"]
    )


@pytest.mark.parametrize("scale", [100, 1000, 30_000])
@pytest.mark.parametrize("trend", [-0.08, 0.08])
def test_an_index_date_under_administrative_censoring_passes(scale, trend):
    random = np.random.default_rng(scale)
    day = random.integers(3650, size=3000)
    year = 2010 + day // 365
    data = follow(random, trend * (year - 2015), scale, 3660 - day)
    assert not problems(data.assign(year=year, day=14_610 + day, era=year < 2013, label=[f"Y{y}" for y in year]))


@pytest.mark.parametrize("n", [25, 60, 300, 10_000])
def test_noise_and_skewed_values_pass(n):
    data, random = patients(n, seed=n, scale=500)
    shapes = {
        "cost": lambda: np.exp(8 + 1.5 * random.standard_normal(n)).round(2),
        "lab": lambda: np.exp(2.2 * random.standard_normal(n)),
        "stay": lambda: random.negative_binomial(0.3, 0.2, n),
        "admissions": lambda: random.poisson(0.05, n),
        "spend": lambda: (random.random(n) < 0.1) * random.gamma(0.5, 5000, n),
        "flag": lambda: random.random(n) < 0.3,
    }
    columns = {f"{name}{i}": shape() for name, shape in shapes.items() for i in range(5)}
    assert not problems(data.assign(**columns), folds=2, numbers=[name for name in columns if "flag" not in name])


@pytest.mark.parametrize("n", [200, 9000])
def test_a_few_extreme_values_are_named_and_each_remedy_works(n):
    data, random = patients(n)
    late = data.index[(data["event"] == 0) & (data["time"] > 900)]
    early = data[data["event"] == 1].sort_values("time").index
    spoilt = {
        "late": data["age"].mask(data.index.isin(late[:1]), 999),
        "early": data["age"].mask(data.index.isin(early[2:3]), 999),
        "negative": data["age"].mask(data.index.isin(early[5:6]), -999),
        "minus_99": data["age"].mask(data.index.isin(early[5:6]), -99),
        "three": data["age"].mask(data.index.isin(late[:3]), 999),
        "both_ends": data["age"].mask(data.index == late[0], 9999).mask(data.index == late[1], -999),
        "coded": data["age"].mask(data.index % 70 == 0, 999),
        "cost": pd.Series(np.exp(7 + random.standard_normal(n))).mask(data.index == early[0], 99_999_999),
    }
    data = data.assign(**spoilt)
    said = problems(data)
    assert [problem.split("'")[1] for problem in said] == list(spoilt)
    assert "one patient" in said[0] and "3 patients" in said[4] and "999" not in "".join(said)
    assert not problems(data, winsorize=max(float(re.search(r"--winsorize ([\d.]+)", p)[1]) for p in said))
    assert not problems(data, vouch=[name.upper() for name in spoilt])
    assert "three" in refused(data, winsorize=1 / n)


def test_an_extreme_value_in_a_dropped_row_does_no_harm():
    data, _ = patients(500)
    data = data.assign(age=data["age"].mask(data.index == 0, 999), lab=data["age"].mask(data.index == 0))
    assert refused(data, missing="median") == {"age"}
    assert not problems(data, missing="drop")


def test_vouching_covers_a_column_in_a_formula_and_needs_a_real_name():
    data = patients(500)[0].assign(enrolled=lambda frame: frame["time"] + 3)
    formula = "Surv(time, event) ~ age + log(enrolled)"
    assert refused(data, formula=formula) == {"log(enrolled)"}
    for remedy in ("vouch", "exclude"):
        for name in ("enrolled", "log(enrolled)"):
            assert not problems(data, formula=formula, **{remedy: [name]})
    assert "Did you mean 'enrolled'?" in problems(data, vouch=["enroled"])[0]
