"""The measures against the STRATOS guidance's worked example, and against R: see tests/reference/make_validation.R."""

import numpy as np
import pandas as pd
import pytest
from judging import fitted, judged, table
from numpy.testing import assert_allclose
from scipy.stats import t as student
from support import public, reference

R = reference("validation")
PUBLISHED = [
    ("harrell_c", 5, "0.652", (0.620, 0.685)),
    ("uno_c", 5, "0.635", (0.603, 0.668)),
    ("auc", 4.99, "0.677", (0.623, 0.732)),
    ("observed_expected", 5, "1.017", (0.906, 1.143)),
    ("slope", 5, "1.056", (0.816, 1.297)),
    ("ici", 5, "0.030", None),
    ("brier", 4.99, "0.225", (0.209, 0.240)),
    ("ipa", 4.99, "0.101", None),
    ("net_benefit", 5, "0.3615", None),
]
STUDY = {"formula": "Surv(years, event) ~ size + rcs(pmin(nodes, 19), c(0, 1, 9)) + I(grade == 3)", "censor_at": 5}


@pytest.fixture(scope="module")
def breast_cancer():
    rotterdam, gbsg = public("rotterdam"), public("gbsg")
    days = rotterdam.rtime.mask((rotterdam.recur == 0) & (rotterdam.death == 1), rotterdam.dtime)
    sizes = pd.cut(gbsg["size"], [0, 20, 50, np.inf], labels=["<=20", "20-50", ">50"]).astype(str)
    model = fitted(rotterdam.assign(years=days / 365.25, event=rotterdam.recur | rotterdam.death), **STUDY)
    return model, gbsg.assign(years=gbsg.rfstime / 365.25, event=gbsg.status, size=sizes)


def test_the_published_table_is_reproduced(breast_cancer):
    rows = table(judged(*breast_cancer, horizons=[4.99, 5], thresholds=[0.23], **STUDY))
    for measure, horizon, printed, interval in PUBLISHED:
        row = rows[rows.horizon == horizon].loc[measure]
        assert f"{row.estimate:.{len(printed) - 2}f}" == printed, measure
        if interval:
            assert (row.lower, row.upper) == pytest.approx(interval, abs=0.01), measure


def test_a_model_censored_at_five_years_is_judged_there_by_default(breast_cancer):
    assessment = judged(*breast_cancer, **STUDY)
    assert assessment.horizons == [1, 2, 5]
    assert assessment.groups[0].horizons[-1].reached == (breast_cancer[1].years >= 5).sum()
    assert table(assessment).estimate.notna().all()


def against_r(name, threshold, judging=None, **settings):
    data = public("mgus2").dropna(subset="mspike")
    data = data.assign(w=0.5 + data.id % 3 / 2, family=data.id // 8, time=data.futime, event=data.death)
    if name == "competing":
        data = data.assign(
            time=data.ptime.where(data.pstat == 1, data.futime), event=np.where(data.pstat, 1, 2 * data.death)
        )
    settings |= {"covariates": ["age", "mspike"], "id": "id"}
    model = fitted(data[data.id % 2 == 1], **settings)
    settings |= (judging or {}) | {"horizons": R["horizons"], "thresholds": [threshold]}
    rows = table(judged(model, data[data.id % 2 == 0], **settings))
    for measure, expected in R[name].items():
        assert_allclose(rows.estimate[measure], expected["estimate"], rtol=0, atol=1e-6, err_msg=measure)
        if expected["se"]:
            # Score's errors are asymptotic, and the Cs' are from a grid. Clusters widen an interval by their number.
            widened = student.ppf(0.975, 173) * np.sqrt(174 / 173) if name == "awkward" else 1.95996
            errors = (rows.upper[measure] - rows.estimate[measure]) / widened
            assert_allclose(
                errors,
                expected["se"],
                rtol={"auc": 0.01, "brier": 0.01, "slope": 1e-4}.get(measure, 0.03),
                err_msg=measure,
            )


def test_a_plain_model_matches_r():
    against_r("plain", 0.4)


def test_competing_events_match_risk_regression():
    against_r("competing", 0.04, event_value=1, competing=[2], ties="breslow")


def test_strata_weights_and_clusters_match_r(engine_name):
    against_r("awkward", 0.4, {"weights": "w", "cluster": "family", "engine": engine_name}, strata=["sex"])
