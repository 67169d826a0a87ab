"""The Spark engine. It keeps only temporary views and their blocks on the executors, and drops both when it closes."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.engine.spark_session import open_session, session_of, tune
from lsa_duck.errors import CohortError, EngineError, OptionError
from lsa_duck.settings.concerns import EngineSettings, SourceSettings
from lsa_duck.settings.study import bare_address

_TYPES = dict.fromkeys(("byte", "short", "integer", "long", "void"), "integer")
_TYPES |= (
    dict.fromkeys(
        (
            "float",
            "double",
        ),
        "double",
    )
    | {"decimal": "decimal"}
    | dict.fromkeys(("string", "char", "varchar"), "text")
)
_TYPES |= dict.fromkeys(("date", "timestamp", "timestamp_ntz"), "date") | {"boolean": "boolean"}


class Spark(Engine):
    dialect = "spark"
    lanes = 3
    in_layers = True
    models_per_scan = 51
    breadth = 2
    shares_patient_rows = False

    def __init__(self, settings: EngineSettings, data: Any) -> None:
        super().__init__(settings)
        self.session, self._started = open_session(settings, data, self.scratch)
        self.version = self.session.version
        self.prefix = f"lsa_{uuid.uuid4().hex[:8]}_"  # The session's other views may be the user's.
        self._kept: dict[str, Any] = {}  # the frame behind each stored view
        self._restore = tune(self.session)

    def open_source(self, data: Any, settings: SourceSettings) -> tuple[Relation, list[str], list[str], str]:
        """A Parquet path, a catalog table or a frame: its rows as c0, c1, ..., its names, types and description."""
        if settings.query:
            raise OptionError("--query is for a DuckDB file. On Spark, make a view of it and name that with --table.")
        with plain_errors("read the source"):
            if data is None:
                frame, description = self.session.table(settings.table), f"the Spark table {settings.table}"
            elif isinstance(data, str | Path):
                frame, description = (
                    self.session.read.option("mergeSchema", True).parquet(str(data)),
                    bare_address(str(data)),
                )
            elif session_of(data) is None:
                raise OptionError("This Ibis table is not on Spark. Use engine='duckdb', which streams it.")
            else:
                frame = data if hasattr(data, "sparkSession") else self.session.sql(_compiled(data))
                description = "a table on Spark"
            fields, name = frame.schema.fields, self.name("source")
            frame.toDF(*(f"c{i}" for i in range(len(fields)))).createTempView(name)
        types = [_TYPES.get(field.dataType.typeName(), "other") for field in fields]
        return self.own(name), [field.name for field in fields], types, description

    def hand_over(self, table: pa.Table) -> Relation:
        """Rows from this machine. Spark has no unsigned integers."""
        fields = [f.with_type(pa.int64()) if pa.types.is_unsigned_integer(f.type) else f for f in table.schema]
        name = self.name("source")
        with plain_errors("take the rows"):
            self.session.createDataFrame(table.cast(pa.schema(fields))).createTempView(name)
        return self.own(name)

    def close(self) -> None:
        with suppress(Exception):  # The session may be what failed.
            for name in self._undropped:
                self._drop(name)
            self._restore()
        if self._started:
            self.session.stop()
        super().close()

    @contextmanager
    def _running(self, relation: Relation) -> Iterator[str]:
        # Spark would compute a CTE again for each reader, so shared relations are stored for the query.
        with self.scope():
            for step in self.steps(relation):
                if step.shared and step is not relation:
                    with super()._running(step) as statement:
                        self.own(self._store(step.name, statement))
            with super()._running(relation) as statement:
                yield statement

    def _open_lane(self) -> None:
        super()._open_lane()
        self.session.addTag(self.prefix)

    def _interrupt(self) -> None:
        self.session.interruptTag(self.prefix)

    def _is_stored(self, step: Relation) -> bool:
        return step.sql is None or step.name in self._kept

    def _fetch(self, statement: str) -> Columns:
        table = self._arrow(statement)
        return {name: table[name].to_numpy(zero_copy_only=False).copy() for name in table.column_names}

    def _store(self, name: str, statement: str) -> str:
        # Unlike a cache, a checkpoint forgets the query that made it, which every reader would otherwise plan again.
        with plain_errors("run a query"):
            self._kept[name] = self.session.sql(statement).localCheckpoint()
            self._kept[name].createTempView(name)
        return name

    def _upload(self, name: str, columns: Mapping[str, np.ndarray]) -> str:
        self.session.createDataFrame(pa.table(dict(columns))).hint("broadcast").createTempView(name)
        return name

    def _write(self, statement: str, path: Path, names: list[str]) -> None:
        """The executors write a folder of parts, so the rows do not pass through here."""
        with plain_errors("write the scores"):
            writer = self.session.sql(statement).toDF(*names).write
            writer.options(header=True, escape='"').format(path.suffix.lower()[1:]).save(str(path.absolute()))

    def _arrow(self, statement: str) -> Any:
        with plain_errors("run a query"):
            return self.session.sql(statement).toArrow()

    def _drop(self, name: str) -> None:
        frame = self._kept.pop(name, None)
        self.session.catalog.dropTempView(name)
        # Over Spark Connect, the server frees the blocks once nothing refers to the frame.
        if frame is not None and "_jdf" in vars(frame):
            frame._jdf.queryExecution().logical().rdd().unpersist(False)


def _compiled(table: Any) -> str:
    backend = table.get_backend()
    backend._run_pre_execute_hooks(table)  # registers any in-memory tables that it reads
    return str(backend.compile(table))


@contextmanager
def plain_errors(doing: str) -> Iterator[None]:
    """Reword Spark's errors, which can quote a patient's values."""
    from py4j.protocol import Py4JError
    from pyspark.errors import AnalysisException, PySparkException

    try:
        yield
    except AnalysisException as error:
        if doing != "read the source":
            raise  # It quotes the query, not the data.
        raise CohortError(f"Spark could not {doing} ({error.getCondition()}). Check its path or name.") from None
    except (PySparkException, Py4JError) as error:
        condition = error.getCondition() if isinstance(error, PySparkException) else None
        raise EngineError(
            f"Spark could not {doing} ({condition or type(error).__name__}; its message is withheld because it may "
            "quote a row). Check that all parts have one schema, and that no executor was lost or ran out of "
            "memory or disk."
        ) from None
