"""Whatever is in Python's memory, as Arrow: frames, Series, arrays, lists and dicts of them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from lsa_duck.engine.duckdb_sources import STATED_TYPE
from lsa_duck.errors import CohortError, OptionError
from lsa_duck.extract.table import check_names

UNNAMED_INDEX = re.compile(r"__index_level_\d+__")  # as Arrow stores one
_IN_INDEX = b"lsa_duck.index"  # in a field's metadata


class Column(NamedTuple):
    field: pa.Field
    values: Any


def to_arrow(data: Any, *, with_index: bool = False) -> pa.Table:
    """A table of the data's columns. Those of an array are x0, x1, ...

    `with_index` adds the named levels of a pandas index, which `in_index` tells from the others.
    """
    package = type(data).__module__.partition(".")[0]
    if isinstance(data, str | Path) or package == "pyspark":
        raise OptionError("Arrays can go with a frame, but not with a file or a database. Name a column there instead.")
    if package == "polars":
        data = (data.to_frame() if hasattr(data, "to_frame") else data).lazy().collect().to_arrow()
    if is_pandas(data):
        frame = data.to_frame("x0" if data.name is None else data.name) if data.ndim == 1 else data
        columns = [as_column(str(name), values) for name, values in frame.items()]
        columns += index_columns(frame.index, [column.field.name for column in columns])
    elif isinstance(data, Mapping):
        columns = [as_column(str(name), values) for name, values in data.items()]
    elif hasattr(data, "__arrow_c_stream__") and not isinstance(data, pa.ChunkedArray):
        table = pa.table(data)
        index = stored_index(table.schema)
        columns = [
            Column(_marked(field, _IN_INDEX) if field.name in index else field, values)
            for field, values in zip(table.schema, table.columns)
            if not UNNAMED_INDEX.fullmatch(field.name)
        ]
    else:
        columns = _array_columns(data)
    return as_table([column for column in columns if with_index or not in_index(column.field)])


def as_column(name: str, values: Any) -> Column:
    """Arrow types a column of objects from all its values, where DuckDB would go by a sample."""
    if getattr(values, "shape", ())[1:] == (1,):
        (field,), (values,) = (table := to_arrow(values)).schema, table.columns
        return Column(field.with_name(name), values)
    if isinstance(values, str | Mapping | set) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) != 1:
        raise CohortError(f"{name.lstrip('_')!r} is not a column. Give it one value a row.")
    if type(values).__module__.startswith("polars"):
        return as_column(name, values.to_frame())
    if hasattr(values, "sparse"):
        values = values.sparse.to_dense()
    try:
        array = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, from_pandas=True)
        return Column(pa.field(name, array.type), array)
    except (pa.ArrowException, TypeError, OverflowError):  # such as numbers with a stray word
        import pandas as pd

        text = pa.array(pd.Series(list(values), dtype=object).astype("string"), pa.string())
        stated = "category" if str(getattr(values, "dtype", "")) == "category" else "mixed"
        return Column(_marked(pa.field(name, text.type), STATED_TYPE, stated), text)


def as_table(columns: list[Column]) -> pa.Table:
    lengths = {len(values): field.name.lstrip("_") for field, values in columns}
    if len(lengths) > 1:
        listed = ", ".join(f"{name!r} has {length:,} rows" for length, name in lengths.items())
        raise CohortError(f"The columns differ in length: {listed}. Give each one value a row.")
    if columns:
        check_names([field.name for field, _ in columns])
    return pa.Table.from_arrays([values for _, values in columns], schema=pa.schema([field for field, _ in columns]))


def columns_of(table: pa.Table) -> list[Column]:
    return [Column(*pair) for pair in zip(table.schema, table.columns)]


def index_columns(index: Any, taken: list[str]) -> list[Column]:
    """The named levels of a pandas index, unless a column has the name."""
    names = {name.casefold() for name in taken}
    levels = [
        as_column(str(name), index.get_level_values(place))
        for place, name in enumerate(index.names)
        if name is not None and str(name).casefold() not in names
    ]
    return [Column(_marked(field, _IN_INDEX), values) for field, values in levels]


def stored_index(schema: pa.Schema) -> list[str]:
    """The columns that were the index of the pandas frame from which a table or a file was made."""
    return [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]


def in_index(field: pa.Field) -> bool:
    return _IN_INDEX in (field.metadata or {})


def is_pandas(data: Any) -> bool:
    return hasattr(type(data), "iloc")


def _array_columns(data: Any) -> list[Column]:
    if hasattr(data, "toarray"):  # SciPy's sparse matrices
        data = data.toarray()
    # A list keeps each value's own type, where NumPy would turn numbers beside text into text.
    array = np.array(data, dtype=object) if isinstance(data, list | tuple) else np.asanyarray(data)
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    if array.dtype.names:
        return [as_column(name, array[name]) for name in array.dtype.names]
    if array.ndim not in (1, 2):
        raise OptionError(
            f"This {type(data).__name__} is not a table. Pass a path, a pandas, Polars or Arrow table, an array of "
            "rows, a dict of arrays, a DuckDB relation or an Ibis table."
        )
    return [as_column(f"x{j}", values) for j, values in enumerate([array] if array.ndim == 1 else array.T)]


def _marked(field: pa.Field, key: bytes, value: str = "") -> pa.Field:
    return field.with_metadata((field.metadata or {}) | {key: value})
