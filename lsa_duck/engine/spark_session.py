"""Finding the user's Spark session, or starting one."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lsa_duck.errors import EngineError, OptionError
from lsa_duck.settings.concerns import EngineSettings

# A driver that only plans never repays the JVM's optimising compiler.
PLANNING = "-XX:+UseParallelGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"

# For a session that lsa_duck starts.
SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",  # a failed task's log can quote a row
    "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
    "spark.executor.extraJavaOptions": "-XX:+UseParallelGC",
    "spark.sql.codegen.cache.maxEntries": "1000",
    "spark.locality.wait": "0",
}
# For any session, while a job runs.
TUNING = {
    # A source is read as DuckDB reads it: dates in UTC, and a folder such as site=007 as text.
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
    # The JVM does not compile a longer method, and wide queries then run ten times slower.
    "spark.sql.codegen.hugeMethodLimit": "8000",
    "spark.sql.codegen.maxFields": "400",
    "spark.sql.codegen.useIdInClassName": "false",  # so that equal stages share their compiled code
    # Planning time, on queries with hundreds of expressions.
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.maxPlanStringLength": "2000",
}


def require_spark() -> None:
    if not find_spec("pyspark"):
        raise OptionError("--engine spark needs an extra. In the project's folder: pip install '.[spark]'")


def session_of(data: Any) -> Any | None:
    """The session behind a PySpark frame, or behind an Ibis table on a PySpark connection."""
    data = data[0] if isinstance(data, tuple) and data else data  # a cohort with its long table
    package = type(data).__module__.partition(".")[0]
    if package == "ibis" and (backend := data.get_backend()).name == "pyspark":
        return backend._session
    return data.sparkSession if package == "pyspark" else None


def open_session(settings: EngineSettings, data: Any, scratch: Path) -> tuple[Any, bool]:
    """A session, and whether it was started here and so must be stopped here."""
    from pyspark.sql import SparkSession

    master = settings.spark_master
    if session := session_of(data) or (not master and SparkSession.getActiveSession()):
        return session, False
    try:
        if master and master.startswith("sc://"):
            return SparkSession.builder.remote(master).create(), True
        running = SparkSession.getActiveSession() is not None
        return SparkSession.builder.appName("lsa_duck").config(
            map=_configuration(settings, scratch, catalog=data is None)
        ).getOrCreate(), not running
    except Exception as error:  # Its message may quote the address, and a token in it.
        raise EngineError(
            f"Spark did not start ({type(error).__name__}). It needs Java 17 or later, and a master that answers."
        ) from None


def _configuration(settings: EngineSettings, scratch: Path, *, catalog: bool) -> dict[str, Any]:
    config: dict[str, Any] = dict(SETTINGS)
    if settings.spark_master and settings.spark_master.partition("[")[0] != "local":
        config["spark.driver.extraJavaOptions"] = PLANNING
    if catalog:  # Without this, a new session's catalog is empty.
        config["spark.sql.catalogImplementation"] = "hive"
        config["spark.driver.extraJavaOptions"] += f' "-Dderby.stream.error.file={(scratch / "derby.log").as_posix()}"'
    # Under spark-submit, the master is already set.
    if settings.spark_master or "PYSPARK_GATEWAY_PORT" not in os.environ:
        config["spark.master"] = master = settings.spark_master or f"local[{settings.threads or '*'}]"
        memory = (settings.memory_limit or "4g").lower().replace("i", "").replace(" ", "")
        config |= {"spark.driver.memory": memory, "spark.executor.memory": memory, "spark.local.dir": str(scratch)}
        if master.startswith("local"):
            config |= {
                "spark.driver.host": "127.0.0.1",
                "spark.sql.shuffle.partitions": settings.threads or os.cpu_count() or 2,
            }
        if not catalog:
            config["spark.sql.warehouse.dir"] = str(scratch / "warehouse")
    return config
