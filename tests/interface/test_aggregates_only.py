"""No patient row reaches Python, from the fit to the report and the validation."""

import re

import numpy as np
import pandas as pd
import pytest
from support import synthetic

import lsa_duck as ld
from lsa_duck.engine.duckdb import DuckDB


def plain(patients, folder):
    assert ld.cv_lsa(data=synthetic(patients, flags=3), folds=3).report(folder).passed


def with_strata_and_competing_events(patients, folder):
    data = synthetic(patients, flags=2, tied=False)
    data = data.assign(event=data.event * (1 + (data.index % 3 == 0)), site=data.index % 2)
    fit = ld.cv_lsa(data=data, event_value=1, competing=[2], strata=["site"], folds=2)
    assert fit.report(folder / "report", horizons=[50]).passed
    fit.validate(data, horizons=[50], out=folder / "validation")


def with_codes(patients, folder):
    """The table has the same 520 codes at every size. Ten are common."""
    wide = synthetic(patients, flags=10, numbers=1, tied=False)
    long = wide.melt("patient_id", list(wide)[4:], "code").query("value > 0")[["patient_id", "code"]]
    long = pd.concat([long, pd.DataFrame({"patient_id": wide.patient_id[:510], "code": np.arange(510).astype(str)})])
    cohort = wide.iloc[:, :4]
    fit = ld.cv_coxnet(data=cohort, long_table=long, k=2, penalizers=[0.05, 1e-4], metric="deviance")
    assert fit.report(folder / "report", horizons=[50]).passed
    fit.validate(cohort, long_table=long, horizons=[50], out=folder / "validation")


@pytest.mark.parametrize(("job", "most"), [(plain, 300), (with_strata_and_competing_events, 300), (with_codes, 1100)])
def test_what_is_fetched_does_not_grow_with_the_patients(job, most, monkeypatch, tmp_path):
    fetch, largest = DuckDB._fetch, []

    def recording(self, statement):
        columns, query = fetch(self, statement), re.sub(r"_\d+", "", statement.split()[-1])
        largest[-1][query] = max(largest[-1].get(query, 0), *map(len, columns.values()))
        return columns

    monkeypatch.setattr(DuckDB, "_fetch", recording)
    monkeypatch.setattr(DuckDB, "_arrow", lambda *_: pytest.fail("patient rows were asked for"))
    for patients in (8000, 24_000):
        largest.append({})
        job(patients, tmp_path / str(patients))
        assert largest[-1].pop("baseline") > 0  # It alone has a row for each event time.
        assert largest[-1].pop("pairs", 0) <= 2 * 11 * 11  # of the codes that enter, in each fold
        assert largest[-1].pop("groups", 0) <= 2 * 12  # a flag's two levels, if ten patients have each
    assert {query: rows for query, rows in largest[1].items() if rows > largest[0].get(query, 0)} == {}
    assert 0 < max(largest[1].values()) < most
