"""Results in a notebook: a table, and the report's charts as one figure."""

import io
from html import escape
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from lsa_duck.disclosure.stages import stage_view
from lsa_duck.disclosure.terms import ranked_terms
from lsa_duck.report.formats import number
from lsa_duck.stored.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOTTED_TERMS = 40


def table_html(rows: list[dict[str, Any]], caption: str) -> str:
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

    terms = ranked_terms(results)[:PLOTTED_TERMS]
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
        return number(float(value), 4)
    return "" if value is None else escape(str(value))
