"""The charts' common look, and a figure as inline SVG."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from markupsafe import Markup, escape
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure, SubFigure

INK, MUTED, FAINT, BAND, BLUE, AMBER = "#1b2430", "#5b6675", "#b4bcc7", "#f2f4f7", "#14508c", "#a85400"
WIDTH = 9.6  # inches, of a chart that spans the page

STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # a column may be called $5$
    "font.family": "DejaVu Sans",  # for measuring; the page's style sheet chooses what is shown
    "font.size": 9,
    "text.color": INK,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
}

Canvas = Figure | SubFigure


@contextmanager
def chart_style(salt: str = "") -> Iterator[None]:
    """Whatever the user's own matplotlib settings are. `salt` makes one SVG's ids differ from another's."""
    with style.context(["default", STYLE | {"svg.hashsalt": salt}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser has its own fonts.
        yield


def inches(area: Canvas | Axes) -> tuple[float, float]:
    dpi = (area.figure if isinstance(area, Axes) else area).dpi
    return area.bbox.width / dpi, area.bbox.height / dpi


def panel(canvas: Canvas, left: float, bottom: float, right: float, top: float) -> Axes:
    """Axes at these distances, in inches, from the canvas's edges. Fixed margins spare a layout pass."""
    width, height = inches(canvas)
    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height)
    return canvas.add_axes(box)


def label(axes: Axes, x: str, y: str = "", title: str = "") -> None:
    """Placed by hand, since matplotlib would measure every tick to place them."""
    width, height = inches(axes)
    common: dict[str, Any] = {"transform": axes.transAxes, "color": MUTED}
    axes.text(0.5, -0.42 / height, x, ha="center", **common)
    if y:
        axes.text(-0.58 / width, 0.5, y, ha="center", va="center", rotation=90, **common)
    if title:
        axes.text(0, 1 + 0.1 / height, title, weight="bold", transform=axes.transAxes)
    axes.xaxis.set_label_coords(0.5, 0)
    axes.yaxis.set_label_coords(0, 0.5)
    axes.set_title("", y=1)


def short(name: str, most: int) -> str:
    """A name on one line, keeping both ends, since long names often differ only in their last letters."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= most else f"{name[: most - most // 3 - 1]}…{name[-(most // 3) :]}"


def inline_svg(figure: Figure, description: str) -> Markup:
    """Call within `chart_style`. Users' text cannot match these patterns, because its "<" is escaped."""
    text = io.StringIO()
    figure.dpi = 72
    FigureCanvasSVG(figure).print_svg(text, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    body = text.getvalue().partition("<svg")[2].partition(">")[2]
    body = re.sub(r'<g id="[^"]*"', "<g", re.sub(r"<style.*?</style>", "", body, flags=re.DOTALL))
    width, height = figure.get_size_inches() * 72
    return Markup(f'<svg viewBox="0 0 {width:g} {height:g}" role="img" aria-label="{escape(description)}">{body}')
