"""Cumulative incidence as a short sum, however many event times there are.

Over time, the baselines (x, y) of the event and its competitors trace a path, with a straight step at each event
time. For hazard ratios a and b, the incidence is the integral of a · exp(−a·x − b·y) dx along it. A step has a closed
form. Over a run of small steps, the exponential is expanded about the run's middle, which leaves a polynomial in a
and b whose coefficients are the run's moments.

A run may be as wide as a share of the hazard before it, since whoever finds it wide has hardly survived to it. For
patients of low total hazard it may be wider still, so each tier of total hazard has its own pieces. Taylor's
remainder then keeps the whole sum within `ERROR`, for any a and b.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from lsa_duck.engine.base import Columns
from lsa_duck.predict.hazards import Curve

ERROR = 1e-9
TIERS = (0.5, 2.0, 8.0, 32.0)  # the most total hazard, by the last horizon, of each tier but the last
DEGREE = 8
POWERS = [[f"m{i}_{j}" for j in range(DEGREE + 1 - i)] for i in range(DEGREE + 1)]  # by the powers of a and b

_SHARE = 0.125  # of the hazard before a run
_WIDTH = 0.5  # the hazard that a run may hold for a tier's riskiest patient
_FEWEST = 10  # a shorter run costs more than its steps
_PLACE = ["path", "slot", "before_0", "before_1", "width_0", "width_1"]
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(DEGREE // 2 + 1)
_TAYLOR = np.array([(-1) ** i / math.factorial(i) for i in range(DEGREE + 1)])
_KEPT = np.add.outer(np.arange(DEGREE + 1), np.arange(DEGREE + 1)) <= DEGREE


def cut_pieces(
    curves: Sequence[Curve], horizons: Sequence[np.ndarray], tiers: Sequence[float]
) -> tuple[Columns, Columns]:
    """The tables of single steps and of runs: see sql/predict/contributions.sql. Each curve has rising horizons."""
    steps, runs = [np.empty((0, len(_PLACE)))], [np.empty((0, len(_PLACE) + _KEPT.sum()))]
    for stratum, (curve, times) in enumerate(zip(curves, horizons)):
        ends = curve.steps_by(times)
        points = curve.cumulative[: ends[-1] + 1]
        for tier, most in enumerate([*tiers, math.inf]):
            first, last = np.array(list(_spans(points, ends, most)), dtype=int).reshape(-1, 2).T
            path = np.full(len(first), stratum * (len(tiers) + 1) + tier)
            places = np.column_stack([path, ends.searchsorted(last), points[first], points[last] - points[first]])
            rises, merged = points[last, 0] > points[first, 0], last > first + 1
            steps.append(places[rises & ~merged])
            runs += [
                np.append(places[k], _moments(points[first[k] : last[k] + 1])) for k in np.flatnonzero(rises & merged)
            ]
    return _table(steps, _PLACE), _table(runs, [*_PLACE, *(name for names in POWERS for name in names)])


def _spans(points: np.ndarray, ends: np.ndarray, most: float) -> Iterator[tuple[int, int]]:
    """The first and last point of each piece. None reaches across one of the `ends`."""
    limits = points + np.maximum(_SHARE * points, _WIDTH * points[-1] / most)
    x, y = (points[:, cause].searchsorted(limits[:, cause], "right") - 1 for cause in (0, 1))
    reach = np.minimum(np.minimum(x, y)[:-1], ends[ends.searchsorted(np.arange(len(points) - 1), "right")])
    first = 0
    while first < len(reach):
        last = reach[first] if reach[first] >= first + _FEWEST else first + 1
        yield first, last
        first = last


def _moments(points: np.ndarray) -> np.ndarray:
    """The polynomial's coefficients, for a run that is scaled to a unit square. Gauss's rule is exact on each step."""
    widths = points[-1] - points[0]
    scaled = (points - points[0]) / np.where(widths > 0, widths, 1) - 0.5
    rises = np.diff(scaled, axis=0)
    starts, rises = scaled[:-1][rises[:, 0] > 0], rises[rises[:, 0] > 0]
    nodes = starts[:, None] + rises[:, None] * (_NODES[:, None] + 1) / 2
    x, y = (np.vander(nodes[..., cause].ravel(), DEGREE + 1, increasing=True) for cause in (0, 1))
    masses = np.outer(rises[:, 0], _WEIGHTS / 2).ravel()
    return ((x.T * masses) @ y * np.outer(_TAYLOR, _TAYLOR))[_KEPT]


def _table(rows: list[np.ndarray], names: list[str]) -> Columns:
    """An empty table would have no types, so each gets a row that is on no path."""
    table = np.vstack([*rows, [-1.0] + [0.0] * (len(names) - 1)])
    return {name: column.astype(np.int64 if name in _PLACE[:2] else float) for name, column in zip(names, table.T)}
