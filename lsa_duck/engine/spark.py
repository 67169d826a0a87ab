"""The Spark engine. It keeps only temporary views and their blocks on the executors, and drops both when it closes."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.engine.spark_session import TUNING, open_session
from lsa_duck.engine.spark_views import Views
from lsa_duck.errors import CohortError, EngineError
from lsa_duck.settings.concerns import EngineSettings


class Spark(Engine):
    dialect = "spark"

    def __init__(self, settings: EngineSettings, data: Any) -> None:
        super().__init__(settings)
        self.session, self._owns_session = open_session(settings, data, self.scratch)
        self.version = self.session.version
        self.prefix = f"lsa_{uuid.uuid4().hex[:8]}_"  # The session's other views may be the user's.
        self.views = Views(self.session, self.prefix)
        self._earlier: dict[str, str] = {}  # the session's own settings
        self.configure(TUNING)

    @property
    def is_local(self) -> bool:
        """Whether the executors are sure to run on this machine. A Spark Connect server may be anywhere."""
        return "_jsc" in vars(self.session) and self.session.sparkContext.master.startswith("local")

    def configure(self, settings: dict[str, str]) -> None:
        """Change the session's settings until the engine closes."""
        for key, value in settings.items():
            with suppress(Exception):  # A managed service may lock them.
                before = self.session.conf.get(key)
                self.session.conf.set(key, value)
                self._earlier.setdefault(key, before)

    def close(self) -> None:
        with suppress(Exception):  # The session may be what failed.
            for key, value in self._earlier.items():
                self.session.conf.set(key, value)
            for name in self._undropped:
                self._drop(name)
        if self._owns_session:
            self.session.stop()
        super().close()

    @contextmanager
    def _running(self, relation: Relation) -> Iterator[str]:
        # Spark would compute a CTE again for each reader, so shared relations are stored for the query.
        with self.scope():
            for step in self.steps(relation):
                if step.shared and step is not relation:
                    with super()._running(step) as statement:
                        self.drop_with_scope(self._store(step.name, statement))
            with super()._running(relation) as statement:
                yield statement

    def _open_lane(self) -> None:
        super()._open_lane()
        self.session.addTag(self.prefix)

    def _interrupt(self) -> None:
        self.views.interrupted = True
        self.session.interruptTag(self.prefix)

    def _is_stored(self, step: Relation) -> bool:
        return step.sql is None or step.name in self.views

    def _fetch(self, statement: str) -> Columns:
        table = self._arrow(statement)
        return {name: table[name].to_numpy(zero_copy_only=False).copy() for name in table.column_names}

    def _store(self, name: str, statement: str) -> str:
        with plain_errors("run a query"):
            self.views.store(name, statement)
        return name

    def _upload(self, name: str, columns: Mapping[str, np.ndarray]) -> str:
        self.views.add(name, self.session.createDataFrame(pa.table(dict(columns))).hint("broadcast"))
        return name

    def _write(self, statement: str, path: Path, names: list[str]) -> None:
        """The executors write a folder of parts, so the rows do not pass through here."""
        mode = "error" if path.exists() else "overwrite"  # only what a failed attempt has left

        def write() -> None:
            writer = self.session.sql(statement).toDF(*names).write.mode(mode)
            writer.options(header=True, escape='"').format(path.suffix.lower()[1:]).save(str(path.absolute()))

        with plain_errors("write the scores"):
            self.views.run(write)

    def _arrow(self, statement: str) -> Any:
        with plain_errors("run a query"):
            return self.views.run(lambda: self.session.sql(statement).toArrow())

    def _drop(self, name: str) -> None:
        self.views.drop(name)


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
        raise CohortError(
            f"Spark could not {doing} ({error.getCondition()}). Check its path or name, "
            "and that it has no timestamps in nanoseconds."
        ) from None
    except (PySparkException, Py4JError) as error:
        condition = error.getCondition() if isinstance(error, PySparkException) else None
        raise EngineError(
            f"Spark could not {doing} ({condition or type(error).__name__}; its message is withheld because it may "
            "quote a row). Check that all parts have one schema, and that the executors have enough memory and disk."
        ) from None
