"""Numbers as the report prints them."""

import math

from markupsafe import Markup

HIDDEN = Markup('<span class="hidden">hidden</span>')


def count(value: int | None) -> str:
    return HIDDEN if value is None else f"{value:,}"


def number(value: float | None, digits: int = 3) -> str:
    """To this many significant digits, with an exponent only when it is far from 1."""
    if value is None or math.isnan(value):
        return "–"
    if math.isinf(value):
        text = "∞" if value > 0 else "-∞"
    elif value and not 1e-4 <= abs(value) < 1e7:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        text = f"{float(mantissa):g}e{int(exponent)}"
    else:
        text = f"{float(f'{value + 0.0:.{digits}g}'):,.10g}"
    return text.replace("-", "−")


def fixed(value: float | None, places: int = 3) -> str:
    """To this many decimal places, so that a column lines up, unless that would lose the number."""
    if value is None or not math.isfinite(value) or (value and not 10**-places <= abs(value) < 1e5):
        return number(value, 2)
    return f"{value + 0.0:,.{places}f}".replace("-", "−")


def mean_and_sd(mean: float, sd: float) -> str:
    """Both to the SD's fourth digit, which is enough to tell the folds apart."""
    if not 1e-3 <= sd < 1e7:
        return f"{number(mean, 4)} ({number(sd, 4)})"
    places = max(3 - math.floor(math.log10(sd)), 0)
    return f"{mean:,.{places}f} ({sd:,.{places}f})".replace("-", "−")


def cell(value: str | int | float | tuple[float, float] | None) -> str:
    if isinstance(value, tuple):
        return mean_and_sd(*value)
    return value if isinstance(value, str) else number(value, 4) if isinstance(value, float) else count(value)


def plural(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"
