from datetime import date, datetime
from decimal import Decimal
from unittest.mock import Mock

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from support import run, synthetic

from lsa_duck.errors import CohortError, OptionError
from lsa_duck.extract import sas

COLUMNS = {"n": [3, None, 1], "x": [0.5, float("nan"), 2.0], "flag": [True, False, None], "code": ["007", None, "a"]}
EXPECTED = {"n": [3, None, 1], "x": [0.5, None, 2], "flag": [1, 0, None], "code": ["007", None, "a"]}
KINDS = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "stream": lambda columns: pa.table(columns).to_reader(2),
    "relation": lambda columns: duckdb.connect().from_arrow(pa.table(columns)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_frame_gives_the_same_values(read, kind):
    assert read(KINDS[kind](COLUMNS)) == EXPECTED


@pytest.mark.parametrize("kind", ["pandas", "polars", "relation"])
def test_row_order_is_kept(read, kind):
    values = np.random.RandomState(0).permutation(300_000)
    assert read(KINDS[kind]({"x": values}))["x"] == values.tolist()


@pytest.mark.parametrize("kind", ["dict", "pandas", "polars", "arrow"])
def test_names_that_differ_only_in_case(read, kind):
    with pytest.raises(CohortError, match="'Age', 'age'"):
        read(KINDS[kind]({"Age": [1], "age": [2]}))


def test_object_columns_are_typed_from_all_their_values(read):
    assert read(pd.DataFrame({"x": [1] * 5000 + [0.4]}, dtype=object))["x"][-1] == 0.4
    assert read({"x": [Decimal("1.25")]})["x"] == [1.25]
    with pytest.raises(CohortError, match="not a number in 1 of its 4 values"):
        read(pd.DataFrame({"x": [70, 80, None, 85, "90+"]}))


def test_the_id_may_be_the_index(read):
    frame = pd.DataFrame({"patient_id": [7.0, 8.0], 0: [1, 2]}).set_index("patient_id")
    assert read(frame, {"patient_id": "id", "0": "auto"}) == {"patient_id": ["7", "8"], "0": [1, 2]}


@pytest.mark.parametrize("kind", ["pandas", "polars", "duckdb"])
def test_a_categorical_column_states_its_reference_level(kind):
    order = ["low", "mid", "high"]
    frame = synthetic().assign(grade=pd.Categorical(order[::-1] * 200, order, ordered=True))
    if kind == "polars":
        frame = pl.from_pandas(frame.astype({"grade": str})).cast({"grade": pl.Enum(order)})
    elif kind == "duckdb":
        frame = duckdb.connect().from_df(frame)
    assert list(run(frame).results.stages[0].full.preprocessing.rules["grade"].levels) == order


def test_a_polars_categorical_states_no_order():
    frame = pl.from_pandas(synthetic().assign(grade=["c", "a", "b"] * 200)).cast({"grade": pl.Categorical})
    assert list(run(frame).results.stages[0].full.preprocessing.rules["grade"].levels) == ["a", "b", "c"]


def test_categories_of_numbers_and_of_intervals_are_codes(read):
    frame = pd.DataFrame({"stage": pd.Categorical([2.0, None, 3.0]), "band": pd.cut([1, 7, 3], [0, 5, 10])})
    assert read(frame) == {"stage": ["2", None, "3"], "band": ["(0, 5]", "(5, 10]", "(0, 5]"]}


def test_what_is_not_a_table(read):
    with pytest.raises(OptionError, match="ndarray is not a table"):
        read(np.zeros((2, 2, 2)))
    with pytest.raises(CohortError, match="differ in length"):
        read({"x": [1], "y": [1, 2]})


@pytest.mark.parametrize("version", [5, 8])
@pytest.mark.parametrize("rows", [1, 2, 3, 1000])
def test_sas_in_chunks(read, tmp_path, monkeypatch, version, rows):
    monkeypatch.setattr(sas, "CHUNK_VALUES", 4 * rows)
    frame = pd.DataFrame(
        {
            "id": [7.0, 8.0, 9.0, 10.0],
            "day": [None, None, date(2020, 1, 31), date(1959, 12, 31)],
            "stamp": [datetime(2020, 1, 31, 23)] * 4,
            "code": ["", "", "007", "a"],
        }
    )
    pyreadstat.write_xport(frame, tmp_path / "a.xpt", file_format_version=version)
    assert read(tmp_path / "a.xpt", {"id": "id", "day": "date", "stamp": "date", "code": "auto"}) == {
        "id": ["7", "8", "9", "10"],
        "day": list(frame["day"]),
        "stamp": [date(2020, 1, 31)] * 4,
        "code": [None, None, "007", "a"],
    }


def test_a_transport_file_that_is_cut_short(read, tmp_path):
    pyreadstat.write_xport(synthetic().astype(float), path := tmp_path / "a.xpt")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(CohortError, match="cut short"):
        read(path)


@pytest.mark.parametrize("form", [{}, {"row_compress": True}, {"compress": True}, {"is_64bit": False}])
def test_a_sas_data_set_in_a_bounded_number_of_chunks(read, tmp_path, monkeypatch, form):
    rows = np.arange(3001.0)
    frame = pd.DataFrame(
        {"x": np.where(rows % 7, rows / 8, np.nan), "day": rows, "town": ["Zürich", ""] * 1500 + ["B"]}
    )
    pyreadstat.write_sas7bdat(frame, path := tmp_path / "a.sas7bdat", variable_format={"day": "DATE9."}, **form)
    monkeypatch.setattr(sas, "CHUNK_VALUES", 30)
    monkeypatch.setattr(pyreadstat, "read_sas7bdat", reader := Mock(wraps=pyreadstat.read_sas7bdat))
    assert read(path, {"x": "auto", "day": "date", "town": "auto"}) == {
        "x": [row / 8 if row % 7 else None for row in rows],
        "day": list(pd.date_range("1960-01-01", periods=len(rows)).date),
        "town": ["Zürich", None] * 1500 + ["B"],
    }
    assert reader.call_count == 1 + sas.MOST_CHUNKS
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(CohortError, match="whole"):
        read(path)


def test_a_damaged_sas_file(read, text_file):
    with pytest.raises(CohortError, match="SAS sas7bdat"):
        read(text_file("not SAS" * 200, "a.sas7bdat"))


def test_a_transport_file_cut_at_a_line_within_a_row(read, tmp_path):
    pyreadstat.write_xport(synthetic().astype(float), path := tmp_path / "a.xpt")
    path.write_bytes(path.read_bytes()[: -3 * sas.LINE])
    with pytest.raises(CohortError, match="cut short"):
        read(path)


@pytest.mark.parametrize("version", [5, 8])
def test_a_transport_file_with_two_data_sets(read, tmp_path, version):
    for name, columns in {"ADTTE": {"x": [1.0, 2.0]}, "ADSL": {"y": [3.0], "z": ["a"]}}.items():
        pyreadstat.write_xport(pd.DataFrame(columns), tmp_path / name, table_name=name, file_format_version=version)
    both = (tmp_path / "ADTTE").read_bytes() + (tmp_path / "ADSL").read_bytes()[3 * sas.LINE :]
    (path := tmp_path / "a.xpt").write_bytes(both)
    with pytest.raises(OptionError, match=r"needs --table.*'ADTTE', 'ADSL'"):
        read(path)
    assert [read(path, table=name) for name in ("adtte", "ADSL")] == [{"x": [1, 2]}, {"y": [3], "z": ["a"]}]


@pytest.mark.parametrize("encoding", ["latin-1", "latin_1", "cp1252", "iso-8859-15"])
def test_a_transport_files_encoding(read, tmp_path, encoding):
    pyreadstat.write_xport(pd.DataFrame({"town": ["Z?rich"]}), path := tmp_path / "a.xpt")
    path.write_bytes(path.read_bytes().replace(b"Z?rich", "Zürich".encode(encoding)))
    assert read(path, encoding=encoding) == {"town": ["Zürich"]}
    with pytest.raises(CohortError, match="--encoding"):
        read(path)


def test_sas_formats_tell_dates_from_numbers(read, tmp_path):
    days = ["DATE9.", "YYMMDDN8.", "EURDFDD10.", "DEUDFWKX.", "E8601DA.", "MONNAME.", "YEAR4.", "NLDATEMN."]
    seconds = ["DATETIME20.3", "DTMONYY7.", "EURDFDT.", "E8601DT19.", "NLDATMDT.", "B8601DX."]
    numbers = ["BEST12.", "DATEGRP.", "DAYSFMT.", "TIME8."]
    formats = {f"x{j}": shown for j, shown in enumerate(days + seconds + numbers)}
    values = [366.0] * len(days) + [366.5 * 86_400] * len(seconds) + [366.0] * len(numbers)
    pyreadstat.write_xport(pd.DataFrame([values], columns=[*formats]), tmp_path / "a.xpt", variable_format=formats)
    readings = {name: "number" if shown in numbers else "date" for name, shown in formats.items()}
    expected = [[date(1961, 1, 1)]] * len(days + seconds) + [[366]] * len(numbers)
    assert list(read(tmp_path / "a.xpt", readings).values()) == expected
