"""Deciding how dates that are written as text or as integers are read."""

from datetime import datetime

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.errors import OptionError
from lsa_duck.extract.conversions import Conversion, Refusal

_ORDERS: tuple[Conversion, ...] = ("day_first", "month_first")


def choose_date_order(engine: Engine, rows: Relation, count: int, format_: str | None) -> list[Conversion | Refusal]:
    """For the text columns f0, f1, ... One order of day and month must read all of them."""
    if format_:
        _check_format(format_)
    values = engine.select("extract/values", rows=rows, columns=[f"f{i}" for i in range(count)], limit=0)
    counts = engine.fetch("extract/date_orders", values=values, format=format_)
    order = min(_ORDERS, key=lambda order: counts[order].sum())
    undecided = counts["day_first"].sum() == counts["month_first"].sum()
    chosen: list[Conversion | Refusal] = [order] * count
    for place, unread, ambiguous in zip(counts["place"].tolist(), counts[order].tolist(), counts["ambiguous"].tolist()):
        if unread:
            chosen[place] = Refusal(
                f"is not a date in {unread:,} rows",
                "Correct those values, or give their form with --date-format, such as %d/%m/%y.",
            )
        elif ambiguous and undecided:
            chosen[place] = Refusal(
                f"has {ambiguous:,} dates that could be day/month or month/day",
                "Say which with --date-format %d/%m/%Y or --date-format %m/%d/%Y.",
            )
    return chosen


def _check_format(format_: str) -> None:
    day = datetime(2021, 11, 23)
    try:
        valid = datetime.strptime(day.strftime(format_), format_) == day
    except ValueError:
        valid = False
    if not valid:
        raise OptionError(f"--date-format {format_!r} does not give a day, a month and a year. Write it like %d/%m/%Y.")
