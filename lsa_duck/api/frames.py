"""Small tables as the caller's kind of frame."""

from typing import Any, Literal

from lsa_duck.errors import OptionError

FrameFormat = Literal["pandas", "polars", "pyarrow"]


def as_frame(rows: list[dict[str, Any]], format: str) -> Any:
    columns = {name: [row.get(name) for row in rows] for name in {name: None for row in rows for name in row}}
    makers = {"pandas": "DataFrame", "polars": "DataFrame", "pyarrow": "table"}
    if format not in makers:
        raise OptionError(f"The format {format!r} is not one of {', '.join(makers)}.")
    return getattr(__import__(format), makers[format])(columns)
