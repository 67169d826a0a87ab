"""Opening the engine that a study asks for."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from lsa_duck.engine.base import Engine
from lsa_duck.engine.duckdb import DuckDB
from lsa_duck.engine.spark_session import require_spark, session_of
from lsa_duck.settings.concerns import EngineSettings


@contextmanager
def connect(settings: EngineSettings, data: Any = None) -> Iterator[Engine]:
    """An engine for one job: Spark if asked for, or if `data` is there. All that it stored is gone afterwards."""
    engine: Engine
    if settings.engine == "spark" or session_of(data) is not None:
        require_spark()
        from lsa_duck.engine.spark import Spark

        engine = Spark(settings, data)
    else:
        engine = DuckDB(settings)
    # Idle BLAS threads spin, and would take cores from the database.
    with closing(engine), threadpool_limits(1, user_api="blas"):
        yield engine
