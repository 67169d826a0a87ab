"""Counting the ways in which a text column's values are written."""

from typing import NamedTuple

import numpy as np

from lsa_duck.engine.base import Engine, Relation


class Spellings(NamedTuple):
    """Counts of a column's values that are not missing. sql/extract/spellings.sql defines each."""

    known: int = 0
    different: int = 0
    point: int = 0  # numbers, if the decimal mark is a point
    comma: int = 0  # numbers, if it is a comma
    with_point: int = 0
    with_comma: int = 0
    whole: int = 0  # integers that print back as they were written
    padded: int = 0  # with a leading zero
    decorated: int = 0  # amounts and percentages
    dated: int = 0
    letter_f: int = 0
    digits: int = 0  # 0 and 1
    yes: int = 0  # Y, N, yes and no
    truth: int = 0  # T, F, true and false


def count_spellings(engine: Engine, rows: Relation, columns: list[str], limit: int = 0) -> dict[str, Spellings]:
    """Over all the rows, or over the first `limit`."""
    counted = dict.fromkeys(columns, Spellings())
    if columns:
        values = engine.select("extract/values", rows=rows, columns=columns, limit=limit)
        fetched = engine.fetch("extract/spellings", values=values)
        for place, *counts in zip(
            *(np.nan_to_num(fetched[name]).astype(int).tolist() for name in ("place", *Spellings._fields))
        ):
            counted[columns[place]] = Spellings(*counts)
    return counted
