"""Survival or incidence at many times: as rows for a file, or as an array."""

import numpy as np

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.engine.templates import numbered
from lsa_duck.errors import OptionError
from lsa_duck.predict.hazards import Curve, model_curves
from lsa_duck.predict.queries import Layout, scores
from lsa_duck.predict.risks import over_time
from lsa_duck.stored.model import Model

MAX_CURVE_POINTS = 50_000_000  # patients × event times
_FEW_TIMES = 20  # which are quicker as columns


def curve_rows(engine: Engine, model: Model, linear: Relation, sizes: dict[int, int], columns: list[str]) -> Relation:
    """Each patient at the event times of their own stratum, or at 0 if it has none. `sizes` are by stratum."""
    curves = model_curves(model)
    times = [curve.times if curve.times.size else np.zeros(1) for curve in curves]
    _check_size(sum(sizes.values()), sum(size * len(times[stratum]) for stratum, size in sizes.items()))
    return over_time(engine, linear, curves, times, *Layout.of(model), columns)


def curve_array(
    engine: Engine, model: Model, linear: Relation, patients: int, chosen: list[float] | None, kind: str
) -> np.ndarray:
    """(patients, times) of "survival" or "incidence", at the `chosen` times or else at every event time."""
    if chosen is None:
        _check_size(patients, patients * len(model.event_times))
    elif not chosen:
        return np.empty((patients, 0))
    elif len(chosen) <= _FEW_TIMES:
        return as_array(engine, scores(engine, model, linear, chosen, numbered(f"{kind}_", range(len(chosen)))))
    times, places = np.unique(model.event_times if chosen is None else chosen, return_inverse=True)
    curves = model_curves(model)
    changes = [_changes(curve, times) for curve in curves]
    at, values = as_array(engine, over_time(engine, linear, curves, changes, *Layout.of(model), ["event_time", kind])).T
    if len(values) < patients * len(times):  # Each value holds until the patient's next one.
        starts = times.searchsorted(np.nan_to_num(at))
        values = np.repeat(values, (np.diff(starts, append=0) - 1) % len(times) + 1)
    values = np.ascontiguousarray(values).reshape(patients, -1)
    return values if chosen is None else values[:, places]


def as_array(engine: Engine, rows: Relation) -> np.ndarray:
    """(rows, columns) of doubles, with NaN for NULL. Arrow's other ways to NumPy import pandas, which takes longer."""
    batches = engine.arrow(rows).to_batches()
    return np.concatenate([batch.to_tensor(null_to_nan=True).to_numpy() for batch in batches if batch.num_rows])


def _changes(curve: Curve, times: np.ndarray) -> np.ndarray:
    """The first of the rising times, and those at which a curve differs from the one before, or has ended."""
    firsts = np.unique([0, *times.searchsorted(curve.times), times.searchsorted(curve.last_time, "right")])
    return times[firsts[firsts < len(times)]]


def _check_size(patients: int, values: int) -> None:
    if values > MAX_CURVE_POINTS:
        raise OptionError(
            f"Whole curves for {patients:,} rows at {values // patients:,} event times exceed the limit of "
            f"{MAX_CURVE_POINTS:,} values. Ask for chosen horizons, or score fewer patients at a time."
        )
