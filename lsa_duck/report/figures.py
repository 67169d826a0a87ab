"""The report's charts as inline SVG, each small enough for one printed page."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup
from matplotlib.figure import Figure

from lsa_duck.disclosure.measures import Horizon, Measures
from lsa_duck.disclosure.stages import StageView
from lsa_duck.disclosure.terms import Term
from lsa_duck.report import charts
from lsa_duck.report.canvas import WIDTH, chart_style, inline_svg

SUMMARY_TERMS = 11
CHARTED_TERMS = 150  # The table lists every term.
LINES_PER_CHART = 38


@dataclass(frozen=True)
class Figures:
    summary_terms: Markup
    summary_count: int  # of the terms in that chart
    summary_calibration: Markup | None
    curves: list[list[Markup]]  # for each stage; none if its grid has one value
    paths: list[Markup | None]
    forests: list[Markup]
    calibrations: list[Markup]


def draw_figures(stages: list[StageView], terms: list[Term], measures: Measures, unit: str | None) -> Figures:
    salts, folds = itertools.count(), len(stages[0].losses)

    def svg(description: str, size: tuple[float, float], draw: Callable[..., None], *arguments: Any) -> Markup:
        with chart_style(str(next(salts))):
            figure = Figure(size, dpi=72, frameon=False)
            draw(figure, *arguments)
            return inline_svg(figure, description)

    def forest(shown: list[Term], among: list[Term]) -> Markup:
        size = (WIDTH, charts.forest_height(len(shown), among))
        return svg(
            "Hazard ratios, and the folds that selected each term", size, charts.draw_forest, shown, among, folds
        )

    def calibration(horizon: Horizon) -> Markup:
        return svg("Observed against predicted risk", charts.CALIBRATION_SIZE, charts.draw_calibration, horizon, unit)

    def curves(stage: StageView) -> list[Markup]:
        size, description = (WIDTH, charts.CURVE_HEIGHT), "Held-out loss along the penalty grid"
        return [svg(description, size, draw, stage) for draw in (charts.draw_curve, charts.draw_close_up)]

    def paths(stage: StageView) -> Markup:
        return svg("Coefficients along the penalty grid", (WIDTH, charts.PATHS_HEIGHT), charts.draw_paths, stage)

    charted = terms[:CHARTED_TERMS]
    lines = charts.lines_per_term(charted)
    top = terms[: math.ceil(SUMMARY_TERMS / charts.lines_per_term(terms[:SUMMARY_TERMS]))]
    # In pairs, which stand side by side in a wide window.
    count = 2 * math.ceil(len(charted) * lines / (2 * LINES_PER_CHART)) if len(charted) > SUMMARY_TERMS else 1
    rows = math.ceil(len(charted) / count)
    return Figures(
        summary_terms=forest(top, top),
        summary_count=len(top),
        summary_calibration=calibration(measures.headline) if measures.headline and measures.calibrated else None,
        curves=[curves(stage) if len(stage.grid) > 1 else [] for stage in stages],
        paths=[paths(stage) if len(stage.grid) > 1 and stage.paths else None for stage in stages],
        forests=[forest(charted[start : start + rows], charted) for start in range(0, len(charted), rows)],
        calibrations=list(map(calibration, measures.calibrated)),
    )
