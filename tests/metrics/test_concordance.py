"""Both ways of counting pairs, against forming every pair."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import synthetic

from lsa_duck.risk.concordance import concordances
from lsa_duck.risk.matrix import Predictor


def by_pairs(data, eta):
    time, event = data.time.to_numpy(), data.event.to_numpy() == 1
    entry, weight = (np.asarray(data.get(name, np.full(len(data), plain))) for name, plain in [("entry", -1), ("w", 1)])
    later = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = (event[:, None] & later & (entry < time[:, None])) * np.outer(weight, weight)
    return (pairs * (1 + np.sign(eta[:, None] - eta)) / 2).sum() / pairs.sum()


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("settings", [{}, {"weights": "w"}, {"entry": "entry"}, {"weights": "w", "entry": "entry"}])
def test_many_models_match_the_pairs(table_of, settings, tied):
    data, random = synthetic(400, tied=tied), np.random.RandomState(1)
    data["time"] = data.time.round(6)
    extra = {"w": random.uniform(0.1, 3, 400), "entry": np.floor(data.time * random.uniform(-0.5, 1, 400)).clip(0)}
    data = data.assign(**{name: extra[name] for name in settings.values()})
    # From no ties in eta to nothing but ties, in so many models that they are layers; and then a few as columns.
    slopes = [{}, {"f0": 1.0}, {"f0": -1.0, "f1": 0.5}, *({"n0": 1.0, "n1": b} for b in random.normal(size=12))]
    expected = [by_pairs(data, data[list(model)].to_numpy() @ list(model.values())) for model in slopes]
    table, models = table_of(data, **settings), [Predictor(None, slopes=model) for model in slopes]
    assert_allclose(concordances(table, models), expected, rtol=0, atol=1e-13)
    assert_allclose(concordances(table, models[:4]), expected[:4], rtol=0, atol=1e-13)


def test_tied_events_never_pair_but_a_tied_censoring_does(table_of, engine_name):
    data = pd.DataFrame({"time": [1, 1, 1, 2], "event": [1, 1, 0, 0], "x": [3, 1, 2, 1]})
    # The first event beats both censored patients. The second loses to one and ties with the other.
    assert concordances(table_of(data, engine=engine_name), [Predictor(None, slopes={"x": 1.0})]) == [2.5 / 4]


def test_without_comparable_pairs_there_is_no_figure(table_of):
    model = [Predictor(None, slopes={"x": 1.0})]
    last = pd.DataFrame({"time": [1, 2, 2], "event": [0, 1, 1], "x": [0, 1, 2]})
    assert np.isnan(concordances(table_of(last), model)).all()
    # The later patients enter after the only event, and their weights do not cancel exactly.
    apart = pd.DataFrame({"entry": [0, 2, 2, 4], "time": [1, 3, 5, 6], "event": [1, 0, 0, 0], "x": [0, 1, 2, 3]})
    table = table_of(apart.assign(w=[1, 0.1, 0.2, 0.7]), entry="entry", weights="w")
    assert np.isnan(concordances(table, model)).all()


def test_heavy_strata_leave_nothing_in_the_sums_of_light_ones(table_of):
    """The heavy stratum has no events, so only rounding could bring its weights into a pair."""
    light = synthetic(300).assign(site=1, w=lambda d: 0.1 + d.index % 7 / 3)
    heavy = light.assign(site=0, event=0, w=light.w * 1e13 / 7, patient_id=light.patient_id + 1000)
    table = table_of(pd.concat([heavy, light]), weights="w", strata=["site"])
    (counted,) = concordances(table, [Predictor(None, slopes={"n0": 1.0})])
    assert counted == pytest.approx(by_pairs(light, light.n0.to_numpy()), abs=1e-13)
