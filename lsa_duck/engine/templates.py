"""Rendering the files in sql/ for one dialect."""

import math
from collections.abc import Iterable, Mapping
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lsa_duck.stored import assets
from lsa_duck.stored.compiled import Compiled

ONE = "1e0"  # a factor that `times` leaves out

# Spliced in by code, so that no literal spans lines.
_DUCKDB_CONTROLS = {code: f"' || chr({code}) || '" for code in range(32)}


def double(value: float) -> str:
    """A literal that is a double in every engine. Without an exponent it would be a decimal."""
    if not math.isfinite(value):
        return f"cast('{'NaN' if math.isnan(value) else '-Infinity' if value < 0 else 'Infinity'}' as double)"
    text = repr(float(value))
    return text if "e" in text else f"{text}e0"


def total(terms: Iterable[str]) -> str:
    """A sum of SQL terms, nested so that a long one stays within the parser's depth limit."""
    listed = list(terms)
    if len(listed) <= 50:
        return " + ".join(listed) or "0e0"
    return total(f"({total(listed[start : start + 50])})" for start in range(0, len(listed), 50))


def times(factor: str) -> str:
    """A leading factor of a product, or nothing where multiplying would only cost time."""
    return "" if factor == ONE else f"{factor} * "


def products(slopes: Mapping[str, float]) -> list[str]:
    """Each SQL expression times its number."""
    return [sql if slope == 1 else f"{sql} * {double(slope)}" for sql, slope in slopes.items()]


def commas(columns: Iterable[str]) -> str:
    """The leading columns of a list, of which there may be none."""
    return "".join(f"{column}, " for column in columns)


def numbered(stem: str, numbers: Iterable[int]) -> list[str]:
    """Column names, such as x0, x1 and x2."""
    return [f"{stem}{number}" for number in numbers]


def _duckdb_text(value: str) -> str:
    return "'" + value.replace("'", "''").translate(_DUCKDB_CONTROLS) + "'"


def _spark_text(value: str) -> str:
    # Spark reads backslash escapes and substitutes ${...} inside literals.
    return "'" + "".join(f"\\u{ord(c):04x}" if c in "'\\$" or c < " " else c for c in value) + "'"


@cache
def environment(dialect: str) -> Environment:
    """Templates reach the dialect's macros as `sql`, and write users' text through the `text` filter."""
    env = Environment(
        loader=FileSystemLoader(assets.SQL),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=Compiled(dialect),
        extensions=["jinja2.ext.do"],
    )
    env.filters.update({filter_.__name__: filter_ for filter_ in (double, total, times, products, commas, numbered)})
    env.filters.update(text=_spark_text if dialect == "spark" else _duckdb_text)
    env.globals.update(zip=zip, enumerate=enumerate, dialect=dialect)
    env.globals["sql"] = env.get_template(f"macros/{dialect}.sql").module
    return env
