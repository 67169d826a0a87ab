"""The ticks, limits and legends that the charts share."""

from collections.abc import Mapping

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from lsa_duck.report.canvas import Canvas
from lsa_duck.report.formats import number


def round_ticks(axis: Axis, low: float, high: float, *, percent: bool = False, most: int = 5) -> None:
    ticks = [tick for tick in MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= tick <= high]
    axis.set_ticks(ticks, [f"{number(100 * tick)}%" if percent else number(round(tick, 14), 6) for tick in ticks])


def value_axis(axes: Axes, low: float, high: float) -> tuple[float, float]:
    margin = 0.05 * (high - low) if high - low > 1e-12 else 0.01
    low, high = low - margin, high + margin
    round_ticks(axes.yaxis, low, high)
    axes.set_ylim(low, high)
    return low, high


def hazard_ticks(limits: tuple[float, float], share: float) -> tuple[list[float], list[str]]:
    """Round hazard ratios, roundest first, wherever there is room for a label, which takes this `share` of an axis."""
    low, high = limits
    room = (high - low) * share
    ratios = [1, 10, 0.1, 100, 0.01, 2, 0.5, 5, 0.2, 1e4, 1e-4, 3, 0.3, 1.5, 0.7, 1.2, 0.8, 1.1, 0.9, 1.05, 0.95]
    ticks: dict[float, str] = {}
    for ratio, at in zip(ratios, np.log(ratios).tolist()):
        if low <= at <= high and all(abs(at - other) > room for other in ticks):
            ticks[at] = number(ratio)
    return list(ticks), list(ticks.values())


def legend(canvas: Canvas, keys: Mapping[str, Artist], columns: int) -> None:
    look = {"frameon": False, "borderaxespad": 0.1, "handletextpad": 0.4, "columnspacing": 0.9, "handlelength": 1.4}
    canvas.legend(list(keys.values()), list(keys), loc="upper left", ncols=columns, **look)


def extent(values: np.ndarray) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    return (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
