import pandas as pd
import pytest
from pytest import approx
from support import REFERENCE, run, synthetic

from lsa_duck.errors import CohortError, OptionError
from lsa_duck.extract import long_table
from lsa_duck.run.pipeline import open_source
from lsa_duck.run.verify import verify_folder
from lsa_duck.stored.results import Results

COHORT = {"patient_id": [30, 10, 20], "time": [1, 2, 3], "event": [1, 0, 1]}
ROWS = "10,1002,65\n10,900,1\n30,1002,\n99,900,1\n"
OHDSI = "rowId,covariateId,covariateValue\n"


@pytest.mark.parametrize("header", [OHDSI, "ROW_ID,covariate_id,covariate_value\n", "person,feature,amount\n"])
def test_absent_can_be_zero_null_is_missing_and_everyone_stays(read, text_file, header):
    columns = read(COHORT, long_table=text_file(header + ROWS), absent="zero")
    assert list(columns.items()) == [*COHORT.items(), ("900", [0, 1, 0]), ("1002", [None, 65, 0])]


def test_named_columns_and_ids_of_another_type(read, tmp_path, text_file):
    pd.DataFrame({"v": [1], "note": ["a"], "who": [7.0], "what": ["it's"]}).to_parquet(tmp_path / "long.parquet")
    cohort = text_file("member,time,event\n007,1,0\n7,2,1\n")
    with pytest.raises(OptionError, match="--id"):
        read(cohort, long_table=tmp_path / "long.parquet")
    with pytest.raises(OptionError, match="--long-columns"):
        read(cohort, long_table=tmp_path / "long.parquet", id="member")
    columns = read(cohort, long_table=tmp_path / "long.parquet", id="member", long_columns=["who", "what", "v"])
    assert columns["it's"] == [0, 1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("10,1,1\n10,1,2\n", "repeats 1 pairs"),
        (",1,1\n10,,1\n10,1,1\n", "in 2 rows"),
        ("11,1,1\n12,1,1\n", "none of the long table's 2 rows"),
        ("10,1,1\n1.23457E+11,1,1\n", "1 ids .* lost their last digits"),
        ("10,1,high\n", "In the long table, 'covariateValue' is not a number"),
        ("10,Time,1\n", "differ only in case: 'time'"),
    ],
)
def test_faults(read, text_file, rows, message):
    with pytest.raises(CohortError, match=message):
        read(COHORT, long_table=text_file(OHDSI + rows))


def test_of_many_codes_only_the_named_ones_are_columns(read, text_file):
    path = text_file(OHDSI + "".join(f"10,{i},{i}\n" for i in range(1001)))
    assert read(COHORT, long_table=path) == COHORT
    for narrowed in ({"covariates": ["7"]}, {"keep": ["7"]}, {"formula": "Surv(time, event) ~ log1p(`7`)"}):
        assert read(COHORT, long_table=path, absent="zero", **narrowed) == COHORT | {"7": [0, 7, 0]}


def test_long_and_wide_give_the_same_model(tmp_path):
    wide = synthetic(flags=24)
    wide = wide[[*COHORT, *sorted(wide.columns[3:])]]
    long = wide.drop(columns=["time", "event"]).melt("patient_id").query("value != 0")
    long.to_parquet(tmp_path / "long.parquet")
    fitted = run(wide[list(COHORT)], long_table=tmp_path / "long.parquet", absent="zero").model
    assert fitted.coefficients == approx(run(wide).model.coefficients, abs=1e-8)
    assert list(fitted.long_columns) == list(wide.columns[3:])


def test_an_absent_measurement_can_be_missing_while_an_absent_flag_stays_zero(read, text_file):
    columns = read(COHORT, long_table=text_file(OHDSI + ROWS), absent="missing")
    assert columns == COHORT | {"900": [0, 1, 0], "1002": [None, 65, None]}


