"""What a measure gives back, and why it may give nothing."""

from typing import NamedTuple

import numpy as np

from lsa_duck.stored.performance import Figure, Measure

CHANGING = "a patient has several start/stop rows, and so no one risk from time 0"
NO_RISK = "the model gives these patients no risk at this horizon"
NOT_REACHED = "nobody is followed to the horizon"
NONE_ABOVE_REACHED = "nobody above the threshold is followed to the horizon"
NO_EVENTS = "no event by the horizon"
NO_CONTROLS = "everyone has the event by the horizon"
NO_PAIRS = "no event by the horizon can be compared with another patient"
NO_ESTIMATE = "the predictions do not vary, or the fit has no finite estimate"


class Estimates(NamedTuple):
    """One figure in every layer. The reason is empty where the estimate stands."""

    measure: Measure
    estimate: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    reason: np.ndarray
    threshold: np.ndarray | None = None

    def figure(self, layer: int, horizon: float) -> Figure:
        threshold = None if self.threshold is None else float(self.threshold[layer])
        if reason := str(self.reason[layer]):
            return Figure(self.measure, horizon, threshold, reason=reason)
        estimate, lower, upper = (number(values[layer]) for values in (self.estimate, self.lower, self.upper))
        return Figure(self.measure, horizon, threshold, estimate, lower, upper)


def around(
    measure: Measure,
    estimate: np.ndarray,
    margin: np.ndarray,
    reason: np.ndarray,
    within: tuple[float, float] = (-np.inf, np.inf),
) -> Estimates:
    return Estimates(
        measure, estimate, np.clip(estimate - margin, *within), np.clip(estimate + margin, *within), reason
    )


def unless(reason: np.ndarray | str, fault: np.ndarray, otherwise: str) -> np.ndarray:
    """The reasons so far, and `otherwise` where there is none yet and the fault holds."""
    return np.where((reason == "") & fault, otherwise, reason)


def number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
