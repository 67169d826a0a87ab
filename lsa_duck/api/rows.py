"""Putting arrays beside a frame, row for row, and finding the frame's columns from which they were made."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from lsa_duck.errors import OptionError
from lsa_duck.extract.arrays import as_column, as_table, columns_of, in_index, index_columns, is_pandas, to_arrow

SAMPLE_ROWS = 500  # most columns are ruled out on these
MOST_STATUSES = 20
FEWEST_APART = 5  # rows whose outcome is not the commonest


def with_columns(data: Any, arrays: Mapping[str, Any], covariates: Any = None) -> pa.Table:
    """`data`, which may be None, with the columns of `covariates` and the `arrays`. Any entry point takes it.

    A pandas index is kept, and a Series or frame whose index is in another order is put in that of the first.
    """
    parts = _aligned({"data": data, "covariates": covariates} | dict(arrays))
    frames = [frame for frame in (parts.pop("data"), parts.pop("covariates")) if frame is not None]
    given = [column for frame in frames for column in columns_of(to_arrow(frame, with_index=True))]
    given += [as_column(name, values) for name, values in parts.items()]
    given += [column for part in parts.values() if is_pandas(part) for column in index_columns(part.index, [])]
    columns = {column.field.name.casefold(): column for column in given if not in_index(column.field)}
    for column in given:
        columns.setdefault(column.field.name.casefold(), column)
    return as_table(list(columns.values()))


def sources_of(table: pa.Table, role: str, others: list[str], label: Any) -> list[str]:
    """Those of the `others` that a role's column repeats, or from which the outcome was derived.

    Another role is derived only from the column that is its Series' `label`, and one to one: a weight that depends
    on a flag, or a fold on an age, must leave those among the candidates.
    """
    values = table[f"_{role}"]
    if not len(values):
        return []
    codes = _ranks(values)
    outcomes = [codes]
    if role == "event" and "_time" in table.column_names and len(values) >= 5 * MOST_STATUSES:
        # If follow-up was cut short, the status says nothing of those who were censored after the last event.
        times, is_event = _ranks(table["_time"]), codes == codes.max()
        outcomes.append(np.where(~is_event & (times >= times[is_event].max()), -1, codes))
    # The sample holds rows of two values, however rare the second is.
    sample = np.union1d(np.arange(min(len(values), SAMPLE_ROWS)), np.flatnonzero(codes != codes[0])[:SAMPLE_ROWS])

    def gives(name: str, rows: np.ndarray) -> bool:
        try:
            column = table[name]  # Arrow cannot yet take rows of string views.
            column = (column.cast(pa.large_string()) if column.type == pa.string_view() else column).take(rows)
            if role in ("entry", "time", "event"):
                ranks, is_text = _ranks(column), _is_text(column.type)
                return any(_determines(ranks, outcome[rows], is_text, role == "event") for outcome in outcomes)
            if name == label and codes.max() > 1:
                return _is_one_to_one(_ranks(column), codes[rows])
            return column.cast(pa.string()).equals(values.take(rows).cast(pa.string()))
        except (pa.ArrowException, TypeError):  # such as a column of lists
            return False

    return [name for name in others if gives(name, sample) and gives(name, np.arange(len(values)))]


def hides_codes(table: pa.Table, status: str) -> bool:
    """Whether a 0/1 event marks one value of its source column, and so censors two or more others."""
    events, codes = _ranks(table["_event"]), _ranks(table[status])
    marked, others = (len(np.unique(codes[(events == side) & (codes >= 0)])) for side in (1, 0))
    return events.max() == 1 and marked == 1 and others > 1


def _determines(column: np.ndarray, outcome: np.ndarray, is_text: bool, is_event: bool) -> bool:
    """Whether the outcome only rises, or only falls, with the column; or is an event that a few statuses spell out."""
    column, outcome = column[outcome >= 0], outcome[outcome >= 0]
    order = np.argsort(column, kind="stable")
    is_new, steps = np.diff(column[order]) != 0, np.diff(outcome[order])
    if not steps.any() or steps[~is_new].any():
        return False
    if len(outcome) < MOST_STATUSES or len(outcome) - np.bincount(outcome).max() < FEWEST_APART:
        return bool((column == outcome).all())  # So few rows can be in order by chance.
    if is_event and is_new.sum() < min(MOST_STATUSES, len(column) / 10):
        return True
    return not is_text and bool((steps >= 0).all() or (steps <= 0).all())


def _ranks(values: Any) -> np.ndarray:
    """Each value's place among the different values, or -1 if it is missing."""
    import pandas as pd

    return pd.factorize(values.to_pandas(), sort=True)[0]


def _is_one_to_one(a: np.ndarray, b: np.ndarray) -> bool:
    return len(np.unique(a)) == len(np.unique(b)) == len(np.unique(a * (b.max() + 2) + b))


def _is_text(type_: pa.DataType) -> bool:
    return pa.types.is_string(type_) or pa.types.is_large_string(type_)


def _aligned(parts: dict[str, Any]) -> dict[str, Any]:
    indexed = {name: part for name, part in parts.items() if is_pandas(part)}
    if not indexed:
        return parts
    first, reference = next(iter(indexed.items()))
    index = reference.index
    for name, part in indexed.items():
        if len(part) != len(index) or part.index.equals(index):
            continue
        reordered = index.is_unique and part.index.is_unique and part.index.isin(index).all()
        # 0, 1, 2, ... may be the labels of rows, or only what pandas gave to values that had none.
        counted = any(np.array_equal(labels, np.arange(len(index))) for labels in (index, part.index))
        if reordered and (not counted or any(_repeats(other, part.index, reference) for other in indexed.values())):
            parts = parts | {name: part.reindex(index)}
        elif reordered or not counted:
            raise OptionError(
                f"The index of {name.lstrip('_')!r} differs from that of {first.lstrip('_')!r}, so their rows could "
                "be paired in two ways. Give both one index, as with .loc[frame.index], or pair them by position "
                "with .to_numpy() or .reset_index(drop=True)."
            )
    return parts


def _repeats(part: Any, labels: Any, frame: Any) -> bool:
    """Whether a part with these labels holds a column of the frame, which shows that the labels name its rows."""
    if not part.index.equals(labels):
        return False
    ours, theirs = (table.to_frame() if table.ndim == 1 else table for table in (part, frame))
    shared = ours.columns.intersection(theirs.columns)
    return any(ours[name].reindex(frame.index).equals(theirs[name]) for name in shared)
