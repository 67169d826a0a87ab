"""Risk by a horizon from linear predictors, against the sum over every event time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lsa_duck.engine.connect import connect
from lsa_duck.predict.hazards import make_curves
from lsa_duck.predict.pieces import ERROR, TIERS, cut_pieces
from lsa_duck.predict.risks import with_risks
from lsa_duck.risk.baseline import Hazard
from lsa_duck.settings.concerns import EngineSettings

HORIZONS = [0.9, 0.0, 0.3]


def baselines(shape, size, rng):
    """Two causes' times and cumulative hazards."""
    times = {
        "alike": [rng.random(size), rng.random(size)],
        "early and late": [rng.random(size) ** 4, rng.random(size) ** 0.2],
        "late and early": [rng.random(size) ** 0.2, rng.random(size) ** 4],
        "tied": [rng.integers(0, 400, size) / 400, rng.integers(0, 400, size) / 400],
        "in bursts": [(rng.integers(0, 20, size) + rng.random(size) / 2 + half) / 20 for half in (0, 0.5)],
        "no competitor": [rng.random(size), np.array([0.95])],
    }[shape]
    return [Hazard(t, np.cumsum(rng.lognormal(0, 2, len(t))) / len(t) / 7) for t in map(np.unique, times)]


def step_by_step(curve, a, b, horizon):
    x, y = curve.cumulative[: curve.steps_by([horizon])[0] + 1].T
    own, either = a * np.diff(x), a * np.diff(x) + b * np.diff(y)
    return np.sum(np.exp(-a * x - b * y)[:-1] * own / either * -np.expm1(-either))


def risks(curves, columns, stratum=None, tiers=TIERS):
    with connect(EngineSettings()) as engine:
        rows = engine.upload("patients", {"place": np.arange(len(columns["a"]))} | columns)
        etas = [name for name in "ab" if name in columns]
        found = engine.fetch(with_risks(engine, rows, curves, HORIZONS, etas, stratum, tiers=tiers))
    return {name: values[np.argsort(found["place"])] for name, values in found.items()}


@pytest.mark.parametrize("tiers", [TIERS, ()])
@pytest.mark.parametrize("shape", ["alike", "early and late", "late and early", "tied", "in bursts", "no competitor"])
def test_merged_steps_keep_the_error_bound_for_any_hazard_ratios(shape, tiers):
    rng = np.random.default_rng(1)
    (curve,) = curves = make_curves(baselines(shape, 3000, rng), [1.0])
    a, b = np.hstack([rng.normal(0, 2, (2, 200)), rng.uniform(-10, 20, (2, 150)), [[300, -300, 300], [-300, 300, 300]]])
    found = risks(curves, {"a": a, "b": b}, tiers=tiers)
    for h, horizon in enumerate(HORIZONS):
        expected = [step_by_step(curve, *ratios, horizon) for ratios in zip(np.exp(a), np.exp(b))]
        assert_allclose(found[f"incidence_{h}"], expected, rtol=0, atol=ERROR)


def test_both_incidences_and_survival_add_up_to_one():
    rng = np.random.default_rng(2)
    causes, (a, b) = baselines("tied", 2000, rng), rng.normal(0, 2, (2, 100))
    event = risks(make_curves(causes, [1.0]), {"a": a, "b": b})
    competing = risks(make_curves(causes[::-1], [1.0]), {"a": b, "b": a})
    assert_allclose(event["incidence_0"] + competing["incidence_0"] + event["survival_0"], 1, rtol=0, atol=2 * ERROR)


def test_pieces_grow_as_the_logarithm_of_the_event_times():
    curves = make_curves(baselines("alike", 100_000, np.random.default_rng(3)), [1.0])
    paths = np.concatenate([table["path"] for table in cut_pieces(curves, [np.array([1.0])], TIERS)])
    assert (paths == 0).sum() == 1 and (paths == 1).sum() < 15 and len(paths) < 600


@pytest.mark.parametrize("etas", ["a", "ab"])
def test_each_stratum_has_its_own_baseline_and_follow_up(etas):
    # Stratum 1 has no events, the follow-up of 2 ends at 0.5, and 3 is not known.
    cause = Hazard(np.array([0.2, 0.8, 0.1]), np.array([0.1, 0.4, 0.7]), np.array([0, 0, 2]))
    curves = make_curves([cause] * len(etas), [1.0, 1.0, 0.5])
    found = risks(curves, dict.fromkeys(etas, np.zeros(4)) | {"site": np.arange(4)}, "site")
    for h, hazards in [(0, [0.4, 0, np.nan, np.nan]), (1, [0, 0, 0, np.nan]), (2, [0.1, 0, 0.7, np.nan])]:
        survival = np.exp(-len(etas) * np.array(hazards))
        assert_allclose(found[f"survival_{h}"], survival, rtol=1e-14)
        assert_allclose(found[f"incidence_{h}"], (1 - survival) / len(etas), rtol=1e-13)
