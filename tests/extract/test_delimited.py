import gzip

import pytest
from pytest import approx
from support import run, synthetic

from lsa_duck.errors import CohortError, OptionError

CLEAN = "time,event,cost,sex\n5,1,1.5,F\n7,0,20.25,M\n"
VALUES = [[5, 7], [1, 0], [1.5, 20.25], ["F", "M"]]
LATE = 25_000  # beyond any sample, DuckDB's included


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("time,event", "TIME,Event"),
        CLEAN.replace("\n", ",,\n"),
        "Claims extract\n\n" + CLEAN,
        "\ufeffClaims extract\r\n\r\n" + CLEAN.replace("\n", "\r\n"),
        "Claims extract,,,\n,,,\n" + CLEAN,
        '"A title on\ntwo lines",,,\n' + CLEAN,
        '5" of notes\n' + CLEAN,
        "\n\n" + CLEAN,
        CLEAN.replace("F\n", "F\n  \t\n") + " ",
        CLEAN.replace("F\n", "F\n , ,, \n"),
        CLEAN.replace("F\n", "F\r\n"),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.replace("\n", "\r\n") + "\x1a",
        CLEAN.replace("F\n", "F\n\ufefftime,event,cost,sex\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("F\n", "F\n\n,,,\n") + "\n\n",
        '"","time","event","cost","sex"\n"1",5,1,1.5,"F"\n"2",7,0,20.25,"M"',
    ],
)
def test_layouts_give_the_clean_values(read, text_file, content):
    assert list(read(text_file(content)).values()) == VALUES


def test_gzip_and_a_name_that_looks_like_a_pattern(read, tmp_path):
    (tmp_path / "a1.csv.gz").write_bytes(b"other")
    (tmp_path / "a[1].csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert list(read(tmp_path / "a[1].csv.gz").values()) == VALUES


@pytest.mark.parametrize("damage", [lambda b: b.replace(b"20.25", b"90.25"), lambda b: b[:-8], lambda b: b[:-30]])
def test_a_gzip_file_that_was_changed_or_cut(read, tmp_path, damage):
    stored = gzip.compress((CLEAN + "5,1,1.5,F\n" * LATE).encode(), compresslevel=0)
    (tmp_path / "a.csv.gz").write_bytes(damage(stored))
    with pytest.raises(CohortError, match="damaged or cut short"):
        read(tmp_path / "a.csv.gz")


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "utf-16", "utf-16-be"])
def test_another_encoding_must_be_named(read, text_file, encoding):
    path = text_file("time,event,town\n1,0,Zürich\n", encoding=encoding)
    with pytest.raises(CohortError, match="--encoding"):
        read(path)
    assert read(path, encoding=encoding)["town"] == ["Zürich"]


def test_a_late_byte_that_is_not_utf8(read, text_file):
    path = text_file("time,event,town\n" + "1,0,Bern\n" * LATE + "1,0,Zürich\n", encoding="cp1252")
    with pytest.raises(CohortError, match=r"Line 25,002 .* --encoding"):
        read(path)
    with pytest.raises(OptionError, match="not an encoding"):
        read(path, encoding="ansi-9")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("time,event,x\n1,0,a\n2,0,b\n3,0,SECRET,c\n4,0,d,e\n", "Line 4 .* more fields"),
        ("Title\ntime,event,x\n1,0,a\n2,SECRET\n", "Line 4 .* fewer fields"),
        ("time,event,x\n1,0,SECRET\n(1 rows affected)\n", "Line 3 .* footer"),
        ("time,event,x\n" + "1,0,a\n" * LATE + "SECRET\n", "Line 25,002 "),
        ('time,event,x\n1,0,"SECRET\n2,0,b\n', "quote"),
        ("1,0,SECRET\n2,0,b\n", "header that names 'time', 'event'"),
        ("1,event,SECRET\n2,censored,b\n", "is a header"),
        ("time,event,Age,age\n1,0,2,3\n", "'Age', 'age'"),
        ("", "is empty"),
    ],
    ids=range(9),
)
def test_bad_layouts_are_refused_without_the_row(read, text_file, content, message):
    with pytest.raises(CohortError, match=message) as caught:
        read(text_file(content))
    assert "SECRET" not in str(caught.value)


def test_a_header_without_the_outcome_is_still_found(read, text_file):
    assert read(text_file("Title,,\ndays,died,x\n1,0,2\n")) == {"days": [1], "died": [0], "x": [2]}


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        ("1", "0.4", [1, 0.4]),
        ("1", "2", [1, 2]),
        ("1", "-1", [1, -1]),
        ("7", "0.4", [7, 0.4]),
        ("7", "007", ["7", "007"]),
        ("7", " 007", ["7", "007"]),
        ("1", "01", ["1", "01"]),
        ("7", "NA", [7, None]),
        ("1", ".", [1, None]),
        ("7", "NaN", [7, None]),
        ("7", "0,5", [7, 0.5]),
        ("7.5", "1,234.5", [7.5, 1234.5]),
        ("Y", "U", ["Y", "U"]),
        ("Y", " no", [1, 0]),
        ("F", "M", ["F", "M"]),
        ("F", "T", [0, 1]),
        ("", "a", [None, "a"]),
        ("", "3", [None, 3]),
    ],
)
def test_a_late_value_is_never_forced_into_an_early_guess(read, column_file, early, late, expected):
    assert read(column_file([early] * LATE + [late]), {"x": "auto"})["x"][-2:] == expected


@pytest.mark.parametrize("stray", ["90+", "1_0", "<5"])
def test_a_late_stray_is_refused_with_its_count(read, column_file, stray):
    with pytest.raises(CohortError, match=r"'x' is not a number in 1 of its 25,001 values.*--factors") as caught:
        read(column_file([40] * LATE + [stray]))
    assert stray not in str(caught.value)


def test_codes_and_ids_are_kept_as_written(read, column_file):
    codes = ["250.00", "250.0", "007", "12E3", "12000"]
    assert read(column_file(codes), {"x": "code"})["x"] == codes
    assert read(column_file([12000] * LATE + ["12E3", "007"]), {"x": "id"})["x"][-3:] == ["12000", "12E3", "007"]


def test_ids_that_were_written_from_doubles(read, column_file):
    assert read(column_file(["7.0", "1e+05", "1.2e+07", "7.5"]), {"x": "id"})["x"] == ["7", "100000", "12000000", "7.5"]


@pytest.mark.parametrize("identified", [True, False])
def test_csv_and_parquet_give_the_same_model(tmp_path, identified):
    frame = synthetic().iloc[:, 0 if identified else 1 :]
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    text, typed = (run(tmp_path / name).results for name in ("a.csv", "a.parquet"))
    assert text.stages[0].mean_loss == approx(typed.stages[0].mean_loss, abs=1e-9)
    assert text.coefficients == approx(typed.coefficients, abs=1e-8)
