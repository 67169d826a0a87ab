"""The report's charts as inline SVG, each small enough for one printed page."""

import itertools
import math
from collections.abc import Callable
from typing import Any

from markupsafe import Markup
from matplotlib.figure import Figure
from msgspec import structs

from lsa_duck.disclosure.assessment import HorizonView
from lsa_duck.disclosure.drift import DriftView
from lsa_duck.disclosure.stages import StageView
from lsa_duck.disclosure.terms import Term
from lsa_duck.report import charts, performance_charts, term_charts
from lsa_duck.report.canvas import WIDTH, inline_svg
from lsa_duck.report.formats import titled

SUMMARY_TERMS = 11
CHARTED_TERMS = 60
CHARTED_SPLINES = 24
CHARTED_DRIFTS = 3
LINES_PER_CHART = 38


class Figures:
    """Draws the charts of one page, as its templates ask for them. Use it within `chart_style`."""

    def __init__(self, unit: str | None, labels: dict[str, str]) -> None:
        self._unit, self._labels, self._salts = unit, labels, itertools.count()

    def top(self, terms: list[Term]) -> list[Term]:
        """The terms of the first screen."""
        lines = charts.lines_per_term(charts.with_labels(terms[:SUMMARY_TERMS], self._labels))
        return terms[: math.ceil(SUMMARY_TERMS / lines)]

    def forests(self, terms: list[Term], folds: int) -> list[Markup]:
        charted = charts.with_labels(terms[:CHARTED_TERMS], self._labels)
        lines = len(charted) * charts.lines_per_term(charted)
        # In pairs, which stand side by side in a wide window.
        count = 2 * math.ceil(lines / (2 * LINES_PER_CHART)) if len(charted) > SUMMARY_TERMS else 1
        rows, about = math.ceil(len(charted) / count), "Hazard ratios, and the folds that selected each term"
        return [
            self._svg(about, (WIDTH, charts.forest_height(len(its), charted)), charts.draw_forest, its, charted, folds)
            for its in (charted[start : start + rows] for start in range(0, len(charted), rows))
        ]

    def losses(self, stage: StageView) -> list[Markup]:
        size, draws = (WIDTH, charts.CURVE_HEIGHT), (charts.draw_curve, charts.draw_close_up) * (len(stage.grid) > 1)
        return [self._svg("Held-out loss along the penalty grid", size, draw, stage) for draw in draws]

    def paths(self, stage: StageView) -> Markup | None:
        if len(stage.grid) < 2 or not stage.paths:
            return None
        return self._svg("Coefficients along the penalty grid", (WIDTH, charts.PATHS_HEIGHT), charts.draw_paths, stage)

    def splines(self, terms: list[Term]) -> list[Markup]:
        return [
            self._svg("The hazard ratio along a spline", term_charts.SPLINE_SIZE, term_charts.draw_spline, curve)
            for curve in [term.curve for term in terms if term.curve][:CHARTED_SPLINES]
        ]

    def drifts(self, drift: DriftView) -> list[Markup]:
        about, size = "A hazard ratio by period of follow-up", term_charts.DRIFT_SIZE
        return [
            self._svg(about, size, term_charts.draw_drift, labelled, drift.cuts, self._unit)
            for effect in drift.largest[:CHARTED_DRIFTS]
            for labelled in [structs.replace(effect, name=titled(effect.name, self._labels))]
        ]

    def calibration(self, horizon: HorizonView | None) -> Markup | None:
        if not horizon or not horizon.risk_groups:
            return None
        draw = performance_charts.draw_calibration
        return self._svg("Observed against predicted risk", performance_charts.SIZE, draw, horizon, self._unit)

    def decisions(self, horizon: HorizonView | None) -> Markup | None:
        if not horizon or len(horizon.decisions) < 2:
            return None
        draw = performance_charts.draw_decisions
        return self._svg("Net benefit by threshold", performance_charts.SIZE, draw, horizon, self._unit)

    def _svg(self, description: str, size: tuple[float, float], draw: Callable[..., None], *arguments: Any) -> Markup:
        figure = Figure(size, dpi=72, frameon=False)
        draw(figure, *arguments)
        return inline_svg(figure, description, str(next(self._salts)))
