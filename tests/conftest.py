import pytest


@pytest.fixture(params=["duckdb", pytest.param("spark", marks=pytest.mark.spark)])
def engine_name(request):
    """Repeats a test on each engine. Pass it on as the `engine` setting."""
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param


@pytest.fixture(scope="session")
def spark():
    pytest.skip("the Spark engine is not available")
