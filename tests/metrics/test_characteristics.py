"""A sample's first table, against pandas and R's survfit."""

import numpy as np
import pandas as pd
import pytest
from support import public

from lsa_duck.cohort.load import load_cohort
from lsa_duck.evaluate.characteristics import characteristics
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import make_study

MEDIAN_FOLLOW_UP = 588  # survfit(Surv(time, status == 1) ~ 1, lung)


def described(data, **settings):
    study = make_study({"covariates": ["age", "female", "ecog"], "missing": "mean"} | settings)
    with open_source(data, study) as source:
        return characteristics(load_cohort(source, study, with_folds=False))


@pytest.fixture(scope="module")
def lung():
    data = public("lung")
    ecog = data.filter(like="ecog").iloc[:, 0].map(dict(enumerate("abcd")))
    return data.assign(event=data.status - 1, female=data.sex - 1, ecog=ecog, age=data.age.mask(data.index < 5))


def test_each_kind_of_variable_is_described(lung):
    found = described(lung)
    age, female, ecog = found.variables
    assert (found.patients, found.events, found.person_time) == (228, 165, lung.time.sum())
    assert (found.median_follow_up, found.beyond_median) == (MEDIAN_FOLLOW_UP, (lung.time >= MEDIAN_FOLLOW_UP).sum())
    assert (age.missing, age.mean, age.sd) == pytest.approx((5, lung.age.mean(), lung.age.std()))
    assert age.quartiles == lung.age.quantile([0.25, 0.5, 0.75]).tolist()
    assert female.levels == {"1": 90}
    assert (ecog.levels, ecog.other, ecog.missing) == ({"a": 63, "b": 113, "c": 50}, 1, 1)


def test_splitting_follow_up_changes_neither_its_total_nor_its_median(lung):
    data = lung.assign(patient_id=lung.index, entry=0)
    long = data[data.time > 100]
    split = pd.concat([data[data.time <= 100], long.assign(time=100, event=0), long.assign(entry=100)])
    found = described(split, entry="entry")
    assert (found.patients, found.person_time, found.median_follow_up) == (228, lung.time.sum(), MEDIAN_FOLLOW_UP)


def test_a_competing_event_is_no_censoring(lung):
    found = described(lung.assign(event=lung.event * np.where(lung.index % 2, 1, 2)), event_value=1, competing=[2])
    assert (found.events + found.competing, found.median_follow_up) == (165, MEDIAN_FOLLOW_UP)
