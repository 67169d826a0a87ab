"""No patient row reaches Python, from the fit to the report."""

import re

import pytest
from support import synthetic

import lsa_duck as ld
from lsa_duck.engine.duckdb import DuckDB


@pytest.mark.parametrize("tied", [True, False])
def test_what_is_fetched_does_not_grow_with_the_patients(tied, monkeypatch, tmp_path):
    fetch, largest = DuckDB._fetch, []

    def recording(self, statement):
        columns, query = fetch(self, statement), re.sub(r"_\d+", "", statement.split()[-1])
        largest[-1][query] = max(largest[-1].get(query, 0), *map(len, columns.values()))
        return columns

    monkeypatch.setattr(DuckDB, "_fetch", recording)
    monkeypatch.setattr(DuckDB, "_arrow", lambda *_: pytest.fail("patient rows were asked for"))
    for patients in (8000, 24_000):
        largest.append({})
        assert ld.cv_lsa(data=synthetic(patients, flags=3, tied=tied), folds=3).report(tmp_path).passed
        assert largest[-1].pop("baseline") > 0  # It alone has a row for each event time.
    assert {query: rows for query, rows in largest[1].items() if rows > largest[0].get(query, 0)} == {}
    assert 0 < max(largest[1].values()) < 300
