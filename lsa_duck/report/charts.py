"""The charts, for the report and for notebooks. Shape, weight or a label repeats whatever colour says."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from lsa_duck.disclosure.stages import StageView
from lsa_duck.disclosure.terms import Term
from lsa_duck.report.axes import extent, hazard_ticks, legend, value_axis
from lsa_duck.report.canvas import AMBER, BAND, BLUE, FAINT, INK, MUTED, Canvas, inches, label, length, panel, short
from lsa_duck.report.formats import number, per, titled

CURVE_HEIGHT, PATHS_HEIGHT = 3.3, 3.7  # inches
LINE_HEIGHT = 0.2
LONGEST_BESIDE = 2.0  # inches: a longer name gets a line of its own, above its estimate
LABELLED_PATHS = 12
LOSSES = {
    "deviance": "Deviance per event, less null",
    "grouped_deviance": "Grouped deviance",
    "fold_deviance": "Deviance",
    "concordance": "1 − concordance",
    "brier": "Integrated Brier score",
}


def draw_curve(canvas: Canvas, stage: StageView) -> None:
    """The held-out loss along the grid."""
    losses, mean, se = _finite(stage.losses), _finite(stage.mean_loss), _finite(stage.loss_se)
    axes = _loss_panel(canvas, stage, losses, mean)
    axes.fill_between(_positions(stage.grid), mean - se, mean + se, color=BLUE, alpha=0.13, linewidth=0)
    value_axis(axes, *extent(np.vstack([losses, mean - se, mean + se])))
    label(axes, _grid_name(stage), LOSSES[stage.metric], "Held-out loss: lower is better")
    keys = {"mean ± 1 SE": Line2D([], [], color=BLUE, lw=2.2), "one fold": Line2D([], [], color=MUTED, lw=0.5)}
    legend(canvas, keys | _mark_keys(stage), 2)


def draw_close_up(canvas: Canvas, stage: StageView) -> None:
    """Each fold's difference from its loss at the choice."""
    losses, mean, (chosen, _, one_se) = _finite(stage.losses), _finite(stage.mean_loss), stage.marks
    changes, change = losses - losses[:, [chosen]], mean - mean[chosen]
    axes = _loss_panel(canvas, stage, changes, change)
    low, high = extent(changes[:, chosen:])
    reach = max(high, -low, abs(np.nan_to_num(change[one_se]))) or np.ptp(extent(changes)) / 10
    value_axis(axes, max(extent(changes)[0], -1.5 * reach), 1.5 * reach)
    label(axes, _grid_name(stage), "", "Close up: change from the selected penalty")


def _loss_panel(canvas: Canvas, stage: StageView, folds: np.ndarray, mean: np.ndarray) -> Axes:
    axes, x, chosen = panel(canvas, 0.8, 0.55, 0.15, 0.8), _positions(stage.grid), stage.marks[0]
    axes.add_collection(LineCollection([np.column_stack([x, fold]) for fold in folds], colors=MUTED, lw=0.5))
    axes.plot(x, mean, color=BLUE, lw=2.2)
    axes.plot(x[chosen], mean[chosen], "o", color=BLUE, mec="white", ms=7, zorder=4)
    _grid_axis(axes, stage)
    return axes


def draw_paths(canvas: Canvas, stage: StageView) -> None:
    """The coefficients of the fit to all patients along the grid, with the largest named."""
    x = _positions(stage.grid)
    paths = np.array([path.effects for path in stage.paths]).reshape(-1, len(x))
    selected = np.array([path.selected for path in stage.paths], dtype=bool)
    axes = panel(canvas, 0.75, 0.55, 1.55, 0.55)
    for which, look in ((~selected, {"colors": FAINT, "linestyles": [(0, (3, 2))]}), (selected, {"colors": BLUE})):
        lines = [np.column_stack([x, path]) for path in paths[which]]
        axes.add_collection(LineCollection(lines, lw=1.0 if len(paths) < 40 else 0.7, **look))
    _grid_axis(axes, stage)
    low, high = value_axis(axes, *extent(np.append(paths, 0)))
    named = np.lexsort((-np.abs(paths[:, -1]), ~selected))[:LABELLED_PATHS]
    named = named[np.argsort(paths[named, -1])]
    heights = _spaced(paths[named, -1], (high - low) / (LABELLED_PATHS + 3), high)
    right, span = axes.get_xlim()[1], np.ptp(axes.get_xlim())
    leaders = [[(x[-1], paths[j, -1]), (right + 0.05 * span, y)] for j, y in zip(named, heights)]
    axes.add_collection(LineCollection(leaders, colors=FAINT, lw=0.5, clip_on=False), autolim=False)
    for j, y in zip(named, heights):
        axes.text(
            right + 0.06 * span,
            y,
            short(stage.paths[j].name, 1.4),
            va="center",
            color=INK if selected[j] else MUTED,
        )
    label(axes, _grid_name(stage), "Log hazard ratio")
    keys = {"selected term": Line2D([], [], color=BLUE), "left out": Line2D([], [], color=FAINT, ls=(0, (3, 2)))}
    legend(canvas, keys | _mark_keys(stage), 2)


