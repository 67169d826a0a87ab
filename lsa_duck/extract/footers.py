"""What the writer of a frame states in a Parquet file beyond its types: an index, durations and orders of levels."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lsa_duck.extract.arrays import UNNAMED_INDEX, stored_index
from lsa_duck.extract.frames import PER_DAY, Levels, decoded
from lsa_duck.extract.table import ColumnType, Extract


def as_written(extract: Extract) -> Extract:
    """The extract as the frame that was saved."""
    try:
        schema = pq.read_schema(extract.files[0]) if extract.files else pa.schema([])
        orders = _level_orders(extract.files, [f.name for f in schema if pa.types.is_dictionary(f.type)])
    except (pa.ArrowException, OSError):  # The engine says what is wrong, if it cannot read the file either.
        schema, orders = pa.schema([]), {}
    # Parquet keeps no dictionary of numbers, so only pandas' own note says that they were categories.
    described = (schema.pandas_metadata or {}).get("columns", [])
    orders = {column["field_name"]: [] for column in described if column["pandas_type"] == "categorical"} | orders
    per_day = {f.name: PER_DAY[f.type.unit] for f in schema if pa.types.is_duration(f.type)}
    names = [name for name in extract.names if not UNNAMED_INDEX.fullmatch(name)]
    if per_day or names != extract.names:
        columns = [(extract.column(name)[0], per_day.get(name)) for name in names]
        types: list[ColumnType] = ["double" if name in per_day else extract.column(name)[1] for name in names]
        rows = extract.engine.select("extract/kept", rows=extract.rows, columns=columns)
        extract = replace(extract, rows=rows, names=names, types=types)
    return replace(extract, in_index=extract.in_index + stored_index(schema)).with_levels(orders)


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
