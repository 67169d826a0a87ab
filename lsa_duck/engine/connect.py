"""Opening the engine that a study asks for."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from lsa_duck.engine.base import Engine
from lsa_duck.engine.duckdb import DuckDB
from lsa_duck.spec import Study


@contextmanager
def connect(study: Study, data: Any = None) -> Iterator[Engine]:
    """An engine for one job. All that it stored or spilled is gone afterwards."""
    # Idle BLAS threads spin, and would take cores from the database.
    with closing(DuckDB(study)) as engine, threadpool_limits(1, user_api="blas"):
        yield engine
