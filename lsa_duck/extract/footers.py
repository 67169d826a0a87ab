"""What the writer of a frame states in a Parquet file beyond its types: an index, durations and orders of levels."""

import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lsa_duck.extract.arrays import stored_index
from lsa_duck.extract.frames import PER_DAY, Levels, decoded
from lsa_duck.extract.table import ColumnType, Extract

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def as_written(extract: Extract, named: set[str]) -> Extract:
    """The extract as the frame that was saved. Of its index, only the levels that are `named` are columns."""
    try:
        schema = pq.read_schema(extract.files[0]) if extract.files else pa.schema([])
        orders = _level_orders(extract.files, [f.name for f in schema if pa.types.is_dictionary(f.type)])
    except (pa.ArrowException, OSError):  # The engine says what is wrong, if it cannot read the file either.
        schema, orders = pa.schema([]), {}
    # Parquet keeps no dictionary of numbers, so only pandas' own note says that they were categories.
    described = (schema.pandas_metadata or {}).get("columns", [])
    orders = {column["field_name"]: [] for column in described if column["pandas_type"] == "categorical"} | orders
    index = {name for name in stored_index(schema) if name.casefold() not in named}
    per_day = {f.name: PER_DAY[f.type.unit] for f in schema if pa.types.is_duration(f.type)}
    names = [name for name in extract.names if name not in index and not _UNNAMED_INDEX.fullmatch(name)]
    if per_day or names != extract.names:
        columns = [(extract.column(name)[0], per_day.get(name)) for name in names]
        types: list[ColumnType] = ["double" if name in per_day else extract.column(name)[1] for name in names]
        rows = extract.engine.select("extract/kept", rows=extract.rows, columns=columns)
        extract = replace(extract, rows=rows, names=names, types=types)
    return extract.with_levels(orders)


def _level_orders(files: list[Path], names: list[str]) -> dict[str, list[str]]:
    """Where the parts' dictionaries differ, an order holds only if one of them has all the levels."""
    stated: dict[str, list[list[str]]] = {name: [] for name in names}
    for file in files if names else []:
        with pq.ParquetFile(file) as part:
            for group in range(part.num_row_groups):
                levels: Levels = {}
                if batch := next(part.iter_batches(1, [group], names, use_threads=False), None):
                    decoded(pa.table(batch), levels)
                for name, order in levels.items():
                    stated[name].append(list(order))
    longest = {name: max(orders, key=len, default=[]) for name, orders in stated.items()}
    return {name: order if set(order) >= set().union(*stated[name]) else [] for name, order in longest.items()}
