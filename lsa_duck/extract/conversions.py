"""Deciding whether a text column holds flags, numbers or codes."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from lsa_duck.extract.spellings import Spellings
from lsa_duck.extract.table import ColumnType, Extract, Style

# "id" is a code that may stay an integer. "auto" is a candidate: a number or a code, as its values say.
# A "key" is a long table's person or code, which is left as it is written.
Reading = Literal["id", "key", "code", "number", "date", "auto"]
Family = Literal["digits", "yes", "truth"]  # the words of a flag
# How sql/extract/fields.sql reads a column. "typed" trusts the source's own type.
Conversion = Literal["typed", "code", "whole_code", "id", "key", "day_first", "month_first"] | Style | Family

MOST_NUMERIC_CODES = 50
_FAMILIES: tuple[Family, ...] = ("digits", "yes", "truth")


class Refusal(NamedTuple):
    fault: str  # follows the column's name
    remedy: str


DATE_CANDIDATE = Refusal(
    "holds dates, which cannot be a candidate or a duration",
    "Leave it out with --exclude, or name it with --index-date or --end-date.",
)


def shown_marks(columns: Iterable[Spellings]) -> frozenset[Style]:
    return frozenset(styles[0] for column in columns if len(styles := _fitting(column)) == 1)


def decimal_style(columns: Iterable[Spellings], declared: str | None, extract: Extract) -> Style | None:
    """The extract's decimal mark: the declared one, or the one that all its unambiguous columns show."""
    if declared:
        return "point" if declared == "." else "comma"
    listed = list(columns)
    if shown := shown_marks(listed) | extract.marks:
        return next(iter(shown)) if len(shown) == 1 else None
    # 1.234 is taken at its word, except beside 1,234 or in a file with semicolons, where decimal commas are at home.
    in_doubt = extract.separator == ";" or any(column.with_comma and _fitting(column) for column in listed)
    return None if in_doubt else "point"


def choose(
    column: Spellings, type_: ColumnType, reading: Reading, style: Style | None, declared: str | None
) -> Conversion | Refusal:
    """How to read text that was asked for as a "number", or left to its values with "auto"."""
    if not column.known:
        return "point"
    auto = reading == "auto"
    family = next((family for family in _FAMILIES if getattr(column, family) == column.known), None)
    if family and not (auto and column.letter_f == column.known):  # F alone is a sex
        return family
    if auto and type_ == "category":
        return "code"
    if column.dated > column.known / 2:
        return DATE_CANDIDATE
    numbers = getattr(column, style) if declared and style else max(column.point, column.comma)
    if numbers < column.known:
        if auto and max(column.point, column.comma) + column.decorated <= column.known / 2:
            return "code"
        return Refusal(
            f"is not a number in {column.known - numbers:,} of its {column.known:,} values",
            "Correct those values or leave them empty"
            + (", and check --decimal" if declared else "")
            + (". If the column holds codes, declare it with --factors." if auto else ". If they are the labels "
               "of an outcome, name the event's with --event-value."),
        )  # fmt: skip
    if auto and (column.padded or (type_ == "text" and column.different <= MOST_NUMERIC_CODES)):
        return "code"
    if auto and type_ == "text":
        return Refusal(
            f"is stored as text, but its {column.different:,} different values are all numbers",
            "Declare it with --numbers or, if they are codes, with --factors.",
        )
    return _number_style(column, style)


def _number_style(column: Spellings, style: Style | None) -> Style | Refusal:
    fitting = _fitting(column)
    if style in fitting:
        return style
    if len(fitting) == 1 or not (column.with_point or column.with_comma):
        return fitting[0]
    return Refusal(
        f"has {column.with_point + column.with_comma:,} values in which a mark could separate decimals or thousands",
        "Name the decimal mark with --decimal . or --decimal ,",
    )


def _fitting(column: Spellings) -> list[Style]:
    styles: tuple[Style, ...] = ("point", "comma")
    return [style for style in styles if getattr(column, style) == column.known]
