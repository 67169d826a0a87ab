"""Whether predicted risks are too extreme or too shrunken."""

import numpy as np

from lsa_duck.evaluate.findings import NO_ESTIMATE, NO_EVENTS, Estimates, around, unless
from lsa_duck.evaluate.intervals import Covariance, margin
from lsa_duck.evaluate.refit import Refit
from lsa_duck.evaluate.subjects import Layers


def slope(layers: Layers, events: np.ndarray) -> Estimates:
    """The interval is robust with weights or clusters, and otherwise the model's own."""
    engine, subjects = layers.engine, layers.subjects
    refit = Refit(engine, layers.rows(with_risk=False), ["eta"], len(layers), subjects.ties)
    beta, information = slopes(refit)
    half = margin(1 / information)
    if subjects.has("weight", "cluster") and np.isfinite(beta).any():
        with engine.scope():
            rows = refit.at(beta[:, None], np.isfinite(beta))
            residuals = engine.select("metrics/cox_residuals", rows=rows, factors=refit.factors(rows))
            half = Covariance.of(subjects, residuals, ["residual"], layer=len(layers)).margin(residual=1 / information)
    return around("slope", beta, half, unless(unless("", events == 0, NO_EVENTS), np.isnan(beta), NO_ESTIMATE))


def slopes(refit: Refit) -> tuple[np.ndarray, np.ndarray]:
    """By layer, the coefficient of a single column and its information; NaN if it has no finite estimate."""
    fits = refit.maximise()
    information = np.where(fits.information[:, 0, 0] > 0, fits.information[:, 0, 0], np.nan)
    return np.where(information > 0, fits.beta[:, 0], np.nan), information
