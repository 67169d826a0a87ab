"""Numbers as the report prints them."""

import math
from collections.abc import Mapping

from markupsafe import Markup

from lsa_duck.disclosure.rounding import Moments

HIDDEN = Markup('<span class="hidden">hidden</span>')
MOST_ROWS = 200  # of a table that a file has whole
LONGEST_LABEL = 160  # characters; terms.csv has each label whole
CALENDAR_UNITS = ("hours", "days", "weeks", "months", "years")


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


def coefficient(value: float) -> str:
    """Four places, or three digits of one that is small because its unit is."""
    return fixed(value, 4) if abs(value) >= 0.01 else number(value)


def cell(value: str | int | float | Moments | None) -> str:
    if isinstance(value, Moments):
        return _moments(value)
    return value if isinstance(value, str) else number(value, 5) if isinstance(value, float) else count(value)


def trait(value: Moments | list[float] | str | None) -> str:
    if isinstance(value, list):
        lower, median, upper = (number(quartile, 5) for quartile in value)
        return f"{median} ({lower} to {upper})"
    if isinstance(value, Moments) and value.sd is None:
        ends = {0.0: f"< {percent(value.step)}", 1.0: f"> {percent(1 - value.step)}"}
        return ends.get(value.mean, percent(value.mean))
    return cell(value)


def percent(share: float) -> str:
    return f"{number(100 * share, 4)}%"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else fixed(p)


def time(value: float, unit: str | None) -> str:
    if unit is None:
        return f"time {number(value, 6)}"
    return f"{number(value, 6)} {unit.removesuffix('s') if value == 1 and unit in CALENDAR_UNITS else unit}"


def periods(cuts: list[float]) -> list[str]:
    ends = list(map(number, cuts))
    return [f"to {end}" for end in ends] + [f"after {ends[-1]}" if ends else "all"]


def per(step: float) -> str:
    return "" if step == 1 else f" (per {number(step)})"


def label(text: str) -> str:
    return text if len(text) <= LONGEST_LABEL else f"{text[: LONGEST_LABEL // 2]}…{text[-LONGEST_LABEL // 2 :]}"


def titled(name: str, labels: Mapping[str, str]) -> str:
    """A code with its label, for a chart. OHDSI's labels open with their analysis, which no chart has room for."""
    if not (text := labels.get(name)):
        return name
    return f"{name} {label(text.split(': ', 1)[-1] if len(text) > 50 else text)}"


def plural(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def _moments(moments: Moments) -> str:
    def written(value: float) -> str:
        if not -7 < moments.places < 7:
            return number(value, 4)
        return f"{value + 0.0:,.{max(moments.places, 0)}f}".replace("-", "−")

    if moments.sd is not None:
        return f"{written(moments.mean)} ({written(moments.sd)})"
    last_digit = moments.step
    ends = {0.0: f"< {written(last_digit)}", 1.0: f"> {written(1 - last_digit)}"}
    return ends.get(moments.mean, written(moments.mean))
