"""Out-of-fold performance against R, for the cases of tests/reference/make_metrics.R."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import public, reference, run, synthetic

from lsa_duck.cohort.load import load_cohort
from lsa_duck.errors import OptionError
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.run.pipeline import open_source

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
    found = measured(data, list(case["beta"].values()), fold_column="part", **settings)

    def expected(key):
        return np.array([fold[key] for fold in case["folds"]], dtype=float)

    def by_decile(key):
        return np.stack([getattr(calibration, key) for calibration in found.calibration], axis=1)

    assert_allclose(found.concordance, expected("concordance"), rtol=0, atol=1e-12)
    assert_allclose(found.slope, expected("slope"), rtol=0, atol=1e-9)
    if "entry" not in settings:  # R has no Brier score for late entry: see test_brier.py.
        assert_allclose(found.brier, expected("brier"), rtol=0, atol=1e-11)
        assert_allclose(found.null_brier, expected("null_brier"), rtol=0, atol=1e-11)
    assert_allclose(by_decile("predicted"), expected("predicted"), rtol=0, atol=1e-11)
    # R carries a curve on after the last patient has left it.
    unknown = (expected("at_risk") == 0) & (expected("observed") < 1)
    assert_allclose(by_decile("observed"), np.where(unknown, np.nan, expected("observed")), rtol=0, atol=1e-11)
    assert_array_equal(by_decile("events"), np.nan_to_num(expected("events")))
    assert_array_equal(by_decile("at_risk"), np.nan_to_num(expected("at_risk")))


@pytest.mark.parametrize("name", ["lung", "lung_tied", "lung_weighted_offset", "flchain", "heart", "heart_weighted"])
def test_every_figure_matches_r(name):
    check_against_r(name)


def test_a_null_model_has_no_slope_and_ranks_nobody():
    found = measured(synthetic(300), beta=0.0, folds=2)
    assert_array_equal(found.concordance, 0.5)
    assert np.isnan(found.slope).all()
    assert (found.brier >= found.null_brier).all()
    assert np.isnan(found.calibration[0].predicted[:, 1:]).all()


@pytest.mark.parametrize(("scale", "horizons"), [(15, [365, 730, 1095]), (1, [10, 20, 50]), (0.01, [0.1, 0.2, 0.5])])
def test_default_horizons_are_round(scale, horizons):
    data = synthetic(300, tied=False)
    assert measured(data.assign(time=data.time * scale), folds=2).horizons == horizons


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
            monkeypatch.setattr(cohort.engine, "fetch", lambda *a, **k: tables.append(own := fetch(*a, **k)) or own)
            measure_performance(cohort, results)
            return sum(len(column) for table in tables for column in table.values())

    assert fetched(8000) < 1.1 * fetched(400)
