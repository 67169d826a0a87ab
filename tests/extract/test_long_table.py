import pandas as pd
import pytest
from pytest import approx
from support import run, synthetic

from lsa_duck.errors import CohortError, OptionError

COHORT = {"patient_id": [30, 10, 20], "time": [1, 2, 3], "event": [1, 0, 1]}
ROWS = "10,1002,65\n10,900,1\n30,1002,\n99,900,1\n"
OHDSI = "rowId,covariateId,covariateValue\n"


@pytest.mark.parametrize("header", [OHDSI, "ROW_ID,covariate_id,covariate_value\n", "person,feature,amount\n"])
def test_absent_is_zero_null_is_missing_and_everyone_stays(read, text_file, header):
    found = read(COHORT, long_table=text_file(header + ROWS))
    assert list(found.items()) == [*COHORT.items(), ("900", [0, 1, 0]), ("1002", [None, 65, 0])]


def test_named_columns_and_ids_of_another_type(read, tmp_path, text_file):
    pd.DataFrame({"v": [2], "note": ["a"], "who": [7.0], "what": ["it's"]}).to_parquet(tmp_path / "long.parquet")
    cohort = text_file("member,time,event\n007,1,0\n7,2,1\n")
    with pytest.raises(OptionError, match="--id"):
        read(cohort, long_table=tmp_path / "long.parquet")
    with pytest.raises(OptionError, match="--long-columns"):
        read(cohort, long_table=tmp_path / "long.parquet", id="member")
    found = read(cohort, long_table=tmp_path / "long.parquet", id="member", long_columns=["who", "what", "v"])
    assert found["it's"] == [0, 2]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("10,1,1\n10,1,1\n", "repeats 1 pairs"),
        (",1,1\n10,,1\n10,1,1\n", "in 2 rows"),
        ("010,1,1\n", "write the ids alike"),
        ("10,1,high\n", "In the long table, 'covariateValue' is not a number"),
        ("10,Time,1\n", "'time', 'Time'"),
    ],
)
def test_faults(read, text_file, rows, message):
    with pytest.raises(CohortError, match=message):
        read(COHORT, long_table=text_file(OHDSI + rows))


def test_too_many_covariates_unless_some_are_named(read, text_file):
    path = text_file(OHDSI + "".join(f"10,{i},{i}\n" for i in range(1001)))
    with pytest.raises(CohortError, match=r"more than 1,000 covariates.*--covariates"):
        read(COHORT, long_table=path)
    for narrowed in ({"covariates": ["7"]}, {"formula": "Surv(time, event) ~ log1p(`7`)"}):
        assert read(COHORT, long_table=path, **narrowed) == COHORT | {"7": [0, 7, 0]}


def test_a_models_covariate_that_no_new_patient_has_is_zero(read, text_file):
    found = read(COHORT, expected=("900", "555"), long_table=text_file(OHDSI + ROWS))
    assert found == COHORT | {"900": [0, 1, 0], "555": [0, 0, 0]}


def test_long_and_wide_give_the_same_model(tmp_path):
    wide = synthetic(flags=24)
    wide = wide[[*COHORT, *sorted(wide.columns[3:])]]
    long = wide.drop(columns=["time", "event"]).melt("patient_id").query("value != 0")
    long.to_parquet(tmp_path / "long.parquet")
    found = run(wide[list(COHORT)], long_table=tmp_path / "long.parquet").results
    assert found.coefficients == approx(run(wide).results.coefficients, abs=1e-8)
