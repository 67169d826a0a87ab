"""The charts, for the report and for notebooks. Shape, weight or a label repeats whatever colour says."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from lsa_duck.disclosure.measures import Horizon
from lsa_duck.disclosure.stages import StageView
from lsa_duck.disclosure.terms import Term
from lsa_duck.report.canvas import AMBER, BAND, BLUE, FAINT, INK, MUTED, WIDTH, Canvas, inches, label, panel, short
from lsa_duck.report.formats import number

CURVE_HEIGHT, PATHS_HEIGHT, CALIBRATION_HEIGHT = 3.3, 3.9, 2.95  # inches
ROW_HEIGHT = 0.19
LETTERS_PER_INCH = 14
LABELLED_PATHS = 16
LOSSES = {
    "deviance": "Deviance per event, less the null’s",
    "grouped_deviance": "Grouped deviance",
    "fold_deviance": "Deviance",
    "concordance": "1 − concordance",
    "brier": "Integrated Brier score",
}


def draw_curve(canvas: Canvas, stage: StageView) -> None:
    """The held-out loss along the grid: whole, and as each fold's difference from its loss at the choice."""
    x, losses, chosen = _positions(stage.grid), _finite(stage.losses), stage.marks[0]
    mean, se = _finite(stage.mean_loss), _finite(stage.loss_se)
    whole, close = panel(canvas, 0.75, 0.55, WIDTH / 2 + 0.15, 0.6), panel(canvas, WIDTH / 2 + 0.8, 0.55, 0.25, 0.6)
    whole.fill_between(x, mean - se, mean + se, color=BLUE, alpha=0.13, linewidth=0)
    changes, change = losses - losses[:, [chosen]], mean - mean[chosen]
    for axes, folds, middle in ((whole, losses, mean), (close, changes, change)):
        axes.add_collection(LineCollection([np.column_stack([x, fold]) for fold in folds], colors=MUTED, lw=0.5))
        axes.plot(x, middle, color=BLUE, lw=2.2)
        axes.plot(x[chosen], middle[chosen], "o", color=BLUE, mec="white", ms=7, zorder=4)
        _grid_axis(axes, stage)
    _value_axis(whole, *_extent(np.vstack([losses, mean - se, mean + se])))
    low, high = _extent(changes[:, chosen:])
    to_one_se = abs(np.nan_to_num(change[stage.marks[2]]))
    reach = max(high, -low, to_one_se) or np.ptp(_extent(changes)) / 10
    _value_axis(close, max(_extent(changes)[0], -1.5 * reach), 1.5 * reach)
    label(whole, _grid_name(stage), LOSSES[stage.metric], "Held-out loss: lower is better")
    label(close, _grid_name(stage), "", "Close up: change from the selected penalty")
    keys = {"mean ± 1 SE": Line2D([], [], color=BLUE, lw=2.2), "one fold": Line2D([], [], color=MUTED, lw=0.5)}
    _legend(canvas, keys | _mark_keys(stage))


def draw_paths(canvas: Canvas, stage: StageView) -> None:
    """The coefficients of the fit to all patients along the grid, with the largest named."""
    x, paths = _positions(stage.grid), np.array([path.effects for path in stage.paths])
    selected = np.array([path.selected for path in stage.paths])
    axes = panel(canvas, 0.75, 0.55, 2.3, 0.35)
    for own, look in ((~selected, {"colors": FAINT, "linestyles": [(0, (3, 2))]}), (selected, {"colors": BLUE})):
        lines = [np.column_stack([x, path]) for path in paths[own]]
        axes.add_collection(LineCollection(lines, lw=1.0 if len(paths) < 40 else 0.7, **look))
    _grid_axis(axes, stage)
    low, high = _value_axis(axes, *_extent(np.append(paths, 0)))
    named = np.lexsort((-np.abs(paths[:, -1]), ~selected))[:LABELLED_PATHS]
    named = named[np.argsort(paths[named, -1])]
    heights = _spaced(paths[named, -1], (high - low) / (LABELLED_PATHS + 3), high)
    right, span = axes.get_xlim()[1], np.ptp(axes.get_xlim())
    leaders = [[(x[-1], paths[j, -1]), (right + 0.03 * span, y)] for j, y in zip(named, heights)]
    axes.add_collection(LineCollection(leaders, colors=FAINT, lw=0.5, clip_on=False), autolim=False)
    for j, y in zip(named, heights):
        name = short(stage.paths[j].name, 28)
        axes.text(right + 0.036 * span, y, name, va="center", size=8.5, color=INK if selected[j] else MUTED)
    label(axes, _grid_name(stage), "Log hazard ratio")
    keys = {"selected term": Line2D([], [], color=BLUE), "left out": Line2D([], [], color=FAINT, ls=(0, (3, 2)))}
    _legend(canvas, keys | _mark_keys(stage))


def forest_height(rows: int) -> float:
    return 0.9 + ROW_HEIGHT * max(rows, 2)


