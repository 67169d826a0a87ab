import pytest

from lsa_duck.engine.connect import connect
from lsa_duck.errors import CohortError
from lsa_duck.extract.fields import Request, read_fields
from lsa_duck.extract.opening import open_extract
from lsa_duck.extract.plan import wanted_by
from lsa_duck.settings.study import make_study


@pytest.fixture
def read():
    """Reads a source's columns as lists. `readings` says which and how; by default all, as candidates."""

    def read(data, readings=None, header=("time", "event"), levels=None, **settings):
        study = make_study(settings)
        with connect(study.engine, data) as engine:
            extract = open_extract(engine, data, study.source, wanted_by(study)._replace(header=list(header)))
            requests = [Request(*pair) for pair in (readings or dict.fromkeys(extract.names, "auto")).items()]
            fields = read_fields(extract, requests, study.source, levels)
            if fields.problems:
                raise CohortError(*fields.problems)
            rows = engine.arrow(fields.rows).to_pydict()
        return {request.name: rows[field.column] for request, field in fields.by_request.items()}

    return read


@pytest.fixture
def text_file(tmp_path):
    def write(content, name="extract.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def column_file(text_file):
    """A delimited file whose column x has these values."""
    return lambda values, sep=",": text_file(
        f"time{sep}event{sep}x\n" + "".join(f'1{sep}0{sep}"{value}"\n' for value in values)
    )