def with_labels(terms: list[Term], labels: Mapping[str, str]) -> list[Term]:
    return [replace(term, name=titled(term.name, labels)) for term in terms]


def lines_per_term(among: list[Term]) -> int:
    return 1 if _longest(among) <= LONGEST_BESIDE else 2


def _longest(terms: list[Term]) -> float:
    return max(length(term.name + per(term.step)) for term in terms)


def forest_height(rows: int, among: list[Term]) -> float:
    return 1.05 + LINE_HEIGHT * lines_per_term(among) * max(rows, 2)


def _forest_limits(terms: list[Term]) -> tuple[float, float]:
    """Log hazard ratios that hold every estimate. One wide interval is cut off, so as not to squeeze the rest."""
    terms = [term for term in terms if not term.spline]
    points = [0.0, *(value * term.step for term in terms for value in (term.coefficient, term.unpenalised or 0))]
    ends = [end * term.step for term in terms for end in term.interval or ()]
    slack = max(np.ptp(points), 0.5) / 2
    low, high = np.clip(extent(np.array(points + ends)), min(points) - slack, max(points) + slack)
    margin = 0.06 * (high - low) or 0.1
    return low - margin, high + margin


def draw_forest(canvas: Canvas, terms: list[Term], among: list[Term], folds: int) -> None:
    """Hazard ratios beside the unpenalised ones, and the number of folds that selected each term.

    Charts of terms from `among` share one scale and one layout. With no `folds`, they are of one fit.
    """
    (width, height), limits, lines = inches(canvas), _forest_limits(among), lines_per_term(among)
    left, right = 0.2 + (_longest(among) if lines == 1 else 0), 0.55 if folds else 0.2
    rows, inner = max(len(terms), 2), width - left - right
    axes = panel(canvas, left, height - 0.5 - LINE_HEIGHT * lines * rows, right, 0.5)
    axes.set(xlim=limits, ylim=(rows - 0.5, -0.5), yticks=[])
    axes.spines["left"].set_visible(False)
    across, first, last = axes.get_yaxis_transform(), -left / inner, 1 + right / inner
    bands = [[(first, row), (last, row)] for row in range(0, len(terms), 2)]
    look = {"colors": BAND, "lw": LINE_HEIGHT * lines * 72, "clip_on": False, "zorder": 0, "capstyle": "butt"}
    axes.add_collection(LineCollection(bands, transform=across, **look), autolim=False)  # type: ignore[arg-type]
    shift = 0.22 * (lines - 1)  # of a name upwards, and of its estimate downwards
    y = np.arange(len(terms)) + shift
    axes.vlines(np.zeros(len(y)), y - 0.5 / lines, y + 0.5 / lines, color=MUTED, lw=0.7)
    keys = {}
    if fitted := [(row, term, ends) for row, term in zip(y.tolist(), terms) if (ends := term.interval)]:
        bars = [[(end * term.step, row) for end in ends] for row, term, ends in fitted]
        axes.add_collection(LineCollection(bars, colors=MUTED, lw=0.9), autolim=False)
        centres = [(term.unpenalised or 0) * term.step for _, term, _ in fitted]
        (keys["unpenalised, 95% interval" if folds else "estimate, 95% interval"],) = axes.plot(
            centres, [row for row, _, _ in fitted], "o", mfc="white", mec=MUTED, ms=6.5, mew=0.9
        )
    estimates = np.array([term.coefficient * term.step for term in terms])
    curved = np.array([term.spline for term in terms])
    for name, which, marker, colour in (
        ("selected", (estimates != 0) & ~curved, "D", BLUE),
        ("left out", estimates == 0, "x", AMBER),
    ):
        if which.any() and folds:
            (keys[name],) = axes.plot(estimates[which], y[which], marker, color=colour, ms=4)
    in_row: dict[str, Any] = {"transform": across, "va": "center_baseline"}
    for row, term in enumerate(terms):
        name = short(term.name, width - 0.12 - length(per(term.step))) + per(term.step)
        axes.text(first + 0.06 / inner, row - shift, name, **in_row)
        if term.spline and term.coefficient:
            on_right = -limits[0] < limits[1]
            axes.text(
                0, row + shift, "  a curve  ", ha="left" if on_right else "right", va="center_baseline", color=BLUE
            )
        if folds:
            chosen = "forced" if term.forced else f"{term.folds_selected}/{folds}"
            axes.text(last - 0.06 / inner, row + shift, chosen, ha="right", **in_row)
    axes.text(
        last - 0.06 / inner, -0.5 - 0.55 / lines, "Folds selecting" if folds else "", ha="right", color=MUTED, **in_row
    )
    axes.set_xticks(*hazard_ticks(limits, 0.42 / inner))
    label(axes, "Hazard ratio")
    legend(canvas, keys, 3)