def _forest_limits(terms: list[Term]) -> tuple[float, float]:
    """Log hazard ratios that hold every estimate. One wide interval is cut off, so as not to squeeze the rest."""
    points = [0.0, *(value * term.step for term in terms for value in (term.coefficient, term.unpenalised or 0))]
    ends = [end * term.step for term in terms for end in term.interval or ()]
    slack = max(np.ptp(points), 0.5) / 2
    low, high = np.clip(_extent(np.array(points + ends)), min(points) - slack, max(points) + slack)
    margin = 0.06 * (high - low) or 0.1
    return low - margin, high + margin


def draw_forest(canvas: Canvas, terms: list[Term], among: list[Term], folds: int) -> None:
    """Hazard ratios beside the unpenalised ones, and the number of folds that selected each term.

    Charts of terms from `among` share one scale.
    """
    width, limits = inches(canvas)[0], _forest_limits(among)
    left = min(0.3 + max(len(term.name + _unit(term)) for term in among) / LETTERS_PER_INCH, width / 3)
    right = 1.9 if width > 8 else 1.0
    axes, y = panel(canvas, left, 0.5, right, 0.4), np.arange(len(terms))
    inner = width - left - right
    axes.set(xlim=limits, ylim=(max(len(terms), 2) - 0.5, -0.5), yticks=[])
    axes.spines["left"].set_visible(False)
    rows = axes.get_yaxis_transform()

    def across(lines: list[list[tuple[float, float]]], colour: str, thickness: float) -> None:
        look = {"colors": colour, "lw": thickness, "clip_on": False, "zorder": 0, "capstyle": "butt"}
        axes.add_collection(LineCollection(lines, transform=rows, **look), autolim=False)  # type: ignore[arg-type]

    across([[(-left / inner, row), (1 + right / inner, row)] for row in y[::2].tolist()], BAND, ROW_HEIGHT * 72)
    axes.axvline(0, color=MUTED, lw=0.7)
    keys = {}
    if fitted := [(row, term, ends) for row, term in enumerate(terms) if (ends := term.interval)]:
        bars = [[(end * term.step, row) for end in ends] for row, term, ends in fitted]
        axes.add_collection(LineCollection(bars, colors=MUTED, lw=0.9), autolim=False)
        centres = [(term.unpenalised or 0) * term.step for _, term, _ in fitted]
        (keys["unpenalised, 95% interval"],) = axes.plot(
            centres, [row for row, _, _ in fitted], "o", mfc="white", mec=MUTED, ms=6.5, mew=0.9
        )
    estimates = np.array([term.coefficient * term.step for term in terms])
    for name, own, marker, colour in (
        ("selected", estimates != 0, "D", BLUE),
        ("left out", estimates == 0, "x", AMBER),
    ):
        if own.any():
            (keys[name],) = axes.plot(estimates[own], y[own], marker, color=colour, ms=4)
    for row, term in enumerate(terms):
        name = short(term.name, int(left * LETTERS_PER_INCH) - len(_unit(term))) + _unit(term)
        axes.text(-0.08 / inner, row, name, transform=rows, ha="right", va="center_baseline", size=8.5)
    _hazard_axis(axes, limits)
    label(axes, "Hazard ratio")

    start, length = 1 + 0.18 / inner, (right - 0.7) / inner
    across([[(start, row), (start + length, row)] for row in y.tolist()], "#dde2e8", 5)
    across([[(start, i), (start + length * term.folds_selected / folds, i)] for i, term in enumerate(terms)], BLUE, 5)
    for row, term in enumerate(terms):
        tally = f"{term.folds_selected}/{folds}"
        axes.text(start + length + 0.08 / inner, row, tally, transform=rows, va="center_baseline", size=8.5)
    axes.text(start, -1.25, "Folds selecting" if width > 8 else "Folds", transform=rows, color=MUTED)
    _legend(canvas, keys)


def draw_calibration(canvas: Canvas, horizons: list[Horizon], across: int) -> None:
    """Observed against predicted risk, a panel for each horizon, with room for `across` panels."""
    width = inches(canvas)[0] / across
    for i, horizon in enumerate(horizons):
        axes = panel(canvas, i * width + 0.72, 0.5, (across - 1 - i) * width + 0.18, 0.3)
        predicted, observed, sd = np.array([(g.predicted, g.observed.mean, g.observed.sd) for g in horizon.groups]).T
        sd = np.nan_to_num(sd)
        top = min(1.08 * _extent(np.append(predicted, observed + sd))[1], 1.0) or 1.0
        axes.plot([0, top], [0, top], color=MUTED, lw=0.8, ls=(0, (4, 3)))
        axes.vlines(predicted, observed - sd, observed + sd, color=BLUE, lw=1)
        axes.plot(predicted, observed, "o", color=BLUE, mec="white", mew=0.6, ms=6)
        ticks = [tick for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, top) if tick <= top]
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(ticks, [f"{number(100 * tick)}%" for tick in ticks])
        axes.set(xlim=(0, top), ylim=(0, top))
        label(axes, "Predicted risk", "Observed (Kaplan–Meier)", f"By time {number(horizon.time, 6)}")


