"""One spelling for a level, however its source wrote it: 2 and 2.0 are one code, and so are TRUE and true."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.table import ColumnType, plain_truth

_TYPED_NUMBERS = ("integer", "double", "decimal")


class Respelling(NamedTuple):
    """How a column's codes become a model's levels. The macro `level` in sql/macros/text.sql applies it."""

    zeros: str  # a pattern for the zeros that the source may have added to a number, after the group to keep
    exact: list[str]  # the levels that have such zeros of their own
    by_plain: dict[str, str]  # those levels by their plain spelling, where no other level shares it


def whole_columns(engine: Engine, rows: Relation, columns: list[str]) -> set[str]:
    """Those whose every value is a whole number with a fraction of zeros, as pandas writes integers beside a blank."""
    return set(engine.fetch("extract/whole_codes", rows=rows, columns=columns)["name"]) if columns else set()


def respelling(levels: Iterable[str], type_: ColumnType) -> Respelling:
    """In text, 250.1 and 250.10 may be two codes. Once stored as a number, a code has lost that difference."""
    zeros = "^(-?[0-9]+)[.]0$" if type_ not in _TYPED_NUMBERS else "^(-?[0-9]+(?:[.][0-9]*[1-9])?)(?:[.]0*|0*)$"
    plain = {level: re.sub(zeros, r"\1", plain_truth(level)) for level in levels}
    shared = Counter(plain.values())
    exact = [level for level in plain if plain[level] != level]
    return Respelling(zeros, exact, {plain[level]: level for level in exact if shared[plain[level]] == 1})
