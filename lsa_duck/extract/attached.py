"""From a source that DuckDB has attached to an extract."""

from collections.abc import Sequence
from pathlib import Path

from lsa_duck.engine.base import Engine
from lsa_duck.engine.duckdb_sources import Attached
from lsa_duck.extract.table import ColumnType, Extract

_TYPES: dict[str, ColumnType] = {"boolean": "boolean", "varchar": "text", "uuid": "text", "enum": "category"}
_TYPES |= {"float": "double", "double": "double", "decimal": "decimal", "null": "integer"}


def column_type(name: str) -> ColumnType:
    """The type of a column, from DuckDB's name for it."""
    word = name.lower().strip('"').partition("(")[0]
    if word.endswith(("int", "integer")):
        return "integer"
    return "date" if word.startswith(("date", "timestamp")) else _TYPES.get(word, "other")


def as_extract(engine: Engine, source: Attached, description: str, files: Sequence[Path] = ()) -> Extract:
    types = [column_type(name) for name in source.types]
    orders = {source.names[place]: levels for place, levels in source.levels.items()}
    return Extract(engine, source.rows, list(source.names), types, description, list(files), orders)
