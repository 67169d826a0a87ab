"""Tables in Python: pandas, Polars, Arrow, DuckDB relations and dicts of arrays. All reach the engine as Arrow."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from lsa_duck.engine import duckdb_sources
from lsa_duck.engine.base import Engine
from lsa_duck.errors import CohortError, OptionError
from lsa_duck.extract.attached import as_extract
from lsa_duck.extract.table import Extract, check_names
from lsa_duck.settings.concerns import DEFAULT_ID, SourceSettings

DESCRIPTION = "a data frame"

Levels = dict[str, dict[str, None]]  # each categorical column's levels, in order


def open_frame(engine: Engine, data: Any, settings: SourceSettings, header: list[str]) -> Extract:
    classes = {f"{kind.__module__.partition('.')[0].lstrip('_')}.{kind.__name__}" for kind in type(data).__mro__}
    if "duckdb.DuckDBPyRelation" in classes:
        return open_batches(engine, duckdb_sources.relation_batches(data), "a DuckDB relation")
    if isinstance(data, pa.RecordBatchReader):
        return open_batches(engine, itertools.chain([data.schema.empty_table()], data), "an Arrow stream")
    unordered = []
    if "pandas.DataFrame" in classes:
        used = {name.casefold() for name in (settings.id or DEFAULT_ID, *header)} - {str(c).casefold() for c in data}
        indexes = [name for name in data.index.names if str(name).casefold() in used]
        table = _from_columns([*((name, data.index.get_level_values(name)) for name in indexes), *data.items()])
    elif classes & {"polars.DataFrame", "polars.LazyFrame"}:
        frame = data.lazy().collect()
        # Unlike an Enum, a Categorical holds its levels in whatever order they were met.
        unordered = [name for name, type_ in frame.schema.items() if type(type_).__name__ == "Categorical"]
        table = frame.to_arrow()
    elif isinstance(data, Mapping):
        table = _from_columns(list(data.items()))
    elif isinstance(data, pa.Table | pa.RecordBatch):
        table = pa.table(data)
    else:
        raise OptionError(
            f"A {type(data).__name__} cannot be an extract. Pass a path, a pandas, Polars or Arrow table, a dict of "
            "arrays, a DuckDB relation or an Ibis table."
        )
    check_names(table.column_names)
    levels: Levels = {}
    extract = as_extract(engine, duckdb_sources.register_arrow(engine, _decoded(table, levels)), DESCRIPTION)
    return _with_levels(extract, levels | {name: {} for name in unordered})


def open_batches(engine: Engine, batches: Iterator[Any], description: str, files: Sequence[Path] = ()) -> Extract:
    """Store a stream of Arrow batches. Its first item is an empty table that gives the schema."""
    levels: Levels = {}
    empty = next(batches)
    check_names(empty.column_names)
    schema = _decoded(empty, levels).schema
    source = duckdb_sources.store_arrow(engine, schema, (_decoded(pa.table(batch), levels) for batch in batches))
    return _with_levels(as_extract(engine, source, description, files), levels)


def _from_columns(columns: list[tuple[Any, Any]]) -> pa.Table:
    arrays = [_array(str(name), values) for name, values in columns]
    if len({len(array) for array in arrays}) > 1:
        raise CohortError("The columns differ in length. Give each one value a row.")
    return pa.Table.from_arrays(arrays, [str(name) for name, _ in columns])


def _array(name: str, values: Any) -> Any:
    """Arrow types a column of objects from all its values, where DuckDB would go by a sample."""
    if isinstance(values, str) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) != 1:
        raise CohortError(f"{name!r} is not a column. Give it one value a row.")
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # such as numbers with a stray word
        import pandas as pd

        return pa.array(pd.Series(list(values), dtype=object).astype("string"), pa.string())


def _decoded(table: pa.Table, levels: Levels) -> pa.Table:
    """The table with its categorical columns as text. Their levels are added to `levels`."""
    for place, field in enumerate(table.schema):
        column = table.column(place)
        if pa.types.is_dictionary(field.type):
            chunks = [(_labels(chunk.dictionary), chunk.indices) for chunk in column.chunks]
            stated = (level.strip() for labels, _ in chunks for level in labels.drop_null().to_pylist())
            levels.setdefault(field.name, {}).update(dict.fromkeys(stated))
            text = pa.chunked_array([labels.take(indices) for labels, indices in chunks], pa.string())
            table = table.set_column(place, field.name, text)
        elif pa.types.is_float16(field.type):
            table = table.set_column(place, field.name, column.cast(pa.float64()))
    return table


def _labels(dictionary: Any) -> Any:
    if getattr(dictionary.type, "extension_name", None) == "pandas.interval":  # from pandas.cut
        index = dictionary.type.to_pandas_dtype().__from_arrow__(dictionary)
        return pa.array([str(interval) for interval in index], pa.string())
    return dictionary.cast(pa.string())


def _with_levels(extract: Extract, levels: Levels) -> Extract:
    return replace(
        extract,
        types=["category" if name in levels else type_ for name, type_ in zip(extract.names, extract.types)],
        level_orders={name: list(stated) for name, stated in levels.items()},
    )
