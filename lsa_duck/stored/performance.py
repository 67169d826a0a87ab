"""Out-of-fold performance: each fold's selected model, judged on that fold's held-out patients."""

import numpy as np
from msgspec import Struct


class Calibration(Struct):
    """At one horizon. Arrays are (folds, 10), by decile of each fold's own predicted risk; NaN where undefined."""

    horizon: float
    predicted: np.ndarray  # mean predicted risk
    observed: np.ndarray  # 1 − Kaplan–Meier
    events: np.ndarray  # by the horizon
    at_risk: np.ndarray  # still followed after it


class Performance(Struct):
    """Arrays have a row for each fold; NaN where a figure is undefined."""

    concordance: np.ndarray  # Harrell's C
    slope: np.ndarray  # calibration slope
    horizons: list[float]
    brier: np.ndarray  # (folds, horizons)
    null_brier: np.ndarray  # of a model that gives everyone the held-out Kaplan–Meier risk
    calibration: list[Calibration]