def _positions(grid: np.ndarray) -> np.ndarray:
    """Decades below the strongest penalty. A penalty of 0 stands a little apart, at the end."""
    if not (positive := grid[grid > 0]).size:
        return np.zeros(len(grid))
    x = -np.log10(positive)
    return np.append(x, [x[-1] + max(0.1 * np.ptp(x), 0.2)] * (len(grid) - len(x)))


def _grid_name(stage: StageView) -> str:
    return f"{stage.grid_name.capitalize()} (weaker penalty →)"


def _grid_axis(axes: Axes, stage: StageView) -> None:
    grid, x = stage.grid, _positions(stage.grid)
    positive = x[grid > 0]
    ticks = _round_penalties(positive[0], positive[-1], int(inches(axes)[0] / 0.62)) if positive.size else positive
    if grid[-1] == 0:  # Leave room for its label.
        ticks = ticks[x[-1] - ticks > 0.4 * np.ptp(x) / inches(axes)[0]]
    names = {tick: number(10.0**-tick, 2) for tick in ticks.tolist()} | ({x[-1]: "0"} if grid[-1] == 0 else {})
    axes.set_xticks(list(names), list(names.values()))
    margin = 0.015 * np.ptp(x) or 0.5
    axes.set_xlim(x[0] - margin, x[-1] + margin)
    for index, line in zip(_marks(stage).values(), _mark_keys(stage).values()):
        axes.axvline(x[index], color=line.get_color(), ls=line.get_linestyle(), lw=1.1)


def _round_penalties(first: float, last: float, most: int) -> np.ndarray:
    """The positions of at most so many round penalties between two positions."""
    decades = np.arange(np.floor(first), np.ceil(last) + 1)
    rounds = decades if last - first > 2.2 else np.sort((decades[:, None] - np.log10([1, 2, 5])).ravel())
    inside = rounds[(rounds >= first - 1e-9) & (rounds <= last + 1e-9)]
    return inside[:: (len(inside) - 1) // most + 1] if len(inside) > 1 else np.unique([first, last])


def _marks(stage: StageView) -> dict[str, int]:
    chosen, best, one_se = stage.marks
    other = {"lowest mean loss": best} if chosen != best else {"one-standard-error rule": one_se}
    return {"selected": chosen} | other


def _mark_keys(stage: StageView) -> dict[str, Line2D]:
    return {
        f"{name}: {number(stage.grid[index])}": Line2D([], [], color=colour, ls=dashes, lw=1.1)
        for (name, index), colour, dashes in zip(_marks(stage).items(), (INK, AMBER), ("--", ":"))
    }


def _spaced(wanted: np.ndarray, gap: float, top: float) -> np.ndarray:
    """Ascending heights moved at least `gap` apart, none above `top`."""
    ladder = gap * np.arange(len(wanted))
    raised = np.maximum.accumulate(wanted - ladder)
    lowered = np.minimum.accumulate((wanted - ladder)[::-1])[::-1]
    ceiling = top - gap * len(wanted)
    return np.clip((raised + lowered) / 2, min(top - gap * (LABELLED_PATHS + 2.5), ceiling), ceiling) + ladder


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)
