"""Putting arrays beside a frame, row for row, and finding the frame's columns from which they were made."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from lsa_duck.errors import OptionError
from lsa_duck.extract.arrays import as_column, as_table, columns_of, in_index, index_columns, is_pandas, to_arrow

SAMPLE_ROWS = 500  # most columns are ruled out on these
MOST_STATUSES = 20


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


def sources_of(table: pa.Table, name: str, role: str, others: list[str]) -> list[str]:
    """Those of the `others` that the column `name` repeats. A time or an event may also be derived from one."""
    values = table[name]
    if not len(values):
        return []
    codes = _ranks(values)
    # The sample holds rows of two values, however rare the second is.
    sample = np.union1d(np.arange(min(len(values), SAMPLE_ROWS)), np.flatnonzero(codes != codes[0])[:SAMPLE_ROWS])

    def gives(column: Any, rows: Any) -> bool:
        if pa.types.is_nested(column.type):
            return False
        if role not in ("entry", "time", "event"):
            return _same(column.take(rows), values.take(rows))
        is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        return _determines(_ranks(column.take(rows)), codes[rows], is_number, role == "event")

    return [other for other in others if gives(table[other], sample) and gives(table[other], np.arange(len(values)))]


def _determines(column: np.ndarray, outcome: np.ndarray, is_number: bool, is_event: bool) -> bool:
    """Whether the outcome only rises, or only falls, with the column; or is an event that a few statuses spell out."""
    column, outcome = column[outcome >= 0], outcome[outcome >= 0]
    order = np.argsort(column, kind="stable")
    is_new, steps = np.diff(column[order]) != 0, np.diff(outcome[order])
    if not steps.any() or steps[~is_new].any():
        return False
    if is_event and is_new.sum() < min(MOST_STATUSES, len(column) / 10):
        return True
    if len(column) < MOST_STATUSES:  # So few rows can be in order by chance.
        return bool((column == outcome).all())
    return bool((is_number or not is_event) and ((steps >= 0).all() or (steps <= 0).all()))


def _ranks(values: Any) -> np.ndarray:
    """Each value's place among the different values, or -1 if it is missing."""
    import pandas as pd

    return pd.factorize(values.to_pandas(), sort=True)[0]


def _same(a: Any, b: Any) -> bool:
    try:
        return bool(a.cast(pa.string()).equals(b.cast(pa.string())))
    except pa.ArrowException:
        return False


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
