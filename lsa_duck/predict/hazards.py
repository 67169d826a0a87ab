"""The baseline hazards of the event and of its competing events, side by side and stratum by stratum."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lsa_duck.risk.baseline import Hazard
from lsa_duck.stored.model import Model


@dataclass(frozen=True)
class Curve:
    """One stratum's baselines."""

    times: np.ndarray  # of events of any cause
    cumulative: np.ndarray  # (1 + times, causes), starting from 0
    last_time: float  # beyond which nothing is known

    def steps_by(self, horizons: Sequence[float] | np.ndarray) -> np.ndarray:
        return np.searchsorted(self.times, horizons, side="right")

    def at(self, horizons: Sequence[float] | np.ndarray) -> np.ndarray:
        """(horizons, causes)."""
        return self.cumulative[self.steps_by(horizons)]


def make_curves(causes: Sequence[Hazard], last_times: Sequence[float] | np.ndarray) -> list[Curve]:
    """A curve for each of the `last_times`, of which a model without strata has one. The event is the first cause."""
    by_cause = [_by_stratum(cause, len(last_times)) for cause in causes]
    curves = []
    for last_time, *own in zip(last_times, *by_cause):
        every = np.unique(np.concatenate([times for times, _ in own]))
        columns = [np.append(0.0, hazard)[np.append(0, times.searchsorted(every, "right"))] for times, hazard in own]
        curves.append(Curve(every, np.maximum.accumulate(np.column_stack(columns)), float(last_time)))
    return curves


def model_curves(model: Model, labels: Iterable[str] | None = None) -> list[Curve]:
    """In the order of the model's strata, or of these `labels`. Nothing is known of one that the model lacks."""
    causes = [Hazard(c.baseline.times, c.baseline.cumulative_hazard, c.baseline.strata) for c in model.causes]
    curves = make_curves(causes, model.strata.last_times if model.strata else [model.baseline.last_time])
    if labels is None or model.strata is None:
        return curves
    by_label = dict(zip(model.strata.labels, curves))
    unseen = Curve(np.empty(0), np.zeros((1, len(causes))), -math.inf)
    return [by_label.get(label, unseen) for label in labels]


def _by_stratum(cause: Hazard, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    cuts = np.searchsorted([] if cause.strata is None else cause.strata, np.arange(1, count))
    return list(zip(np.split(cause.times, cuts), np.split(cause.cumulative, cuts)))
