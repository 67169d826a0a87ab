"""Whether a robust covariance is the sandwich of its fit's score residuals."""

import numpy as np

from lsa_duck.audit.directed import directed, drawn_from, times
from lsa_duck.audit.likelihood import Likelihoods, Rows
from lsa_duck.audit.samples import Sample
from lsa_duck.audit.script import Test
from lsa_duck.stored.results import Stage


def check_robust(likelihoods: Likelihoods, sample: Sample, stage: Stage) -> None:
    """For any u, u' robust_V u is the sum of the squared score residuals along V u. `sample` is all patients."""
    script, fit, test = likelihoods.script, stage.full, Test("robust", sample.subject)
    if fit.robust_V is None or fit.b is None or fit.V is None:
        return
    places = fit.positions(stage.candidates)
    robust, V = fit.robust_V[np.ix_(places, places)], fit.V[np.ix_(places, places)]
    u = drawn_from(robust) / np.sqrt(np.maximum(np.diag(robust), 1e-300))
    rows = Rows(sample.rows, likelihoods.designs.of(sample), 0)
    (item,), scored, hazard = directed(likelihoods, rows, [(fit.b[places], times(V, u))])
    script.derive("robust", scored=scored, hazard=hazard, item=item, late_entry=likelihoods.patients.late_entry)
    script.claim(test, "squared_residuals", item, float(times(times(robust, u), u)))
