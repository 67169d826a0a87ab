"""Arrow tables and streams as extracts. Frames, arrays, SAS files and other databases all arrive this way."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from lsa_duck.engine import duckdb_sources
from lsa_duck.engine.base import Engine
from lsa_duck.extract.arrays import in_index, to_arrow
from lsa_duck.extract.attached import as_extract
from lsa_duck.extract.table import Extract, check_names

PER_DAY = {"s": 86_400.0, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}

Levels = dict[str, dict[str, None]]  # each categorical column's levels, in order


def open_frame(engine: Engine, data: Any) -> Extract:
    if type(data).__name__ == "DuckDBPyRelation":
        return open_batches(engine, duckdb_sources.relation_batches(data), "a DuckDB relation")
    if isinstance(data, pa.RecordBatchReader):
        return open_batches(engine, itertools.chain([data.schema.empty_table()], data), "an Arrow stream")
    table = to_arrow(data, with_index=True)
    check_names(table.column_names)
    levels: Levels = {}
    source = duckdb_sources.register_arrow(engine, decoded(table, levels))
    return _as_stated(as_extract(engine, source, "a data frame"), table.schema, levels)


def open_batches(engine: Engine, batches: Iterator[Any], description: str, files: Sequence[Path] = ()) -> Extract:
    """Store a stream of Arrow batches. Its first item is an empty table that gives the schema."""
    levels: Levels = {}
    empty = next(batches)
    check_names(empty.column_names)
    schema = decoded(empty, levels).schema
    source = duckdb_sources.store_arrow(engine, schema, (decoded(pa.table(batch), levels) for batch in batches))
    return _as_stated(as_extract(engine, source, description, files), empty.schema, levels)


def decoded(table: pa.Table, levels: Levels) -> pa.Table:
    """The table with its categorical columns as text, and its durations in days. The levels are added to `levels`."""
    for place, field in enumerate(table.schema):
        column = table.column(place)
        if pa.types.is_dictionary(field.type):
            chunks = [(_labels(chunk.dictionary), chunk.indices) for chunk in column.chunks]
            stated = levels.setdefault(field.name, {})
            # Unlike its Enum, Polars' Categorical holds its levels in whatever order they were met.
            if not any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or {}):
                stated |= dict.fromkeys(level for labels, _ in chunks for level in labels.drop_null().to_pylist())
            text = pa.chunked_array([labels.take(indices) for labels, indices in chunks], pa.string())
            table = table.set_column(place, field.name, text)
        elif pa.types.is_duration(field.type):
            import pyarrow.compute as pc

            days = pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), PER_DAY[field.type.unit])
            table = table.set_column(place, field.name, days)
        elif pa.types.is_float16(field.type):
            table = table.set_column(place, field.name, column.cast(pa.float64()))
    return table


def _labels(dictionary: Any) -> Any:
    if getattr(dictionary.type, "extension_name", None) == "pandas.interval":  # from pandas.cut
        index = dictionary.type.to_pandas_dtype().__from_arrow__(dictionary)
        return pa.array([str(interval) for interval in index], pa.string())
    return dictionary.cast(pa.string())


def _as_stated(extract: Extract, schema: pa.Schema, levels: Levels) -> Extract:
    stated = [(field.metadata or {}).get(duckdb_sources.STATED_TYPE, b"").decode() for field in schema]
    typed = replace(extract, types=[word or type_ for word, type_ in zip(stated, extract.types)])
    typed = replace(typed, in_index=[field.name for field in schema if in_index(field)])
    return typed.with_levels({name: list(order) for name, order in levels.items()})
