"""The same people in two folds, and honest cohorts in which many patients are alike."""

import numpy as np
import pandas as pd
import pytest
from support import public, synthetic

QUICK = {"fractions": [0.1], "folds": 3}
RICH = synthetic(500, numbers=4)


def with_copies(data, chosen, times=1, id="patient_id"):
    return pd.concat([data, *(chosen.assign(**{id: chosen[id] + 10**8 * n}) for n in range(1, times + 1))])


def few_flags(patients, days, effect=0.5):
    random = np.random.default_rng(patients)
    flags = pd.DataFrame(random.random((patients, 3)) < [0.1, 0.3, 0.5]).astype(int).add_prefix("f")
    failure = random.exponential(days / np.exp(effect * flags["f0"]))
    censoring = np.minimum(random.uniform(0, 3 * days, patients), days)
    outcome = {"time": np.ceil(np.minimum(failure, censoring)), "event": 1 * (failure <= censoring)}
    return flags.assign(patient_id=np.arange(patients), **outcome)


def closed_on_one_date(patients=4000):
    """The month of entry is a candidate, and fixes the time of censoring."""
    random = np.random.default_rng(0)
    month, failure = random.integers(60, size=patients), np.ceil(random.exponential(6000, patients))
    columns = {"month": month, "age": random.integers(40, 90, patients), "sex": random.integers(2, size=patients)}
    end = 2200 - 30 * month
    return pd.DataFrame(columns | {"time": np.minimum(failure, end), "event": 1 * (failure <= end)})


LEAKY = {
    "everyone twice": with_copies(RICH, RICH),
    "one in twenty twice": with_copies(RICH, RICH[::20]),
    "some three times": with_copies(RICH, RICH[::20], 2),
    "only the censored": with_copies(RICH, RICH[RICH["event"] == 0][:30]),
    "no id": pd.concat([RICH, RICH[::10]]).drop(columns="patient_id"),
    "times in years": with_copies(*[RICH.assign(time=np.ceil(RICH["time"] / 20))] * 2),
    "three flags": with_copies(*[few_flags(400, 2000)] * 2),
}
HONEST = {
    "three flags and whole days": few_flags(5000, 365),
    "three flags in a small cohort": few_flags(400, 2000),
    "a very strong flag": few_flags(1500, 700, effect=3.5),
    "a few times": few_flags(2000, 5),
    "a candidate that fixes the censoring": closed_on_one_date(),
}


@pytest.mark.parametrize("name", LEAKY)
def test_twins_fail_the_audit(failed_by, name):
    assert failed_by(LEAKY[name], **QUICK) == {"twins"}


@pytest.mark.parametrize("name", HONEST)
def test_patients_who_are_alike_by_chance_do_not(failed_by, name):
    assert failed_by(HONEST[name], **QUICK, vouch=["f0"] * ("f0" in HONEST[name])) == set()


def test_twins_in_start_stop_rows(failed_by):
    heart = public("heart")
    doubled = with_copies(heart, heart[heart["id"] % 3 == 0], id="id")
    assert failed_by(doubled, formula="Surv(start, stop, event) ~ age + year + transplant", id="id", **QUICK) == {
        "twins"
    }


def test_a_cluster_that_holds_the_twins_together_is_a_remedy(failed_by):
    data = LEAKY["everyone twice"].assign(person=lambda d: d["patient_id"] % 10**8)
    assert failed_by(data, cluster="person", **QUICK) == set()
