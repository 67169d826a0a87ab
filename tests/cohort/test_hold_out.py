"""--test-where, and new patients with their outcomes."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from loading import cohort_of
from support import synthetic

from lsa_duck.cohort.load import load_cohort, load_outcomes
from lsa_duck.errors import LsaDuckError
from lsa_duck.extract.source import named_rows, read_outcomes
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import make_study
from lsa_duck.stored.model import Input

DATA = synthetic(300, flags=1).assign(
    year=np.resize(range(2015, 2022), 300),
    site=np.resize(["a", "b", "it's", None], 300),
    began=pd.date_range("2019-06-01", periods=300),
)
NAMED = {"covariates": ["n0", "f0"]}


@pytest.mark.parametrize(
    "condition",
    [
        'YEAR == 2020 Or "year" BETWEEN 2015 and 2016',
        "site in ('a', 'it''s') or site is null",
        "not (n0 > -0.5 and f0 = false) and year not in (2016) and site is not null",
        "began >= date '2020-01-01' or began = '2019-06-02'",
        "year(began) = 2020 and patient_id % 3 <> 1",
        "(site = 'b') is true or year >= '2021'",
    ],
)
def test_a_condition_holds_out_the_rows_that_sql_would(condition, tmp_path):
    DATA.to_csv(tmp_path / "cohort.csv", index=False)
    expected = duckdb.from_df(DATA).filter(f"not ({condition})").df().patient_id.tolist()
    for data in (DATA, tmp_path / "cohort.csv"):
        cohort, rows = cohort_of(data, test_where=condition, **NAMED)
        assert rows.patient.tolist() == expected
        assert cohort.flow.held_out_rows == 300 - len(expected)


@pytest.mark.parametrize("engine", ["duckdb", pytest.param("spark", marks=pytest.mark.spark)])
def test_the_training_cohort_is_that_of_an_extract_without_the_hold_out(engine, tmp_path):
    later = DATA.began >= "2020-01-01"
    data = DATA.drop(columns="patient_id").assign(
        event=DATA.event * np.resize([1, 1, 2], 300),
        empty=np.nan,
        code=np.where(later, "x", np.resize(["u", "v"], 300)),
        site=DATA.site.fillna("c, d"),
    )
    data.to_csv(tmp_path / "all.csv", index=False)
    data[~later].drop(columns="began").to_csv(tmp_path / "training.csv", index=False)
    settings = {"engine": engine, "strata": ["site", "year"], "competing": 2, "censor_at": 90, "subgroups": ["code"]}
    split, rows = cohort_of(tmp_path / "all.csv", test_where="`began` >= '2020-01-01'", **settings)
    alone, expected = cohort_of(tmp_path / "training.csv", **settings | {"engine": "duckdb"})
    assert [(v.name, v.kind, v.levels) for v in split.variables.values()] == [
        (v.name, v.kind, v.levels) for v in alone.variables.values()
    ]
    assert (split.folds, split.strata) == (alone.folds, alone.strata)
    in_order = [frame.drop(columns="row_id").sort_values("tag", ignore_index=True) for frame in (rows, expected)]
    pd.testing.assert_frame_equal(*in_order, check_dtype=False)


def test_a_column_of_the_condition_is_a_candidate_only_by_name():
    data = DATA.drop(columns=["site", "began"])
    assert "year" not in cohort_of(data, test_where="year > 2019")[0].variables
    assert "year" in cohort_of(data, test_where="year > 2019", keep=["year"])[0].variables


def test_other_rows_are_read_as_the_training_rows_were(tmp_path):
    later = DATA.year > 2019
    data = DATA.assign(code=np.where(later, "7", np.resize(["7", "u", "v", "w", "x"], 300)))
    data = data.assign(dose=np.where(later, "1,250", "2,5"), time=data.time.astype(int))
    data.to_csv(tmp_path / "cohort.csv", index=False)
    study = make_study({"test_where": "year > 2019", "covariates": ["code", "dose"]})
    with open_source(tmp_path / "cohort.csv", study) as source:
        test, whole = (source.extract.engine.arrow(named_rows(s, False)[0]) for s in (source.test, source.whole))
    assert (set(test["v0"].to_pylist()), set(test["v1"].to_pylist())) == ({"7"}, {1.25})
    assert (len(test), len(whole)) == (later.sum(), 300)


def test_new_patients_have_the_models_kinds_and_keep_their_missing_values():
    inputs = {
        "dose": Input(["column", "F0"], "number", None),
        "lab": Input(["column", "lab"], "number", "median"),
        "site": Input(["column", "site"], "factor", "median"),
    }
    study = make_study({})
    with open_source(DATA.assign(lab=np.nan), study) as source:
        new = read_outcomes(source.extract, study, inputs, {"stratum": ["factor", ["column", "year"]]})
        cohort = load_outcomes(new, study)
        rows = cohort.engine.arrow(cohort.rows).to_pandas()
        flagged = read_outcomes(source.extract, study, {"year": Input(["column", "year"], "flag", None)}, {})
        with pytest.raises(LsaDuckError, match="'year' has values other than 0 and 1"):
            load_cohort(flagged, study)
    assert [variable.kind for variable in cohort.variables.values()] == ["number", "number", "factor"]
    assert rows.v1.isna().all() and (rows.v2 == "(missing)").sum() == 75
    assert (list(cohort.folds), len(cohort.strata)) == ([1], 7)


HALVES = pd.concat([DATA.assign(start=0, event=0, time=DATA.time / 2), DATA.assign(start=DATA.time / 2)])


@pytest.mark.parametrize(
    ("data", "condition", "settings", "message"),
    [
        (DATA, "site = 'a'", {}, "neither true nor false in 75 of 300 rows"),
        (DATA, "year > 2030", {}, "holds out 0 of 300 rows"),
        (DATA, "year > 2000", {}, "holds out 300 of 300 rows"),
        (DATA, "yeer > 2019", {}, "Did you mean 'year'"),
        (DATA, "time > 50", {}, "'time', of the outcome"),
        (DATA, "began > 2019", {}, "compare a date"),
        (DATA, "began > '01/02/2020'", {}, "write the date"),
        (DATA, "year > 2019; drop table x", {}, "is not a condition"),
        (DATA, "year in (select 1)", {}, "cannot hold"),
        (DATA, "(" * 3000 + "f0" + ")" * 3000, {}, "too deeply nested"),
        (DATA.assign(f0=DATA.f0.mask(DATA.year == 2015, 7)), "year = 2015", {}, "was a flag in training"),
        (DATA, "f0 = 1", {"cluster": "year"}, "7 clusters of 'year' on both sides"),
        (HALVES, "start > 0 and year = 2015", {"entry": "start"}, "43 patients of 'patient_id' on both sides"),
        (DATA.assign(event=DATA.event * (DATA.year > 2015)), "year = 2015", {}, "43 held-out rows: .* no events"),
        (DATA.assign(n0=DATA.n0.mask(DATA.year == 2015)), "year = 2015", {}, "held-out rows: Values are missing"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_an_unsound_hold_out_is_refused_before_any_fit(data, condition, settings, message):
    with pytest.raises(LsaDuckError, match=message):
        cohort_of(data, test_where=condition, **NAMED, **settings)
