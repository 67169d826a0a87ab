"""Opening an extract, read-only."""

from pathlib import Path
from typing import Any

from lsa_duck.cohort.extract import ColumnType, Extract
from lsa_duck.engine.base import Engine
from lsa_duck.engine.duckdb import DuckDB, plain_errors
from lsa_duck.errors import CohortError
from lsa_duck.spec import Study


def open_extract(engine: Engine, data: Any, study: Study, header: list[str]) -> Extract:
    """Open a path or a frame. In delimited text, the header is the first line with all the names in `header`."""
    assert isinstance(engine, DuckDB)
    name, files = engine.name("source"), []
    with plain_errors():
        if isinstance(data, str | Path):
            files = [Path(data)]
            if not files[0].is_file():
                raise CohortError(f"There is no file {str(data)!r}.")
            read = engine.connection.read_csv if files[0].suffix == ".csv" else engine.connection.read_parquet
            read(str(data)).create_view(name)
        else:
            engine.connection.register(name, data)
        described = engine.connection.execute(f"describe {name}").fetchall()
        columns = ", ".join(f"c{i}" for i in range(len(described)))
        engine.connection.execute(f"create view {name}_numbered as from {name} as t({columns})")
    names, types = [row[0] for row in described], [_type(row[1]) for row in described]
    return Extract(engine, engine.own(f"{name}_numbered"), names, types, str(data) if files else "a data frame", files)


def _type(name: str) -> ColumnType:
    kinds: dict[str, ColumnType] = {"INT": "integer", "DOUBLE": "double", "FLOAT": "double", "DECIMAL": "double"}
    kinds |= {"BOOLEAN": "boolean", "VARCHAR": "text", "ENUM": "category", "DATE": "date", "TIMESTAMP": "date"}
    return next((kind for word, kind in kinds.items() if word in name), "other")
