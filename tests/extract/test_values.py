from datetime import date, datetime

import pytest

from lsa_duck.errors import CohortError, OptionError


@pytest.fixture(params=["delimited", "typed"])
def column(request, column_file):
    """The same text from a CSV file, and from a source that types it as text."""
    return column_file if request.param == "delimited" else lambda values: {"x": values}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["Y", "n", "Yes", "NO"], [1, 0, 1, 0]),
        (["TRUE", "false", "T", "F"], [1, 0, 1, 0]),
        (["F", "M"], ["F", "M"]),
        (["F", "F"], ["F", "F"]),
        (["N", "F", "T"], ["N", "F", "T"]),
        (["1", "0", "NA", "NULL", ".", "", " ", "NaN"], [1, 0, *[None] * 6]),
        (["a ", " b", "NA"], ["a", "b", None]),
        (["02134", "10001"], ["02134", "10001"]),
        (["I10", "E11", "250"], ["I10", "E11", "250"]),
    ],
)
def test_flags_codes_and_missing_values(read, column, values, expected):
    assert read(column(values), {"x": "auto"})["x"] == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1,5", "2", "-0,25"], [1.5, 2, -0.25]),
        (["1.234,5", "12"], [1234.5, 12]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1 234,5", "\u22123"], [1234.5, -3]),
        (["1.234", "1e3", "+.5", "007"], [1.234, 1000, 0.5, 7]),
        (["F", "F"], [0, 0]),
    ],
)
def test_numbers(read, column, values, expected):
    assert read(column(values), {"x": "number"})["x"] == expected


def test_a_mark_that_could_be_either_needs_decimal(read, column):
    with pytest.raises(CohortError, match="--decimal"):
        read(column(["1,234", "12"]), {"x": "number"})
    assert read(column(["1,234", "12"]), {"x": "number"}, decimal=",")["x"] == [1.234, 12]
    assert read(column(["1,234", "12"]), {"x": "number"}, decimal=".")["x"] == [1234, 12]


def test_other_columns_settle_the_decimal_mark(read, text_file, column_file):
    assert read(text_file("time;event;x\n0,5;1;1.234\n"))["x"] == [1234]
    assert read(text_file("time;event;x\n0.5;1;1.234\n"))["x"] == [1.234]
    with pytest.raises(CohortError, match="--decimal"):
        read(column_file([12] * 2000 + ["1.234"], sep=";"))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["71", "80", "90+"], "not a number in 1 of its 3 values.*--factors"),
        (["$1,200.50", "$3.00"], "not a number in 2 of its 2 values"),
        (["2020-01-31", "2020-02-01"], "holds dates"),
        (["31JAN2020", "01FEB2020"], "holds dates"),
    ],
)
def test_candidates_that_are_refused(read, column, values, message):
    with pytest.raises(CohortError, match=message):
        read(column(values), {"x": "auto"})


def test_typed_text_of_numbers_is_a_code_unless_it_has_many_values(read):
    assert read({"x": ["1", "2", "3"]})["x"] == ["1", "2", "3"]
    with pytest.raises(CohortError, match=r"51 different values.*--numbers.*--factors"):
        read({"x": [str(i) for i in range(51)]})


def test_all_problems_are_listed_at_once(read):
    with pytest.raises(CohortError) as caught:
        read({"day": [date(2020, 1, 1)] * 3, "age": ["1", "2", "x"], "list": [[1], [2], [3]]})
    assert [problem.split()[0] for problem in caught.value.problems] == ["'day'", "'age'", "'list'"]


@pytest.mark.parametrize(
    "written",
    [
        *("2020-01-31", "2020-01-31 23:10:00", "2020-01-31T23:10:00.5-05:00", "2020/01/31", "2020/1/31", "20200131"),
        *("31JAN2020", "31JAN2020:08:00:00", "31-Jan-2020", "31 January 2020", "Jan 31, 2020", "31.01.2020"),
        *("31/01/2020", "1/31/2020", "1/31/2020 8:00 PM"),
    ],
)
def test_dates_as_text(read, column, written):
    assert read(column([written, ""]), {"x": "date"})["x"] == [date(2020, 1, 31), None]


@pytest.mark.parametrize("value", [20200131, 20200131.0, date(2020, 1, 31), datetime(2020, 1, 31, 23)])
def test_typed_dates(read, value):
    assert read({"x": [value, None]}, {"x": "date"})["x"] == [date(2020, 1, 31), None]


def test_day_and_month_are_decided_over_all_date_columns(read):
    both = {"start": "date", "end": "date"}
    assert read({"start": ["01/02/2020"], "end": ["13/02/2020"]}, both)["start"] == [date(2020, 2, 1)]
    assert read({"start": ["01/02/2020"], "end": ["02/13/2020"]}, both)["start"] == [date(2020, 1, 2)]
    with pytest.raises(CohortError, match="not a date in 1 rows"):
        read({"start": ["13/02/2020"], "end": ["02/13/2020"]}, both)
    undecided = {"start": ["01/02/2020"], "end": ["03/04/2020"]}
    with pytest.raises(CohortError, match="--date-format"):
        read(undecided, both)
    assert read(undecided, both, date_format="%m/%d/%Y")["end"] == [date(2020, 3, 4)]


@pytest.mark.parametrize("written", ["2020-02-30", "31/01/20", "soon", "43861"])
def test_what_is_not_plainly_a_date_is_refused(read, written):
    with pytest.raises(CohortError, match="not a date in 1 rows"):
        read({"x": [written]}, {"x": "date"})


def test_date_format(read):
    assert read({"x": ["31/01/20"]}, {"x": "date"}, date_format="%d/%m/%y")["x"] == [date(2020, 1, 31)]
    with pytest.raises(CohortError, match="not a date"):
        read({"x": ["31/01/20"]}, {"x": "date"}, date_format="%d/%m/%Y")
    with pytest.raises(OptionError, match="--date-format"):
        read({"x": ["31/01/20"]}, {"x": "date"}, date_format="dd/mm/yy")
