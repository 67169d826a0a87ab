"""Charts of a sample at one horizon: calibration, and the decision curve."""

import numpy as np
from matplotlib.artist import Artist

from lsa_duck.disclosure.assessment import HorizonView
from lsa_duck.report.axes import extent, legend, round_ticks, value_axis
from lsa_duck.report.canvas import AMBER, BLUE, MUTED, Canvas, label, panel, short
from lsa_duck.report.formats import time

SIZE = (3.4, 3.35)  # inches
DASHES = (0, (4, 3))


def draw_calibration(canvas: Canvas, horizon: HorizonView, unit: str | None) -> None:
    """Observed against predicted risk: by risk group with 95% intervals, and smoothed."""
    axes = panel(canvas, 0.78, 0.55, 0.2, 0.55)
    predicted, observed, lower, upper = np.array([group[1:] for group in horizon.risk_groups]).T
    top = min(1.08 * extent(np.concatenate([predicted, observed, upper, horizon.smooth[:, 0]]))[1], 1.0) or 1.0
    axes.plot([0, top], [0, top], color=MUTED, lw=0.8, ls=DASHES)
    axes.vlines(predicted, lower, upper, color=BLUE, lw=1)
    keys: dict[str, Artist] = {}
    (keys["risk groups"],) = axes.plot(predicted, observed, "o", color=BLUE, mec="white", mew=0.6, ms=6, zorder=3)
    if len(horizon.smooth) > 1:
        (keys["smoothed"],) = axes.plot(*horizon.smooth.T, color=AMBER, lw=1.6)
    for axis in (axes.xaxis, axes.yaxis):
        round_ticks(axis, 0, top, percent=True)
    axes.set(xlim=(0, top), ylim=(0, top))
    label(axes, "Predicted risk", "Observed risk", short(f"Risk by {time(horizon.time, unit)}", 2.3))
    legend(canvas, keys, 2)


def draw_decisions(canvas: Canvas, horizon: HorizonView, unit: str | None) -> None:
    """The net benefit of treating those above each threshold, beside that of treating all or none."""
    axes = panel(canvas, 0.78, 0.55, 0.2, 0.55)
    risks, model, everyone = horizon.decisions.T
    keys: dict[str, Artist] = {}
    (keys["model"],) = axes.plot(risks, model, color=BLUE, lw=2, marker="o" if len(risks) < 20 else "", ms=3, zorder=3)
    (keys["treat all"],) = axes.plot(risks, everyone, color=AMBER, lw=1.2, ls=DASHES)
    right = min(1.05 * risks[-1], 1.0)
    (keys["treat none"],) = axes.plot([0, right], [0, 0], color=MUTED, lw=0.8)
    top = max(model.max(), everyone.max(), 1e-3)
    value_axis(axes, max(min(model.min(), -0.1 * top), -0.5 * top), top)
    round_ticks(axes.xaxis, 0, right, percent=True)
    axes.set_xlim(0, right)
    label(axes, "Threshold of risk", "Net benefit", short(f"Decisions at {time(horizon.time, unit)}", 2.3))
    legend(canvas, keys, 3)
