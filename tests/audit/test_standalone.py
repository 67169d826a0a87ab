"""audit.sql, in a DuckDB that knows nothing of lsa_duck."""

import re

import numpy as np
import pandas as pd
import pytest
from support import synthetic

NAME, LEVEL = "a\"b'\n\n; drop table source; --", "it's {{ rare }}'); --"
DATA = synthetic().assign(
    n1=lambda d: d["n1"].mask(d.index % 9 == 0),
    grade=lambda d: (d.index % 3 + 1.0).where(d.index % 11 > 0),
    smokes=lambda d: np.where(d.index % 13 == 0, "NA", np.where(d.index % 5, "No", "Yes")),
    start=pd.Timestamp("2020-01-01"),
    end=lambda d: d["start"] + pd.to_timedelta(d.pop("time"), "D"),
    **{NAME: lambda d: np.where(d.index % 4, "plain", LEVEL)},
)
SETTINGS = {"missing": "median", "factors": ["grade"], "index_date": "start", "end_date": "end", "folds": 3}


@pytest.fixture(scope="module")
def written(report, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return folder, report(DATA, folder, **SETTINGS)


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_each_check_of_each_fold_gets_a_verdict(written, verdicts, tmp_path, kind):
    getattr(DATA[::-1], f"to_{kind}")(path := tmp_path / f"extract.{kind}", index=False)
    table = verdicts(written[0], f"from read_{kind}('{path}')")
    assert list(table) == ["check_name", "fold", "figure", "bound", "verdict"] and set(table["verdict"]) == {"PASS"}
    for check in ("preprocessing", "training_rows", "score", "covariance", "loss", "performance"):
        assert {1, 2, 3} <= set(table["fold"][table["check_name"] == check].dropna())


@pytest.mark.parametrize(
    ("change", "checks"),
    [
        ("select * replace (n0 + (patient_id = 7100013)::int as n0) from {}", {"score", "loss", "preprocessing"}),
        ("select * replace (patient_id + 1 as patient_id) from {}", {"training_rows", "held_out_rows", "score"}),
        ("from {} where patient_id <> 7100013", {"extract", "training_rows"}),
        ("from {} where false", {"extract", "score", "loss"}),
    ],
    ids=["one value", "other ids", "a patient fewer", "no rows"],
)
def test_another_extract_fails(written, verdicts, tmp_path, change, checks):
    DATA.to_parquet(path := tmp_path / "extract.parquet")
    table = verdicts(written[0], change.format(f"'{path}'"))
    assert checks <= set(table["check_name"][table["verdict"] == "FAIL"])


def test_the_statements_for_the_page_are_sql_without_a_figure_or_a_level(written):
    audit = written[1]
    assert {name for check in audit.checks for name in check.sql} == audit.statements.keys()
    text = "\n".join(audit.statements.values())
    assert not re.search(r"\{[{%]|\d\.\d{4}|plain'|drop table", text)
    assert audit.statements["audit/hazard"].splitlines()[-1] in (written[0] / "audit.sql").read_text()
