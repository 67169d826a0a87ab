"""Results in a notebook: a table, and the report's charts as one figure."""

import io
import math
from html import escape
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from lsa_duck.disclosure.drift import drift_view
from lsa_duck.disclosure.stages import stage_view
from lsa_duck.disclosure.terms import fitted_terms, ranked_terms
from lsa_duck.report.formats import MOST_ROWS, number
from lsa_duck.stored.drift import Drift
from lsa_duck.stored.recipe import Recipe
from lsa_duck.stored.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOTTED_TERMS = 40
PLOTTED_DRIFTS = 12
ACROSS = 3  # small charts in a row


def table_html(rows: list[dict[str, Any]], caption: str) -> str:
    if len(rows) > MOST_ROWS and "coefficient" in rows[0]:
        caption += f" These are the {MOST_ROWS} largest of {len(rows):,} coefficients; to_frame() has all."
        rows = sorted(rows, key=lambda row: -abs(row["coefficient"] or 0))[:MOST_ROWS]
    names = list({name: None for row in rows for name in row})
    head = "".join(f"<th>{escape(str(name))}</th>" for name in names)
    body = "".join("<tr>" + "".join(f"<td>{_cell(row.get(name))}</td>" for name in names) + "</tr>" for row in rows)
    # The classes keep a notebook's MathJax away from names such as $5$.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(caption)}</caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def plot(results: Results) -> "Figure":
    """Each stage's cross-validation curve and coefficient paths, then the largest hazard ratios."""
    from matplotlib.figure import Figure

    from lsa_duck.report import charts
    from lsa_duck.report.canvas import WIDTH, chart_style, short

    terms = charts.with_labels(ranked_terms(results)[:PLOTTED_TERMS], results.labels)
    stages = [stage_view(stage) for stage in results.stages if len(stage.grid) > 1]
    heights = [charts.PATHS_HEIGHT] * len(stages) + [charts.forest_height(len(terms), terms)]
    with chart_style():
        figure = Figure((2 * WIDTH, sum(heights)))
        *rows, last = figure.subfigures(len(heights), 1, height_ratios=heights, hspace=0, squeeze=False).flat
        for stage, row in zip(stages, rows):
            curve, paths = row.subfigures(1, 2, wspace=0)
            charts.draw_curve(curve, stage)
            charts.draw_paths(paths, stage)
            if stage.block:
                paths.text(0.99, 0.98, short(stage.block, 1.0), ha="right", va="top", weight="bold")
        charts.draw_forest(last, terms, terms, len(results.stages[0].folds))
    return _shown(figure)


def plot_fit(recipe: Recipe, b: np.ndarray, covariance: np.ndarray) -> "Figure":
    """One fit's largest hazard ratios, and under them the curves of its splines."""
    from matplotlib.figure import Figure

    from lsa_duck.report import charts, term_charts
    from lsa_duck.report.canvas import chart_style

    terms = fitted_terms(recipe, b, covariance)
    curves, shown = [term.curve for term in terms if term.curve], terms[:PLOTTED_TERMS]
    (width, height), rows = term_charts.SPLINE_SIZE, math.ceil(len(curves) / ACROSS)
    heights = [charts.forest_height(len(shown), shown), *[height] * rows]
    with chart_style():
        figure = Figure((ACROSS * width, sum(heights)))
        forest, *below = figure.subfigures(len(heights), 1, height_ratios=heights, hspace=0, squeeze=False).flat
        charts.draw_forest(forest, shown, shown, 0)
        for canvas, curve in zip((canvas for row in below for canvas in row.subfigures(1, ACROSS, wspace=0)), curves):
            term_charts.draw_spline(canvas, curve)
    return _shown(figure)


def plot_drift(drift: Drift, unit: str | None) -> "Figure":
    """The hazard ratios by period of the terms that drift most."""
    from matplotlib.figure import Figure

    from lsa_duck.report import term_charts
    from lsa_duck.report.canvas import chart_style

    view = drift_view(drift)
    effects = [effect for row in view.rows for effect in row.effects][:PLOTTED_DRIFTS]
    (width, height), rows, across = term_charts.DRIFT_SIZE, math.ceil(len(effects) / ACROSS), min(len(effects), ACROSS)
    with chart_style():
        figure = Figure((across * width, rows * height))
        for canvas, effect in zip(figure.subfigures(rows, across, wspace=0, hspace=0, squeeze=False).flat, effects):
            term_charts.draw_drift(canvas, effect, view.cuts, unit)
    return _shown(figure)


def _shown(figure: "Figure") -> "Figure":
    from lsa_duck.report.canvas import chart_style

    def png() -> bytes:
        image = io.BytesIO()
        with chart_style():
            figure.savefig(image, format="png")
        return image.getvalue()

    # A notebook shows a bare Figure only once pyplot has been used.
    figure._repr_png_ = png  # type: ignore[attr-defined]
    return figure


def _cell(value: Any) -> str:
    if isinstance(value, Real) and not isinstance(value, Integral):
        return "" if math.isnan(value) else number(float(value), 4)
    return "" if value is None else escape(str(value))
