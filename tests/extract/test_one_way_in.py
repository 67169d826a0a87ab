"""The same cohort gives the same model, whatever its source and however its parts are passed."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx
from scipy import sparse
from support import synthetic

import lsa_duck as ld
from lsa_duck.api.inputs import resolve
from lsa_duck.api.rows import with_columns
from lsa_duck.errors import LsaDuckError, OptionError
from lsa_duck.run.pipeline import open_source

DATA = synthetic(200, flags=1).drop(columns="patient_id")
X = DATA[["n0", "n1", "f0"]]
SHUFFLED = np.random.RandomState(1).permutation(200)


def candidates(surv=None, covariates=None, data=None, **settings):
    with open_source(*resolve(surv, covariates, data, settings)) as source:
        return [candidate.name for candidate in source.plan.candidates]


def coefficients(*arguments, **settings):
    return ld.CoxPH().fit(*arguments, **settings).coef_


STATUS = DATA.assign(status=np.where(DATA["event"], 1, 2 * (DATA.index % 2))).drop(columns="event")
WORDS = STATUS.assign(status=STATUS["status"].map({0: "alive", 1: "dead", 2: "moved"}))
STRUCTURED = np.array(list(zip(DATA["event"], DATA["time"])), dtype=[("died", bool), ("days", float)])


@pytest.mark.parametrize(
    ("outcome", "data"),
    [
        (ld.Surv(DATA["time"], DATA["event"]), DATA),
        (ld.Surv(DATA["time"].to_numpy(), DATA["event"].tolist()), pl.from_pandas(DATA)),
        (ld.Surv(STATUS["time"] / 365.25, STATUS["status"] == 1), STATUS),
        (ld.Surv(np.minimum(DATA["time"].to_numpy(), 60), WORDS["status"].to_numpy() == "dead"), WORDS),
        (ld.Surv("time", 1 - DATA["event"].to_numpy()), DATA),
        (ld.Surv(STATUS["time"].clip(upper=50), (STATUS["status"] == 1) & (STATUS["time"] <= 50)), STATUS),
        (STRUCTURED, DATA),
        (DATA[["time", "event"]], DATA),
        (DATA[["time", "event"]].to_numpy(), DATA),
    ],
    ids=range(9),
)
def test_the_outcome_is_no_candidate(outcome, data):
    for covariates, frame in ((None, data), (data, None), (".", data)):
        assert candidates(outcome, covariates, frame, competing="none") == list(X)


def test_the_outcome_in_a_frame_or_an_array_of_covariates():
    assert candidates("Surv(time, event)", DATA) == candidates(None, DATA, DATA) == list(X)
    assert candidates(STRUCTURED, DATA.to_numpy()) == ["x2", "x3", "x4"]


@pytest.mark.parametrize("named", [["n0", "time"], "n0 + log(time)"])
def test_naming_the_outcome_is_refused(named):
    with pytest.raises(OptionError, match="'time': the id and the outcome"):
        candidates(STRUCTURED, named, DATA)


@pytest.mark.parametrize("role", ["weights", "offset", "id", "fold_column", "cluster"])
def test_no_other_part_is_a_candidate(role):
    data = DATA.assign(part=1 + SHUFFLED)
    for values in (data["part"].to_numpy(float), data["part"] / 2):
        assert candidates(data=data, **{role: values}) == list(X)


def test_a_column_that_only_bears_on_a_part_stays_a_candidate():
    simulated = np.random.RandomState(0).standard_exponential(200) / np.exp(DATA["n0"])  # a Series called n0
    assert candidates(ld.Surv(simulated, DATA["event"]), X, offset=DATA["n1"] / 2) == list(X)
    assert candidates(data=DATA, weights=1 + DATA["f0"], fold_column=DATA["n0"].round() % 2) == list(X)
    assert candidates(ld.Surv(DATA["time"], DATA["n0"] == DATA["n0"].max()), X) == list(X)  # one event
    assert candidates(None, ["n0", "n1"], DATA, offset=DATA["n1"]) == ["n0", "n1"]


def test_arrays_lose_neither_the_index_nor_the_order_of_levels():
    data = DATA.assign(patient_id=SHUFFLED, site=DATA.index % 7, w=1 + DATA.index % 3)
    data["grade"] = pd.Categorical.from_codes(DATA.index // 70, ["low", "mid", "high"])
    named = ld.cv_lsa(data=data, weights="w", exclude=["site"], fractions=[0.01])
    indexed = data.set_index(["patient_id", "site"])
    for given in (
        ld.cv_lsa(data=indexed, weights=data["w"].to_numpy(), fractions=[0.01]),
        ld.cv_lsa(indexed[["time", "event"]], indexed, weights=indexed["w"], fractions=[0.01]),
        ld.cv_lsa(data=indexed.set_index("w", append=True), weights="w", fractions=[0.01]),
    ):
        assert given.term_names_ == named.term_names_ == [*X, "grade[mid]", "grade[high]"]
        assert given.mean_loss_ == approx(named.mean_loss_)


@pytest.mark.parametrize("saved", ["frame", "parquet", "arrow"], indirect=True)
def test_an_index_is_a_candidate_only_by_name(saved):
    source = saved(DATA.assign(mrn=SHUFFLED, w=2).set_index(["mrn", "w", "f0"], append=True))
    assert candidates(data=source) == candidates(data=source, weights="w", id="mrn") == ["n0", "n1"]
    assert candidates("Surv(time, event) ~ . + f0", data=source) == list(X)


def test_a_series_in_another_order_is_paired_by_its_labels():
    labelled = DATA.set_axis(DATA.index + 1000)
    expected = approx(coefficients(data=DATA))
    assert coefficients(labelled[list(X)], labelled.iloc[SHUFFLED][["time", "event"]]) == expected
    assert coefficients(ld.Surv(labelled["time"], labelled["event"].iloc[SHUFFLED]), X.to_numpy()) == expected
    assert coefficients(ld.Surv(DATA["time"], DATA["event"]), data=DATA.iloc[SHUFFLED]) == expected
    assert coefficients(X, labelled[["time", "event"]]) == expected  # X has no labels of its own


@pytest.mark.parametrize(("ours", "theirs"), [(np.arange(200), SHUFFLED), (SHUFFLED + 1, SHUFFLED + 500)])
def test_rows_that_could_be_paired_in_two_ways_are_refused(ours, theirs):
    with pytest.raises(OptionError, match="index of 'time' differs"):
        coefficients(X.set_axis(ours), DATA[["time", "event"]].set_axis(theirs))


@pytest.mark.parametrize(
    "covariates",
    [X.to_numpy().tolist(), sparse.csr_array(X), X.to_records(index=False), X.astype(pd.SparseDtype(float, 0)),
     X.astype(object), X.convert_dtypes(dtype_backend="pyarrow"), dict(X.items()), pl.from_pandas(X).lazy()],
    ids=range(8),
)  # fmt: skip
def test_any_table_of_covariates(covariates):
    assert coefficients(STRUCTURED, covariates) == approx(coefficients(data=DATA))


def test_a_word_for_missing_among_numbers_does_not_make_a_factor(read):
    stray = pd.DataFrame({"x": [1, 2.5, ".", None], "cost": ["1,5", "2", "3", "4"], "y": [1.234, "NA", 2, 3]})
    expected = {"x": [1, 2.5, None, None], "cost": [1.5, 2, 3, 4], "y": [1.234, None, 2, 3]}
    readings = {"x": "auto", "cost": "number", "y": "auto"}
    assert read(stray, readings) == read(with_columns(stray, {"w": np.ones(4)}), readings) == expected


def test_inputs_of_two_lengths():
    with pytest.raises(LsaDuckError, match="has 200 rows, 'weights' has 3 rows"):
        coefficients(data=DATA, weights=[1, 2, 3])


def test_arguments_replace_a_study_files_outcome_and_candidates(tmp_path):
    (config := tmp_path / "study.toml").write_text('formula = "Surv(gone, event) ~ n1"\n')
    assert candidates(STRUCTURED, data=DATA, config=config) == ["n1"]
    assert candidates(STRUCTURED, X, config=config) == list(X)
    assert candidates(None, ["n0"], DATA.rename(columns={"time": "gone"}), config=config) == ["n0"]
    config.write_text('covariates = ["n1"]\nindex_date = "a"\nend_date = "b"\n')
    assert candidates(STRUCTURED, X, config=config) == list(X)
    assert candidates("Surv(time, event) ~ n0", data=DATA, config=config) == ["n0"]


@pytest.fixture(params=["frame", "csv", "parquet", "arrow", "duckdb", "sqlite"])
def saved(request, tmp_path):
    """A frame, as each source holds it."""

    def save(frame):
        path = tmp_path / f"cohort.{request.param}"
        if request.param in ("csv", "parquet"):
            getattr(frame, f"to_{request.param}")(path)
        elif request.param == "duckdb":
            with duckdb.connect(path) as connection:
                connection.from_df(frame).create("cohort")
        elif request.param == "sqlite":
            with closing(sqlite3.connect(path)) as connection:
                flags = dict.fromkeys(frame.select_dtypes(bool), "boolean")
                frame.to_sql("cohort", connection, index=False, dtype=flags)
        else:
            return frame if request.param == "frame" else pa.Table.from_pandas(frame)
        return path

    return save


def test_a_level_has_one_spelling(read, saved):
    frame = pd.DataFrame({"time": 1, "event": 0, "stage": [1, None, 3], "severe": [True, False, True]}, index=[7, 3, 5])
    source = saved(frame)
    assert read(source, {"stage": "code", "severe": "code"}) == {
        "stage": ["1", None, "3"],
        "severe": ["true", "false", "true"],
    }
    assert list(read(source)) == list(frame)


def test_truth_values_are_logical_and_digits_are_not(saved):
    frame = DATA.assign(truth=DATA["n0"] > 0, said=np.where(DATA["n1"] > 0, "Y", "N"))
    with open_source(*resolve(None, None, saved(frame), {})) as source:
        logical = [request.name for request, field in source.fields.by_request.items() if field.kind == "logical"]
    assert logical == ["truth", "said"]


@pytest.mark.parametrize(
    ("values", "levels", "expected"),
    [
        ([250.1, 401.0, 3.0], ["250.10", "401.00"], ["250.10", "401.00", "3"]),
        (np.float32([250.1, 401]), ["250.10", "401"], ["250.10", "401"]),
        ([250.1], ["250.10", "250.100"], ["250.1"]),
        ([Decimal("250.10"), Decimal("100.00")], ["250.1", "100"], ["250.1", "100"]),
        ([Decimal("250.10")], ["250.1", "250.10"], ["250.10"]),
        ([10, 2], ["10.0", "2.0", "2.5"], ["10.0", "2.0"]),
        (["1.0", "1.5"], ["1", "1.5"], ["1", "1.5"]),
        (["250.0", "250.0"], ["250", "250.0"], ["250.0", "250.0"]),
        (["250.00", "250.10"], ["250.0", "250.1"], ["250.00", "250.10"]),
        ([True, False], ["FALSE", "TRUE"], ["TRUE", "FALSE"]),
    ],
)
def test_codes_take_a_models_spelling_unless_that_is_a_guess(read, values, levels, expected):
    assert read({"x": values}, {"x": "code"}, levels={"x": levels})["x"] == expected


def test_decimals_keep_their_digits(read):
    long_id = Decimal("123456789012345678.00")
    columns = {"dx": [Decimal("250.10"), Decimal("401.00")], "stage": [Decimal("1.00"), None], "id": [long_id, None]}
    assert read(columns, {"dx": "code", "stage": "code", "id": "id"}) == {
        "dx": ["250.10", "401.00"],
        "stage": ["1", None],
        "id": ["123456789012345678", None],
    }
    padded = pa.array([Decimal("250.10"), Decimal(100), Decimal(0)], pa.decimal128(38, 18))
    assert read({"x": padded}, {"x": "code"}) == {"x": ["250.1", "100", "0"]}


@pytest.mark.parametrize("writer", ["pandas", "polars", "parts"])
def test_parquet_keeps_categories_and_their_order(tmp_path, writer):
    order = ["low", "mid", "high"]
    frame = DATA.assign(grade=pd.Categorical.from_codes(2 - DATA.index // 70, order))
    if writer == "polars":
        pl.from_pandas(frame.astype({"grade": str})).cast({"grade": pl.Enum(order)}).write_parquet(tmp_path / "a")
    elif writer == "parts":
        for i in range(2):
            pq.write_table(pa.Table.from_pandas(frame[100 * i : 100 * (i + 1)]), tmp_path / str(i))
    else:
        frame["site"] = pd.Categorical(10 * (DATA.index % 3))
        frame.to_parquet(tmp_path / "a")
    assert ld.CoxPH().fit(data=tmp_path).term_names_ == ld.CoxPH().fit(data=frame).term_names_


@pytest.mark.parametrize("saved", ["frame", "parquet"], indirect=True)
def test_a_duration_is_in_days_and_an_index_may_count(read, saved):
    frame = pd.DataFrame({"time": pd.to_timedelta([1.5, None], "D")}, pd.RangeIndex(7, 11, 2, name="patient_id"))
    assert read(saved(frame)) == {"time": [1.5, None], "patient_id": [7, 9]}


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, lambda frame: pa.table(pl.from_pandas(frame))])
def test_arrays_beside_columns_of_any_type(convert):
    others = {"word": WORDS["status"], "level": WORDS["status"].astype("category"), "list": [[1]] * 200}
    others |= {"end": pd.Timestamp("2020-01-01") + pd.to_timedelta(DATA["time"], "D"), "none": np.nan}
    data = convert(X.assign(**others))
    settings = {"weights": np.ones(200), "exclude": ["list", "none"], "competing": "none"}
    assert candidates(STRUCTURED, data=data, **settings) == list(X)
