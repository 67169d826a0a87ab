"""The report's charts as inline SVG, each small enough for one printed page."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup
from matplotlib.figure import Figure

from lsa_duck.disclosure.measures import Measures
from lsa_duck.disclosure.stages import StageView
from lsa_duck.disclosure.terms import Term
from lsa_duck.report import charts
from lsa_duck.report.canvas import WIDTH, chart_style, inline_svg

SUMMARY_TERMS = 11
CHARTED_TERMS = 150  # The table lists every term.
TERMS_PER_CHART = 25
HORIZONS_PER_CHART = 3


@dataclass(frozen=True)
class Figures:
    summary_terms: Markup
    summary_calibration: Markup | None
    curves: list[Markup | None]  # a stage each; None if its grid has one value
    paths: list[Markup | None]
    forests: list[Markup]
    calibrations: list[Markup]


def draw_figures(stages: list[StageView], terms: list[Term], measures: Measures) -> Figures:
    salts, folds = itertools.count(), len(stages[0].losses)

    def svg(description: str, size: tuple[float, float], draw: Callable[..., None], *arguments: Any) -> Markup:
        with chart_style(str(next(salts))):
            figure = Figure(size, dpi=72, frameon=False)
            draw(figure, *arguments)
            return inline_svg(figure, description)

    def forest(own: list[Term], among: list[Term], width: float) -> Markup:
        size = (width, charts.forest_height(len(own)))
        return svg("Hazard ratios, and the folds that selected each term", size, charts.draw_forest, own, among, folds)

    def calibration(horizons: list, width: float, across: int) -> Markup:
        size = (width, charts.CALIBRATION_HEIGHT)
        return svg("Observed against predicted risk", size, charts.draw_calibration, horizons, across)

    def by_stage(description: str, height: float, draw: Callable[..., None]) -> list[Markup | None]:
        return [svg(description, (WIDTH, height), draw, own) if len(own.grid) > 1 else None for own in stages]

    top, charted, calibrated = terms[:SUMMARY_TERMS], terms[:CHARTED_TERMS], measures.calibrated
    rows = math.ceil(len(charted) / math.ceil(len(charted) / TERMS_PER_CHART))
    return Figures(
        summary_terms=forest(top, top, 0.64 * WIDTH),
        summary_calibration=calibration([measures.headline], 0.34 * WIDTH, 1) if calibrated else None,
        curves=by_stage("Held-out loss along the penalty grid", charts.CURVE_HEIGHT, charts.draw_curve),
        paths=by_stage("Coefficients along the penalty grid", charts.PATHS_HEIGHT, charts.draw_paths),
        forests=[forest(charted[start : start + rows], charted, WIDTH) for start in range(0, len(charted), rows)],
        calibrations=[
            calibration(calibrated[start : start + HORIZONS_PER_CHART], WIDTH, HORIZONS_PER_CHART)
            for start in range(0, len(calibrated), HORIZONS_PER_CHART)
        ],
    )
