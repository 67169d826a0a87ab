"""The DuckDB engine: a private in-memory database that spills to the scratch folder."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from lsa_duck.engine.base import ByCode, Columns, Engine, Relation
from lsa_duck.errors import CohortError, EngineError, OptionError
from lsa_duck.settings.concerns import EngineSettings

SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,  # the system already caches the extract
    # Groupings by a pair of block codes then live in arrays, not hash tables.
    "perfect_ht_threshold": 17,
    "allocator_flush_threshold": "1GB",
    "allocator_bulk_deallocation_flush_threshold": "8GB",
    # The joins in sql/ are written with the patients on the left and small tables on the right.
    # in_clause would turn a long list into a join, which can reorder rows. The rest only cost planning time.
    "disabled_optimizers": "join_order,build_side_probe_side,join_filter_pushdown,in_clause,"
    "common_subplan,common_aggregate,projection_pullup,projection_placement,reorder_filter",
}
# Address space in which freed blocks are used again, and not handed back to the system after every query.
# Each thread touches some tens of megabytes of it, which only a table of LARGE rows repays.
REUSE_BLOCKS, LARGE = "set block_allocator_memory = '4GB'", 20_000
COLUMNS_BY_CODE = 70
# DuckDB tells these causes apart only in its messages.
_FULL = "No space left|Disk quota exceeded|max_temp_directory_size"
_UNWRITABLE = "Could not write file|Failed to create directory|Read-only file system|duckdb_temp_"


class DuckDB(Engine):
    dialect = "duckdb"
    version = duckdb.__version__

    def __init__(self, settings: EngineSettings) -> None:
        super().__init__(settings)
        limits = {"memory_limit": settings.memory_limit, "threads": settings.threads}
        config = SETTINGS | {name: value for name, value in limits.items() if value is not None}
        try:
            self._database = duckdb.connect(config=config | {"temp_directory": str(self.scratch / "spill")})
        except duckdb.Error:
            super().close()
            raise OptionError(f"The memory limit {settings.memory_limit!r} is not a size. Write it like 2GB.") from None
        if settings.memory_limit:
            # A second job's tables, or a copy, would spill where one's fits.
            self.shape = replace(self.shape, lanes=1, spare_bytes=0, longest_list=self.shape.many_slots)
        self._connections: list[duckdb.DuckDBPyConnection] = []
        self._tables: set[str] = set()
        self._reuse_blocks = threading.Lock()  # taken once

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """Each thread has its own, to the one database."""
        if not hasattr(self._lane, "connection"):
            self._lane.connection = self._database.cursor().execute("set enable_progress_bar = false")
            self._connections.append(self._lane.connection)
        return self._lane.connection

    def upload_by_code(self, by_code: ByCode) -> Mapping[str, Relation]:
        # Stored, a table's codes have a known range, and the joins become array look-ups. A few blocks share one:
        # each table costs a statement, and each join is planned with all its table's columns.
        tables: list[Columns] = []
        homes = {}
        for code, block in by_code.items():
            size = max(256, len(next(iter(block.values()))))
            if not tables or len(tables[-1]["code"]) != size or len(tables[-1]) > COLUMNS_BY_CODE:
                tables.append({"code": np.arange(size, dtype=np.uint8 if size == 256 else np.int32)})
            for i, values in block.items():
                short = size - len(values)
                tables[-1][f"{code}_{i}"] = np.append(values, np.zeros(short)) if short else values
            homes[code] = len(tables) - 1
        stored = [self.upload("by_code", table) for table in tables]
        return {code: stored[home] for code, home in homes.items()}

    def close(self) -> None:
        for connection in [*self._connections, self._database]:
            connection.close()
        super().close()

    def _interrupt(self) -> None:
        for connection in self._connections:
            connection.interrupt()

    def _hint(self, step: Relation) -> str:
        return "materialized " if step.shared else "not materialized "

    def _fetch(self, statement: str) -> Columns:
        with plain_errors():
            columns = self.connection.execute(statement).fetchnumpy()
        return {name: _unmasked(column) for name, column in columns.items()}

    def _store(self, name: str, statement: str) -> str:
        with plain_errors():
            ((rows,),) = self.connection.execute(f"create table {name} as {statement}").fetchall()
        self._tables.add(name)
        if rows >= LARGE and self._reuse_blocks.acquire(blocking=False):
            self.connection.execute(REUSE_BLOCKS)
        return name

    def _upload(self, name: str, columns: Mapping[str, np.ndarray]) -> str:
        self.connection.register("arrays", {key: np.ascontiguousarray(column) for key, column in columns.items()})
        self._store(name, "from arrays")
        self.connection.unregister("arrays")
        return name

    def _write(self, statement: str, path: Path, names: list[str]) -> None:
        header = ", ".join('"' + name.replace('"', '""') + '"' for name in names)
        form = "parquet" if path.suffix.lower() == ".parquet" else "csv"
        with plain_errors():
            self.connection.execute(f"copy (from ({statement}) as t({header})) to ? (format {form})", [str(path)])

    def _arrow(self, statement: str) -> Any:
        with plain_errors():
            return self.connection.sql(statement).to_arrow_table()

    def _drop(self, name: str) -> None:
        self.connection.execute(f"drop {'table' if name in self._tables else 'view'} {name}")


def _unmasked(column: Any) -> np.ndarray:
    if not hasattr(column, "mask"):
        return column
    missing: Any = None if column.dtype == object else np.nan
    return np.where(column.mask, missing, column.data)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Reword DuckDB's errors, which can quote a patient's row."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt) or "interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException):
        raise  # These quote the query, not the data.
    except duckdb.Error as error:
        if re.search(_FULL, str(error)):
            raise EngineError(
                "The disk is full. Free some space, or point TMPDIR and --out at a larger disk."
            ) from None
        if isinstance(error, duckdb.IOException) and re.search(_UNWRITABLE, str(error)):
            raise EngineError(
                "DuckDB cannot write to its scratch folder or to --out. "
                "Point TMPDIR and --out at folders that you may write to."
            ) from None
        if isinstance(error, duckdb.OutOfMemoryException):
            raise EngineError("DuckDB ran out of memory. Raise --memory-limit or lower --threads.") from None
        raise CohortError(
            f"DuckDB could not read the data or write the result ({type(error).__name__}; its message is withheld "
            "because it may quote a row). Check that the extract is complete and is what its name says."
        ) from None
