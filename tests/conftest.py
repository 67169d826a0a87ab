import importlib.util
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest

from lsa_duck.engine.spark_session import SETTINGS, open_session
from lsa_duck.settings.concerns import EngineSettings


def require_spark():
    if not (importlib.util.find_spec("pyspark") and shutil.which("java")):
        pytest.skip("Spark tests need Java and the spark extra")


def pytest_runtest_setup(item):
    if item.get_closest_marker("spark"):
        require_spark()


@pytest.fixture(params=["duckdb", pytest.param("spark", marks=pytest.mark.spark)])
def engine_name(request):
    """Repeats a test on each engine. Pass it on as the `engine` setting."""
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param


@pytest.fixture(scope="session")
def spark():
    """One local Spark for all tests. An engine finds it as the active session."""
    require_spark()
    # Small cohorts never repay the JVM's optimising compiler.
    options = "-XX:+UseParallelGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"
    quick = {"spark.driver.extraJavaOptions": options}
    with tempfile.TemporaryDirectory() as scratch, patch.dict(SETTINGS, quick):
        session, _ = open_session(EngineSettings(threads=2, memory_limit="3g"), None, Path(scratch))
        yield session
        session.stop()
