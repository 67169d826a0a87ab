"""One function judges a model on any patients, however they were chosen."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import run, synthetic

from lsa_duck.cohort.load import load_cohort
from lsa_duck.evaluate.evaluation import evaluate
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.evaluate.subjects import Forecast
from lsa_duck.risk.baseline import hazard_at
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import make_study

HORIZONS = [20.0, 60.0]


def evaluated(model, data, **settings):
    """A stored model's figures on an extract of its own."""
    hazards = hazard_at((model.baseline.times, model.baseline.cumulative_hazard), HORIZONS)
    study = make_study(settings)
    with open_source(data, study) as source:
        forecast = Forecast(model.preprocessing, model.beta, model.ties, HORIZONS, hazards)
        return evaluate(forecast, load_cohort(source, study))


def test_a_held_out_fold_gets_the_figures_of_an_external_cohort():
    data = synthetic(450).assign(part=lambda d: 1 + d.index % 3, n1=lambda d: d["n1"].mask(d.index % 7 == 0))
    shared = {"missing": "mean", "exclude": ["part"], "folds": 2}
    fixed = {"method": "coxnet", "penalizers": [0.02], "tol": 1e-11, "missing": "mean"}
    results = run(data, fold_column="part", horizons=HORIZONS, **fixed).results
    with open_source(data, results.settings) as source:
        out_of_fold = measure_performance(load_cohort(source, results.settings), results)
    external = evaluated(run(data[data.part != 2], **fixed | shared).model, data[data.part == 2], **shared)
    for name in ("concordance", "slope", "brier", "null_brier"):
        assert_allclose(external[name], getattr(out_of_fold, name)[1], rtol=0, atol=1e-8)
    for name in ("predicted", "observed", "events", "at_risk"):
        expected = [getattr(calibration, name)[1] for calibration in out_of_fold.calibration]
        assert_allclose(external[f"decile_{name}"], expected, rtol=0, atol=1e-8)


def test_the_folds_of_new_patients_do_not_change_their_encodings():
    def with_codes(seed):
        data = synthetic(600, seed)
        return data.assign(code=np.floor(2 * data.pop("n0")).clip(-3, 3).astype(str))

    model = run(with_codes(0), encode=["code"], encoder_penalty=0.005, folds=3).model
    assert model.beta[model.preprocessing.names.index("code")]
    one, other = (evaluated(model, with_codes(1), encode=["code"], folds=3, seed=seed) for seed in (1, 2))
    assert one["slope"] == pytest.approx(other["slope"], abs=1e-10)
    assert_allclose(one["brier"], other["brier"], rtol=0, atol=1e-12)
