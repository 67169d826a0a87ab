"""How loosely a path over codes may be solved, and where it may stop."""

import numpy as np

from lsa_duck.settings.study import Study
from lsa_duck.stored.results import Stage

LOOSE, TIGHT = 0.25, 1e-5  # as shares of the penalizer


def caps(stage: Stage, study: Study) -> np.ndarray:
    """The most that a tolerance may be, at each point of the grid."""
    every = bool(study.net.penalizers) or study.net.tol is not None
    return np.where(every | (np.arange(len(stage.grid)) == stage.chosen), TIGHT, LOOSE)


def stops_rightly(stage: Stage, study: Study) -> bool:
    """A path may end before the default grid does once the loss has turned, or at its limit of coefficients."""
    if stage.full.tolerances is None or study.net.penalizers or len(stage.grid) == study.net.grid_length:
        return stage.stopped is None
    return stage.stopped == "limit" or (stage.stopped == "turned" and stage.mean_loss[-1] > stage.mean_loss.min())
