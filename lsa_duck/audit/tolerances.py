"""How loosely a path over codes may be solved, and where it may stop."""

import numpy as np

from lsa_duck.settings.study import Study
from lsa_duck.stored.results import Stage

LOOSE, TIGHT = 0.25, 1e-5  # as shares of the penalizer


def tight(study: Study) -> float:
    return max(TIGHT, 10 * study.net.tolerance)


def caps(stage: Stage, study: Study) -> np.ndarray:
    """The most that a tolerance may be, at each point of the grid."""
    every = bool(study.net.penalizers) or study.net.tol is not None
    return np.where(every | (np.arange(len(stage.grid)) == stage.chosen), tight(study), LOOSE)
