import subprocess
import sys
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import synthetic

from lsa_duck.errors import CohortError, OptionError


@pytest.fixture
def part(tmp_path):
    def write(name, **columns):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), tmp_path / name)
        return tmp_path / name

    return write


@pytest.mark.parametrize("second", [pa.array([0.5]), pa.array([0.5], pa.float32())])
def test_parts_whose_types_differ_are_not_rounded(read, part, tmp_path, second):
    part("a.parquet", x=pa.array([2**24 + 1], pa.int32()), y=[None], only=[3])
    part("b.parquet", y=["b"], X=second)
    expected = {"x": [2**24 + 1, 0.5], "y": [None, "b"], "only": [3, None]}
    assert read(tmp_path) == read(tmp_path / "*.parquet") == expected


def test_parts_that_mix_text_and_numbers_are_refused(read, part, tmp_path):
    part("a.parquet", x=[7])
    part("b.parquet", x=["007"])
    with pytest.raises(CohortError, match="'x': the Parquet parts disagree"):
        read(tmp_path)


def test_a_spark_folder_with_markers_and_partitions(read, part, tmp_path):
    root = tmp_path / "run=3"
    for i, (site, year) in enumerate([("007", "2020"), ("1%2F2", "2021"), ("__HIVE_DEFAULT_PARTITION__", "2021")]):
        part(f"run=3/site={site}/year={year}/part-0000", x=[i])
    part("run=3/_temporary/0/part-0001.parquet", x=[9])
    (root / "_SUCCESS").touch()
    (root / ".part-0000.crc").write_text("crc")
    found = read(root, {"x": "auto", "site": "code", "year": "auto"})
    assert found == {"x": [0, 1, 2], "site": ["007", "1/2", None], "year": [2020, 2021, 2021]}
    assert list(read(root / "site=007" / "year=2020" / "part-0000")) == ["x"]


def test_rows_keep_their_order_when_text_is_cleaned(read, part, tmp_path):
    for i in range(40):
        part(f"{i:02}.parquet", x=[f"code {i}"] * 50)
    assert read(tmp_path)["x"] == [f"code {i}" for i in range(40) for _ in range(50)]


@pytest.mark.parametrize("name", ["", "*.parquet"])
def test_delta_is_refused(read, part, tmp_path, name):
    part("part-0.parquet", x=[1])
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(CohortError, match="Delta"):
        read(tmp_path / name)


def test_names_that_differ_only_in_case(read, part):
    with pytest.raises(CohortError, match="'Age', 'age'"):
        read(part("a.parquet", Age=[1], age=[2]))


def test_nan_beside_numbers_is_missing(read, part):
    assert read(part("a.parquet", x=[1.5, float("nan"), 2.5])) == {"x": [1.5, None, 2.5]}


def test_nested_columns_and_odd_names_do_not_disturb_the_rest(read, part):
    path = part("it's[1].parquet", s=[{"x": 1, "y": [2]}], x=[3], **{'a "b"': [float("nan")]})
    assert read(path, {"x": "auto", 'a "b"': "auto"}) == {"x": [3], 'a "b"': [None]}


def test_paths_and_options_that_are_wrong(read, part, tmp_path):
    path = part("claims.parquet", x=[1])
    with pytest.raises(CohortError, match=r"Did you mean 'claims\.parquet'"):
        read(tmp_path / "claim.parquet")
    with pytest.raises(OptionError, match="--table"):
        read(path, table="claims")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(CohortError, match="complete"):
        read(path)


def test_text_is_read_alike_on_each_engine(read, part, engine_name):
    columns = {
        "flag": (["Y", " no", "NA"], "auto", [1, 0, None]),
        "code": (["007", "it's", "\\N"], "auto", ["007", "it's", None]),
        "number": (["1.234,5", "-2", ""], "number", [1234.5, -2, None]),
        "id": ([7.0, 8.5, float("nan")], "id", ["7", "8.5", None]),
        "day": (["31JAN2020", "31/01/2020 08:00", "2020-01-31"], "date", [date(2020, 1, 31)] * 3),
        "packed": ([20200131] * 3, "date", [date(2020, 1, 31)] * 3),
        "short": (["1/31/20"] * 3, "date", [date(2020, 1, 31)] * 3),
    }
    path = part("a.parquet", **{name: values for name, (values, _, _) in columns.items()})
    for names, settings in [(list(columns)[:-1], {}), (["short"], {"date_format": "%m/%d/%y"})]:
        found = read(path, {name: columns[name][1] for name in names}, engine=engine_name, **settings)
        assert found == {name: columns[name][2] for name in names}


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_files_are_opened_without_slow_imports(tmp_path, form):
    getattr(synthetic(), f"to_{form}")(tmp_path / f"a.{form}")
    script = f"""
import sys
from datetime import date
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import make_study
with open_source({str(tmp_path / f"a.{form}")!r}, make_study({{}})) as source:
    print(source.extract.engine.queries, sorted({{"pandas", "pyarrow", "ibis"}} & set(sys.modules)))
"""
    queries = {"parquet": 1, "csv": 3}[form]  # the footers; or a sample, the one reading and its check
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"{queries} []\n"
