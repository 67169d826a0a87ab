"""Charts of one term: a spline's curve, and a hazard ratio by period of follow-up."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from lsa_duck.disclosure.splines import Curve
from lsa_duck.disclosure.terms import Z_95
from lsa_duck.report.axes import extent, hazard_ticks, legend, round_ticks
from lsa_duck.report.canvas import BLUE, FAINT, MUTED, Canvas, inches, label, panel, short
from lsa_duck.report.formats import number, periods
from lsa_duck.stored.drift import Effect

SPLINE_SIZE, DRIFT_SIZE = (3.4, 3.1), (3.4, 2.4)  # inches
DASHES = (0, (4, 3))


def draw_spline(canvas: Canvas, curve: Curve) -> None:
    """The hazard ratio along a spline, over the unpenalised fit's band. Ticks on the floor are the knots."""
    axes, drawn = panel(canvas, 0.78, 0.55, 0.2, 0.55), [curve.fitted]
    keys: dict[str, Artist] = {}
    if curve.unpenalised is not None and curve.se is not None:
        drawn += [curve.unpenalised - Z_95 * curve.se, curve.unpenalised + Z_95 * curve.se]
        keys["model"] = Line2D([], [], color=BLUE, lw=2.2)
        keys["unpenalised, 95%"] = axes.fill_between(curve.x, drawn[1], drawn[2], color=FAINT, alpha=0.45, linewidth=0)
        axes.plot(curve.x, curve.unpenalised, color=MUTED, lw=0.7)
    axes.plot(curve.x[[0, -1]], [0, 0], color=MUTED, lw=0.7, ls=DASHES)
    axes.plot(curve.x, curve.fitted, color=BLUE, lw=2.2)
    axes.vlines(curve.knots, 0, 0.045, transform=axes.get_xaxis_transform(), color=BLUE, lw=1.5)
    margin = 0.03 * np.ptp(curve.x)
    axes.set_xlim(curve.x[0] - margin, curve.x[-1] + margin)
    round_ticks(axes.xaxis, *axes.get_xlim(), most=5)
    _ratio_axis(axes, np.concatenate(drawn))
    title = short(curve.name, inches(canvas)[0] - 1.1)
    label(axes, f"{short(curve.number, 1.4)}, against {number(curve.reference, 5)}", "Hazard ratio", title)
    legend(canvas, keys, 2)


def draw_drift(canvas: Canvas, effect: Effect, cuts: list[float], unit: str | None) -> None:
    """A hazard ratio in each period with its 95% interval, and as a dashed line that of all follow-up."""
    axes = panel(canvas, 0.78, 0.55, 0.2, 0.3)
    estimates, errors = (np.array(values, dtype=float) for values in (effect.estimates, effect.errors))
    x, ends = np.arange(len(estimates)), [estimates - Z_95 * errors, estimates + Z_95 * errors]
    axes.set_xlim(-0.5, len(x) - 0.5)
    axes.plot(axes.get_xlim(), [0, 0], color=FAINT, lw=0.7)
    axes.plot(axes.get_xlim(), [effect.overall] * 2, color=MUTED, lw=0.9, ls=DASHES)
    axes.vlines(x, *ends, color=BLUE, lw=1)
    axes.plot(x, estimates, "o", color=BLUE, mec="white", mew=0.6, ms=6)
    axes.set_xticks(x, periods(cuts))
    _ratio_axis(axes, np.concatenate([*ends, [effect.overall]]))
    across = short(f"Follow-up, in {unit}" if unit else "Follow-up", 2.4)
    label(axes, across, "Hazard ratio" + " per SD" * effect.per_sd, short(effect.name, inches(canvas)[0] - 1.1))


def _ratio_axis(axes: Axes, logs: np.ndarray) -> None:
    low, high = extent(np.append(logs, 0))
    margin = 0.08 * (high - low) or 0.1
    limits = low - margin, high + margin
    axes.set_yticks(*hazard_ticks(limits, 0.22 / inches(axes)[1]))
    axes.set_ylim(limits)
