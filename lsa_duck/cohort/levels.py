"""The levels of coded columns, in their stated order."""

import math
from collections.abc import Iterable

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.stored.recipe import MISSING_LEVEL


def fetch_levels(engine: Engine, rows: Relation, columns: list[str], limit: int) -> list[list[str]]:
    if not columns:
        return []
    fetched = engine.fetch("cohort/levels", rows=rows, columns=columns, limit=limit)
    return [in_order(fetched["level"][fetched["factor"] == i]) for i in range(len(columns))]


def in_order(levels: Iterable[str]) -> list[str]:
    """Numbers by value, then other text by character, then the missing level."""

    def key(level: str) -> tuple[bool, float, str]:
        try:
            number = float(level)
        except ValueError:
            number = math.inf
        return level == MISSING_LEVEL, math.inf if math.isnan(number) else number, level

    return sorted(levels, key=key)
