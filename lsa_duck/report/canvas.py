"""The charts' common look, and a figure as inline SVG."""

import io
import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from markupsafe import Markup, escape
from matplotlib import rcParams, style
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure, SubFigure

INK, MUTED, FAINT, BAND, BLUE, AMBER = "#1b2430", "#5b6675", "#b4bcc7", "#f2f4f7", "#14508c", "#a85400"
WIDTH = 4.6  # inches: a chart fits a phone at about its own size, and two stand side by side in a wide window
LARGEST_SCALE = 1.5  # pixels to a point

STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # a column may be called $5$
    "font.family": "DejaVu Sans",  # for measuring; the page's style sheet chooses what is shown
    "font.size": 10,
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

DECIMAL = re.compile(r"\d+\.\d+")

Canvas = Figure | SubFigure


@contextmanager
def chart_style() -> Iterator[None]:
    """Whatever the user's own matplotlib settings are."""
    with style.context(["default", STYLE]), warnings.catch_warnings():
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
    axes.text(0.5, -0.46 / height, x, ha="center", **common)
    if y:
        axes.text(-0.64 / width, 0.5, y, ha="center", va="center", rotation=90, **common)
    if title:
        axes.text(0, 1 + 0.1 / height, title, weight="bold", transform=axes.transAxes)
    axes.xaxis.set_label_coords(0.5, 0)
    axes.yaxis.set_label_coords(0, 0.5)
    axes.set_title("", y=1)


def length(text: str) -> float:
    """In inches, a little more than the usual sans-serif fonts need. Only the browser knows which one it has."""
    return sum(map(_ems, text)) * STYLE["font.size"] / 72


def short(name: str, room: float) -> str:
    """A name on one line of so many inches, keeping both ends, since long names often differ only in the last."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    shown, kept = name, min(len(name), 100)
    while kept > 3 and length(shown) > room:
        kept -= 1
        shown = f"{name[: kept - kept // 3]}…{name[-(kept // 3) :]}"
    return shown


@cache
def _ems(letter: str) -> float:
    if letter in "mwMW…%@" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return 0.34 if letter in "fijlrtI.,:;()[] " else 0.73 if letter.isupper() else 0.58


def inline_svg(figure: Figure, description: str, salt: str) -> Markup:
    """Call within `chart_style`. `salt` makes one SVG's ids differ from another's.

    Users' text cannot match these patterns, because its "<" and ">" are escaped.
    """
    rcParams["svg.hashsalt"] = salt
    text = io.StringIO()
    figure.dpi = 72
    FigureCanvasSVG(figure).print_svg(text, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    body = text.getvalue().partition("<svg")[2].partition(">")[2]
    body = re.sub(r'<g id="[^"]*"', "<g", re.sub(r"<style.*?</style>", "", body, flags=re.DOTALL))
    # A coordinate's digits would be those of the figure that it draws.
    body = re.sub(r' (?:d|x|y)="[^"<>]*"(?=[^<>]*>)', lambda drawn: DECIMAL.sub(_to_a_tenth, drawn[0]), body)
    width, height = figure.get_size_inches() * 72
    size = f'viewBox="0 0 {width:g} {height:g}" style="max-width: {LARGEST_SCALE * width:.0f}px"'
    return Markup(f'<svg {size} role="img" aria-label="{escape(description)}">{body}')


def _to_a_tenth(coordinate: re.Match[str]) -> str:
    return f"{float(coordinate[0]):.1f}"
