"""Reading new and held-out patients with their outcomes, to judge a model on."""

import numpy as np
import pandas as pd
import pytest
from msgspec import structs
from numpy.testing import assert_allclose
from support import run, synthetic

from lsa_duck.design.linear_predictor import with_predictors
from lsa_duck.engine.connect import connect
from lsa_duck.errors import CohortError, LsaDuckError, OptionError
from lsa_duck.predict.hazards import model_curves
from lsa_duck.predict.risks import with_risks
from lsa_duck.predict.scores import predict
from lsa_duck.predict.validation import held_out_patients, new_patients
from lsa_duck.run.pipeline import open_source, run_study
from lsa_duck.settings.concerns import EngineSettings
from lsa_duck.settings.study import make_study

pytestmark = pytest.mark.filterwarnings("ignore:.*(stratum|strata|has a level)")


def rows_of(model, cohort):
    """The cohort's rows in the order of their ids, with their risks by 30."""
    fitted = [(cause.preprocessing, cause.beta) for cause in model.causes]
    scored, etas = with_predictors(cohort, fitted, "eta", cross_fitted=False)
    curves, stratum = model_curves(model, cohort.strata), "stratum" if model.strata else None
    rows = cohort.engine.arrow(with_risks(cohort.engine, scored.rows, curves, [30], etas, stratum)).to_pandas()
    return rows.sort_values("patient").rename(columns={own: name for name, own in cohort.subgroups.items()})


def read(model, data, **given):
    with connect(EngineSettings()) as engine:
        cohort, notices, *_ = new_patients(engine, model, data, given)
        return rows_of(model, cohort), notices


def risks(model, data):
    return predict(model, data.sort_values("patient_id"), type="incidence", times=[30])[:, 0]


@pytest.fixture(scope="module")
def coded():
    """A cohort whose status is 0 for the event, and its weighted model, censored at 60 days."""
    data = synthetic(300, flags=1).assign(w=np.arange(300) % 3 + 1)
    data = data.assign(status=1 - data.event).drop(columns="event")
    settings = {"weights": "w", "censor_at": 60, "time_unit": "days", "fractions": [0], "folds": 2}
    return data, run(data, formula="Surv(time, status == 0) ~ n0 + f0", **settings).model


def test_new_patients_get_the_risks_and_notices_of_prediction(model, cohort):
    new = cohort.head(200).assign(site=["never seen", *cohort.site[1:200]])
    rows, notices = read(model, new, subgroups=["plan"])
    assert_allclose(rows.incidence_0, risks(model, new), rtol=0, atol=1e-12)
    assert list(rows.plan) == list(new.sort_values("patient_id").plan.astype(str))
    assert any("never seen: 1" in notice for notice in notices)


def test_strata_and_competing_events_are_read_as_recorded(rivals):
    data, model = rivals
    new = data[data.site != "007"].head(200).replace({"site": {"calm": "another"}})
    rows, notices = read(model, new)
    assert_allclose(rows.incidence_0, risks(model, new), rtol=0, atol=1e-12)
    assert list(rows.event + 2 * rows.competing) == list(new.event) and "never saw" in notices[0]
    renamed, _ = read(model, new.rename(columns={"event": "fate"}), event="fate")
    recoded, _ = read(model, new.assign(event=new.event * 4), event_value=4, competing=[8])
    assert list(rows.competing) == list(renamed.competing) == list(recoded.competing)
    assert list(rows.event) == list(renamed.event) == list(recoded.event)


@pytest.mark.parametrize(
    ("change", "given"),
    [
        (lambda d: d, {}),
        (lambda d: d.rename(columns={"time": "days", "status": "cnsr"}), {"time": "days", "event": "cnsr"}),
        (lambda d: d.assign(status=np.where(d.status, "alive", "dead")), {"event_value": "dead"}),
        (lambda d: d.assign(half=d.time / 2, dead=1 - d.status, time=0), {"formula": "Surv(half * 2, dead) ~ 1"}),
        (
            lambda d: d.assign(a=(a := pd.Timestamp("2020-01-01")), b=a + pd.to_timedelta(d.time, "D"), time=0),
            {"index_date": "a", "end_date": "b"},
        ),
    ],
)
def test_the_outcome_may_be_named_and_coded_anew_and_is_still_censored(coded, change, given):
    data, model = coded
    rows, _ = read(model, change(data), **given)
    assert list(rows.stop) == list(data.time.clip(upper=60)) and list(rows.weight) == list(data.w)
    assert list(rows.event) == list((data.status == 0) & (data.time <= 60))


def test_what_is_lacking_is_listed_at_once_and_each_remedy_works(coded):
    data, model = coded
    new = data.rename(columns={"time": "days", "status": "cnsr"}).drop(columns="w")
    with pytest.raises(CohortError) as refusal:
        read(model, new.assign(f0=2))
    assert all(part in str(refusal.value) for part in ("--time", "--event", '--weights ""', "'f0' is a flag"))
    rows, notices = read(model, new, time="days", event="cnsr", weights="")
    assert "weight" not in rows and "the value 0 marks an event" in notices[0]


@pytest.mark.parametrize(
    ("given", "message"),
    [({"time_unit": "years"}, "counts time in days"), ({"strata": ["f0"]}, "own"), ({"offset": "n1"}, "without")],
)
def test_settings_that_contradict_the_model_are_refused(coded, given, message):
    with pytest.raises(OptionError, match=message):
        read(coded[1], coded[0], **given)


def test_a_faulty_outcome_is_refused(coded):
    with pytest.raises(LsaDuckError, match="'time' is negative"):
        read(coded[1], coded[0].assign(time=-coded[0].time))


def test_a_model_that_records_no_outcome_takes_the_settings_of_a_fit(coded):
    data, model = coded
    rows, _ = read(structs.replace(model, outcome=None), data, event="status", event_value=0)
    assert list(rows.stop) == list(data.time) and list(rows.event) == list(data.status == 0)


def test_a_long_table_gives_covariates_and_subgroups(tmp_path):
    data = synthetic(300, flags=3, numbers=0)
    long = data.melt("patient_id", ["f0", "f1", "f2"]).query("value == 1")
    outcomes, path = data[["patient_id", "time", "event"]], str(tmp_path / "long.csv")
    long.to_csv(path, index=False)
    model = run(
        outcomes, long_table=path, long_columns=list(long), covariates=["f0", "f2"], fractions=[0], folds=2
    ).model
    long[long.variable != "f2"].to_csv(path, index=False)
    rows, notices = read(model, outcomes, long_table=path, subgroups=["f1"])
    assert_allclose(rows.incidence_0, risks(model, data.assign(f2=0)), rtol=0, atol=1e-12)
    assert list(rows.f1) == list(data.f1.astype(str)) and "'f2'" in notices[0]


def test_a_hold_out_is_read_as_another_extract_would_be(cohort):
    data = cohort.assign(year=np.arange(900) % 3, site=cohort.site.mask(np.arange(900) % 30 == 2, "later"))
    settings = {"covariates": ["n0", "f0", "site"], "offset": "cost", "strata": ["plan"], "missing": "mean"}
    study = make_study(settings | {"test_where": "year == 2", "fractions": [0], "folds": 2})
    with open_source(data, study) as source:
        model = run_study(source, study).model
        patients, notices = held_out_patients(model, source.test, study)
        rows = rows_of(model, patients)
    assert_allclose(rows.incidence_0, risks(model, data[data.year == 2]), rtol=0, atol=1e-12)
    assert notices and notices == read(model, data[data.year == 2])[1]
