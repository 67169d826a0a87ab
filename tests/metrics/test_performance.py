"""Out-of-fold performance against R, for the cases of tests/reference/make_metrics.R."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import public, reference, run, synthetic

from lsa_duck.cohort.load import load_cohort
from lsa_duck.errors import OptionError
from lsa_duck.evaluate.horizons import default_horizons
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import make_study

CASES = reference("metrics")


def measured(data, beta=None, **settings):
    """The performance of a run. `beta` stands in for every fold's selected coefficients."""
    results = run(data, **settings).results
    if beta is not None:
        for fit in results.stages[0].folds:
            fit.path[:] = beta
    study = results.settings
    with open_source(data, study) as source:
        return measure_performance(load_cohort(source, study), results)


def check_against_r(name):
    case, data = CASES[name], public(name.split("_")[0])
    row = np.arange(1, len(data) + 1)
    data = data.assign(part=data.get("id", row) % 3 + 1, w=0.5 + row % 4 / 2, shift=row % 5 / 8)
    settings = {
        "lung": {"event": "status", "event_value": 2},
        "flchain": {"time": "futime", "event": "death"},
        "heart": {"entry": "start", "time": "stop", "id": "id"},
    }[name.split("_")[0]]
    settings |= {
        key: value for word, key, value in [("weighted", "weights", "w"), ("offset", "offset", "shift")] if word in name
    }
    settings |= {"covariates": list(case["beta"]), "ties": case["ties"], "horizons": case["horizons"]}
    performance = measured(data, list(case["beta"].values()), fold_column="part", **settings)

    def expected(key):
        return np.array([fold[key] for fold in case["folds"]], dtype=float)

    def by_decile(key):
        return np.stack([getattr(calibration, key) for calibration in performance.calibration], axis=1)

    assert_allclose(performance.concordance, expected("concordance"), rtol=0, atol=1e-12)
    assert_allclose(performance.slope, expected("slope"), rtol=0, atol=1e-9)
    assert_array_equal(by_decile("events"), np.nan_to_num(expected("events")))
    if "entry" in settings:  # Its covariates change, so no patient has one risk from time 0.
        assert np.isnan([performance.brier, performance.null_brier]).all()
        assert np.isnan([by_decile("predicted"), by_decile("observed")]).all()
        return
    assert_allclose(performance.brier, expected("brier"), rtol=0, atol=1e-11)
    assert_allclose(performance.null_brier, expected("null_brier"), rtol=0, atol=1e-11)
    assert_allclose(by_decile("predicted"), expected("predicted"), rtol=0, atol=1e-11)
    # R carries a curve on after the last patient has left it.
    unknown = (expected("at_risk") == 0) & (expected("observed") < 1)
    assert_allclose(by_decile("observed"), np.where(unknown, np.nan, expected("observed")), rtol=0, atol=1e-11)
    assert_array_equal(by_decile("at_risk"), np.nan_to_num(expected("at_risk")))


@pytest.mark.parametrize("name", ["lung", "lung_tied", "lung_weighted_offset", "flchain", "heart", "heart_weighted"])
def test_every_figure_matches_r(name):
    check_against_r(name)


def test_a_null_model_has_no_slope_and_ranks_nobody():
    performance = measured(synthetic(300), beta=0.0, folds=2)
    assert_array_equal(performance.concordance, 0.5)
    assert np.isnan(performance.slope).all()
    assert (performance.brier >= performance.null_brier).all()
    assert np.isnan(performance.calibration[0].predicted[:, 1:]).all()


@pytest.mark.parametrize(
    ("scale", "unit", "horizons"),
    [
        (15, None, [365, 730, 1095]),
        (1, None, [10, 20, 50]),
        (0.01, None, [0.1, 0.2, 0.5]),
        (0.5, "days", [7, 14, 30]),
        (1, "Months", [24, 36, 60]),
        (15, "minutes", [200, 500, 1000]),
        (0.1, "years", [1, 2, 5]),
        (0.01, "days", [0.1, 0.2, 0.5]),
    ],
)
def test_default_horizons_are_round_in_their_unit(scale, unit, horizons):
    data, study = synthetic(300, tied=False), make_study({})
    with open_source(data.assign(time=data.time * scale), study) as source:
        assert default_horizons(load_cohort(source, study), unit) == horizons


def test_follow_up_from_dates_is_in_days():
    data = synthetic(300).assign(start=pd.Timestamp("2020-01-01"))
    data["end"] = data["start"] + pd.to_timedelta(data.pop("time") // 2, unit="D")
    assert measured(data, index_date="start", end_date="end", folds=2).horizons == [7, 14, 30]


def test_a_horizon_beyond_follow_up_is_refused():
    with pytest.raises(OptionError, match="horizon 151 is beyond"):
        measured(synthetic(300), horizons=[10, 151], folds=2)


def test_what_is_fetched_does_not_grow_with_patients(monkeypatch):
    def fetched(patients):
        data = synthetic(patients, tied=False)
        results = run(data, folds=2).results
        with open_source(data, results.settings) as source:
            cohort = load_cohort(source, results.settings)
            fetch, tables = cohort.engine.fetch, []
            monkeypatch.setattr(cohort.engine, "fetch", lambda *a, **k: tables.append(table := fetch(*a, **k)) or table)
            measure_performance(cohort, results)
            return sum(len(column) for table in tables for column in table.values())

    assert fetched(8000) < 1.1 * fetched(400)
