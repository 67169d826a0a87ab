from types import SimpleNamespace

import duckdb
import pytest
from support import audit_of, failures, run

from lsa_duck.run.pipeline import open_source, run_study
from lsa_duck.run.reporting import write_report
from lsa_duck.run.verify import verify_folder
from lsa_duck.settings.study import make_study
from lsa_duck.stored.results import Results


@pytest.fixture(scope="session")
def report():
    """The audit of a study, with its files written into a folder."""

    def write(data, folder, **settings):
        study = make_study(settings)
        with open_source(data, study) as source:
            return write_report(source, run_study(source, study), folder).audit

    return write


@pytest.fixture
def undrawn(monkeypatch):
    """Spares a report its page."""
    monkeypatch.setattr("lsa_duck.run.reporting.Draft", lambda _: SimpleNamespace(files=lambda *_: {}))


@pytest.fixture(scope="session")
def verified():
    """What `verify` finds in a folder."""

    def verify(folder, data, engine="duckdb"):
        results = Results.load(folder / "results.json")
        with open_source(data, results.settings.replace(engine=engine)) as source:
            return verify_folder(source, results, folder)

    return verify


@pytest.fixture(scope="session")
def failed_by():
    """The checks that a study fails."""
    return lambda data, **settings: failures(audit_of(data, run(data, **settings)))


@pytest.fixture(scope="session")
def verdicts():
    """The last statement of a folder's audit.sql, in a DuckDB that knows nothing else."""

    def execute(folder, source):
        with duckdb.connect() as bare:
            bare.execute(f"create view source as {source}")
            return bare.execute((folder / "audit.sql").read_text(encoding="utf-8")).df()

    return execute