def test_a_measurement_needs_to_be_told_what_absent_means_only_if_it_is_used(text_file):
    data = synthetic(200)
    flags = "".join(f"{patient},900,1\n" for patient in data.patient_id[data.f0 == 1])
    path = text_file(OHDSI + flags + f"{data.patient_id[0]},1002,6.5\n")
    with pytest.raises(CohortError, match=r"1 that few patients have.*--absent zero.*--absent missing"):
        run(data.drop(columns="f0"), long_table=path)
    for unused in ({"covariates": ["900"]}, {"exclude": ["1002"]}, {"formula": "Surv(time, event) ~ . - `1002`"}):
        model = run(data.drop(columns="f0"), long_table=path, fractions=[0], folds=2, **unused).model
        assert "900" in model.candidates and "1002" not in model.candidates


def test_people_outside_the_cohort_are_counted_and_change_nothing(text_file):
    data = synthetic(200)
    rows = "".join(f"{patient},900,1\n" for patient in data.patient_id[data.f0 == 1])
    outside = "1,900,7.5\n1,900,7.5\n2,time,1\n" + "".join(f"3,{code},2\n" for code in range(2000, 3001))
    alone, beside = (
        run(data.drop(columns="f0"), long_table=text_file(OHDSI + text), fractions=[0], folds=2)
        for text in (rows, rows + outside)
    )
    assert beside.model.candidates == alone.model.candidates
    assert beside.model.coefficients == approx(alone.model.coefficients, abs=1e-10)
    assert (alone.results.flow.unmatched_rows, beside.results.flow.unmatched_rows) == (0, 1004)


@pytest.mark.parametrize(
    ("patient", "person"),
    [
        ("007", "7"),
        ("7", "007"),
        ("007", "07"),
        ("000", "0"),
        ("P007", "P7"),
        ("ab12", "AB12"),
        ("007", "7.0"),
        ("AB 12", "AB12"),
        ("AB12", "AB12\t"),
        ("007", "'007"),
        ("1200", "1,200"),
        ("12", "+12"),
    ],
)
def test_an_id_that_is_written_another_way_is_refused_though_others_match(read, tmp_path, patient, person):
    long = pd.DataFrame({"rowId": ["x", person, person, "y"], "covariateId": [1, 1, 2, 1], "covariateValue": 1})
    long.to_parquet(tmp_path / "long.parquet")
    with pytest.raises(CohortError, match=r"In 2 rows .* leading zeros"):
        read(COHORT | {"patient_id": ["x", patient, "z"]}, long_table=tmp_path / "long.parquet")


def test_ids_that_only_look_alike_are_other_people(read, text_file):
    path = text_file(OHDSI + "x,1,1\n" + "".join(f"{person},1,1\n" for person in ("700", "7", "1.05", "A70", "15")))
    assert read(COHORT | {"patient_id": ["x", "70", "1.5"]}, {"1": "number"}, long_table=path) == {"1": [1, 0, 0]}


def test_long_ids_that_were_rounded_to_doubles_are_refused(read, tmp_path):
    ids = [2**56, 2**56 + 17, 2**56 + 33]
    pd.DataFrame({"rowId": map(float, ids), "covariateId": 1, "covariateValue": 1}).to_parquet(tmp_path / "l.parquet")
    with pytest.raises(CohortError, match="digits"):
        read(COHORT | {"patient_id": ids}, long_table=tmp_path / "l.parquet")


@pytest.mark.parametrize("all_as_columns", [500, 2])
def test_a_run_of_format_1_with_flags_and_counts_still_verifies(monkeypatch, all_as_columns):
    monkeypatch.chdir(folder := REFERENCE / "format_1_long")
    monkeypatch.setattr(long_table, "ALL_AS_COLUMNS", all_as_columns)
    results = Results.load(folder / "results.json")
    with open_source("cohort.csv", results.settings) as source:
        assert verify_folder(source, results, folder).passed