def _unit(term: Term) -> str:
    return "" if term.step == 1 else f" (per {number(term.step)})"


def _positions(grid: np.ndarray) -> np.ndarray:
    """Decades below the strongest penalty. A penalty of 0 stands a little apart, at the end."""
    if not (positive := grid[grid > 0]).size:
        return np.zeros(len(grid))
    x = -np.log10(positive)
    return np.append(x, [x[-1] + max(0.1 * np.ptp(x), 0.2)] * (len(grid) - len(x)))


def _grid_name(stage: StageView) -> str:
    return ("Fraction r of λmax" if stage.solver == "lsa" else "Penalizer") + " (weaker penalty →)"


def _grid_axis(axes: Axes, stage: StageView) -> None:
    grid, x = stage.grid, _positions(stage.grid)
    positive = x[grid > 0]
    ticks = _round_penalties(positive[0], positive[-1]) if positive.size else positive
    names = {tick: number(10.0**-tick, 2) for tick in ticks.tolist()} | ({x[-1]: "0"} if grid[-1] == 0 else {})
    axes.set_xticks(list(names), list(names.values()))
    margin = 0.015 * np.ptp(x) or 0.5
    axes.set_xlim(x[0] - margin, x[-1] + margin)
    for index, line in zip(_marks(stage).values(), _mark_keys(stage).values()):
        axes.axvline(x[index], color=line.get_color(), ls=line.get_linestyle(), lw=1.1)


def _round_penalties(first: float, last: float) -> np.ndarray:
    """The positions of a few round penalties between two positions."""
    decades = np.arange(np.floor(first), np.ceil(last) + 1)
    rounds = decades if last - first > 2.2 else np.sort((decades[:, None] - np.log10([1, 2, 5])).ravel())
    inside = rounds[(rounds >= first - 1e-9) & (rounds <= last + 1e-9)]
    return inside[:: len(inside) // 8 + 1] if len(inside) > 1 else np.unique([first, last])


def _marks(stage: StageView) -> dict[str, int]:
    chosen, best, one_se = stage.marks
    other = {"lowest mean loss": best} if chosen != best else {"one-standard-error rule": one_se}
    return {"selected r*" if stage.solver == "lsa" else "selected penalizer": chosen} | other


def _mark_keys(stage: StageView) -> dict[str, Line2D]:
    return {
        f"{name}: {number(stage.grid[index])}": Line2D([], [], color=colour, ls=dashes, lw=1.1)
        for (name, index), colour, dashes in zip(_marks(stage).items(), (INK, AMBER), ("--", ":"))
    }


def _value_axis(axes: Axes, low: float, high: float) -> tuple[float, float]:
    margin = 0.05 * (high - low) if high - low > 1e-12 else 0.01
    low, high = low - margin, high + margin
    ticks = [tick for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= tick <= high]
    axes.set_yticks(ticks, [number(round(tick, 14), 6) for tick in ticks])
    axes.set_ylim(low, high)
    return low, high


def _hazard_axis(axes: Axes, limits: tuple[float, float]) -> None:
    """Round hazard ratios, roundest first, wherever there is room for another label."""
    low, high = limits
    room = (high - low) * 0.48 / inches(axes)[0]
    ratios = [1, 10, 0.1, 100, 0.01, 2, 0.5, 5, 0.2, 1e4, 1e-4, 3, 0.3, 1.5, 0.7, 1.2, 0.8, 1.1, 0.9, 1.05, 0.95]
    ticks: dict[float, str] = {}
    for ratio, at in zip(ratios, np.log(ratios).tolist()):
        if low <= at <= high and all(abs(at - other) > room for other in ticks):
            ticks[at] = number(ratio)
    axes.set_xticks(list(ticks), list(ticks.values()))


def _legend(canvas: Canvas, keys: dict[str, Line2D]) -> None:
    look = {"frameon": False, "borderaxespad": 0.1, "handletextpad": 0.5, "columnspacing": 1.4, "fontsize": 8.5}
    canvas.legend(list(keys.values()), list(keys), loc="upper left", ncols=len(keys), **look)


def _spaced(wanted: np.ndarray, gap: float, top: float) -> np.ndarray:
    """Ascending heights moved at least `gap` apart, none above `top`."""
    ladder = gap * np.arange(len(wanted))
    raised = np.maximum.accumulate(wanted - ladder)
    lowered = np.minimum.accumulate((wanted - ladder)[::-1])[::-1]
    ceiling = top - gap * len(wanted)
    return np.clip((raised + lowered) / 2, min(top - gap * (LABELLED_PATHS + 2.5), ceiling), ceiling) + ladder


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)


def _extent(values: np.ndarray) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    return (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
