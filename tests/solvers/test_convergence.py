"""A fit stops near enough to the optimum that nothing drawn from its V shows the difference."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import run, synthetic

from lsa_duck.solvers import newton


@pytest.mark.parametrize(("patients", "seed", "numbers"), [(200, 0, 6), (250, 1, 6), (300, 2, 6), (3000, 1, 30)])
def test_the_held_out_loss_is_that_of_the_exact_optimum(monkeypatch, patients, seed, numbers):
    data = synthetic(patients, seed, flags=10, numbers=numbers)
    settings = {"fractions": [0.5, 0.3, 0.1, 0.01, 1e-6]}
    usual = run(data, **settings).results.stages[0]
    monkeypatch.setattr(newton, "STATISTIC", 1e-17)
    assert_allclose(usual.losses, run(data, **settings).results.stages[0].losses, rtol=0, atol=3e-8)


def test_many_events_and_moderate_effects_ask_for_no_more_passes():
    sds = np.linspace(0.1, 9, 100)
    assert newton._bound(0.055 / sds, np.diag(80_000 * sds**2), sds) == newton.STATISTIC
