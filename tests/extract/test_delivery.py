"""A cohort with a long table of many codes, as claims are delivered."""

import sqlite3
import zipfile
from contextlib import closing, contextmanager

import duckdb
import numpy as np
import pandas as pd
import pytest
from support import synthetic

from lsa_duck.cli.starter import write_starter
from lsa_duck.cohort.load import load_cohort
from lsa_duck.errors import CohortError, OptionError
from lsa_duck.extract.source import with_code_columns
from lsa_duck.extract.table import Delivery
from lsa_duck.run.pipeline import open_source
from lsa_duck.run.screen import screened_cohort
from lsa_duck.settings.study import make_study
from lsa_duck.settings.study_file import read_settings

PEOPLE = synthetic(400, flags=0, numbers=1)
IDS = PEOPLE.patient_id.to_numpy()


def claims(people=PEOPLE, rows=9000, seed=1):
    """Over 500 codes, C0 the commonest, and some pairs more than once."""
    random = np.random.RandomState(seed)
    codes = (900 * random.random_sample(rows) ** 3).astype(int)
    return pd.DataFrame({"who": random.choice(people.patient_id, rows), "code": [f"C{code}" for code in codes]})


LONG = claims()
PAIRS = set(zip(LONG.who.astype(str), LONG.code))


@contextmanager
def opened(long, people=PEOPLE, **settings):
    is_frame = isinstance(long, pd.DataFrame)
    study = make_study({"long_table": "(a frame)" if is_frame else long, **settings})
    with open_source(Delivery(people, long) if is_frame else people, study) as source:
        yield source, study


def entries(extract):
    """The value of each pair of id and code."""
    codes, arrow = extract.codes, extract.engine.arrow
    rows = arrow(codes.entries).to_pandas().merge(arrow(codes.people).to_pandas())
    assert not rows.duplicated(["person", "code"]).any()
    values = rows["value"] if codes.valued else [1] * len(rows)
    return dict(zip(zip(rows.patient, (codes.names[code] for code in rows.code)), values))


def refusal(long, people=PEOPLE, **settings):
    with pytest.raises((CohortError, OptionError)) as raised, opened(long, people, **settings) as (source, study):
        screened_cohort(source, study)
    return str(raised.value)


def test_codes_stay_rows_repeats_count_once_and_no_order_matters():
    def loaded(long, people=PEOPLE):
        with opened(long, people.drop(columns="n0")) as (source, study):
            cohort = load_cohort(source, study)
            rows = cohort.engine.arrow(cohort.rows).to_pandas()
            assert sorted(rows.person) == list(range(len(people))) and not cohort.variables
            return cohort, entries(source.extract)

    cohort, found = loaded(LONG)
    assert found == dict.fromkeys(PAIRS, 1)
    assert (cohort.flow.codes, cohort.flow.repeated_rows) == (LONG.code.nunique(), len(LONG) - len(PAIRS))
    assert loaded(LONG[::-1].drop_duplicates().assign(value=1.0), PEOPLE[::-1])[0].checksum == cohort.checksum
    assert loaded(LONG.replace({"who": {IDS[0]: IDS[1], IDS[1]: IDS[0]}}))[0].checksum != cohort.checksum
    assert loaded(LONG.replace("C7", "C7a"))[0].checksum != cohort.checksum


def test_codes_become_columns_on_both_sides_without_the_table(tmp_path):
    long = LONG.drop_duplicates().assign(value=lambda rows: np.where(rows.code == "C1", rows.index % 5, 1))
    long.to_parquet(path := tmp_path / "long.parquet")
    wanted = [f"C{code}" for code in range(130)]
    wide = long.pivot(index="who", columns="code", values="value").reindex(IDS).fillna(0)
    with opened(path, keep=["c3"], exclude=["C200"], absent="zero", test_where="n0 > 1") as (source, study):
        assert source.extract.codes.columns == {"C3"} and "C200" not in source.extract.codes.names
        path.unlink()
        wider = with_code_columns(source, wanted)
        assert with_code_columns(wider, wanted) is wider
        for side, held_out in ((wider, False), (wider.test, True)):
            cohort = load_cohort(side, study, with_folds=False)
            rows = cohort.engine.arrow(cohort.rows).to_pandas().set_index("patient").sort_index()
            found = rows[[cohort.variables[name].column for name in wanted]]
            np.testing.assert_array_equal(found, wide.loc[IDS[(PEOPLE.n0 > 1) == held_out], wanted])
            assert cohort.variables["C5"].implied and not cohort.variables["C3"].implied and "person" in rows


def test_the_block_of_codes_takes_those_that_no_block_names():
    blocks = [{"name": "first", "columns": ["n0", "C1"]}, {"name": "rest", "codes": True}]
    with opened(LONG, method="priority", blocks=blocks) as (source, _):
        assert source.plan.blocks == {"first": [("n0",), ("C1",)], "rest": []} and not source.problems
        assert with_code_columns(source, ["C2"]).plan.blocks["rest"] == [("C2",)]
    assert "too many for a product" in refusal(LONG, formula="Surv(time, event) ~ n0 * .")


@pytest.mark.parametrize(
    ("written", "names"),
    [
        (["250.10", "250.1", "250.0", "250", "0250", " E11.9 "], ["0250", "250", "250.0", "250.1", "250.10", "E11.9"]),
        (["7", "007", "70"], ["007", "7", "70"]),
        (["1002.0", "7.0"], ["1002", "7"]),
        (["1e+05", "100001"], ["100000", "100001"]),
    ],
)
def test_codes_in_a_text_file_are_text(text_file, written, names):
    with opened(text_file("member,dx\n" + "".join(f"{IDS[0]},{code}\n" for code in written))) as (source, _):
        assert sorted(source.extract.codes.names) == names


@pytest.mark.parametrize(
    "content",
    ["Details,,Values\nmember,dx,n\n{0},E11,1\n", "value,note,code,patient_id\n1,a,E11,{0}\n", ",a,b\n1,{0},E11\n"],
)
def test_the_columns_are_found_as_files_are_saved(text_file, content):
    with opened(text_file(content.format(IDS[0]))) as (source, _):
        assert entries(source.extract) == {(str(IDS[0]), "E11"): 1}


def test_a_file_without_a_header_or_without_rows_is_refused(text_file):
    people = PEOPLE.assign(patient_id=[f"M{place}x" for place in PEOPLE.index])
    told = refusal(text_file("M1x,E11\nM2x,I10\n"), people)
    assert "starts with a patient's row" in told and "M1x" not in told
    assert "has no rows" in refusal(text_file("patient_id,code\n"))


def test_a_code_whose_values_are_all_empty_is_a_flag_beside_measured_ones():
    rows = [(0, "dx", None), (0, "dx", None), (1, "dx", None), (0, "lab", 0), (1, "lab", 6.5), (2, "lab", None)]
    long = pd.DataFrame([(IDS[place], code, value) for place, code, value in rows], columns=["who", "code", "value"])
    for absent, zeros in (("zero", {}), ("missing", {(str(IDS[0]), "lab"): 0})):
        with opened(long, absent=absent) as (source, _):
            found, codes = entries(source.extract), source.extract.codes
        assert np.isnan(found.pop((str(IDS[2]), "lab")))
        assert found == {(str(IDS[0]), "dx"): 1, (str(IDS[1]), "dx"): 1, (str(IDS[1]), "lab"): 6.5} | zeros
        assert (codes.measured, codes.incomplete, codes.repeated) == ({"lab"}, {"lab"}, 1)


@pytest.mark.parametrize(
    "content", ["dx,text\nC1,One\nc2,Two\nZ,Z\n", "C1,One\nC2,Two\n", "covariateName,x,covariateId\nOne,,C1\nTwo,,C2\n"]
)
def test_labels(text_file, content):
    with opened(LONG, labels=text_file(content)) as (source, study):
        assert load_cohort(source, study).labels == {"C1": "One", "C2": "Two"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\nC1,One\nC1,Uno\n", "1 codes more than one"),
        ("a,b\nOne,C1\n", "names none"),
        ("a,b,c\nC1,,\n", "Keep two"),
    ],
)
def test_labels_in_doubt_are_refused(text_file, content, message):
    assert message in refusal(LONG, labels=text_file(content))


def export(folder, generation, **changes):
    """The tables and types of FeatureExtraction, in which R writes every number as a double."""
    values = [(IDS[0], 201826102, 1), (IDS[0], 1002, 65), (IDS[1], 3004410554706, 6.5), (IDS[1], 1901, 2)]
    tables = {
        "covariates": pd.DataFrame(values, columns=["rowId", "covariateId", "covariateValue"], dtype=float),
        "covariateRef": pd.DataFrame(
            {
                "covariateId": [201826102.0, 1002, 3004410554706, 1901],
                "covariateName": ["diabetes", "age in years", "HbA1c", "Charlson"],
                "analysisId": [102.0, 2, 706, 901],
                "conceptId": 0.0,
            }
        ),
        "analysisRef": pd.DataFrame(
            {"analysisId": [102.0, 2, 706, 901], "isBinary": list("YNNN"), "missingMeansZero": [None, "Y", "N", None]}
        ),
    }
    database = folder / f"file5f2a.{generation}"
    with closing((sqlite3 if generation == "sqlite" else duckdb).connect(database)) as connection:
        for name, table in tables.items():
            if (table := changes.get(name, lambda same: same)(table)) is None:
                continue
            if generation == "sqlite":
                table.to_sql(name, connection, index=False)
            else:
                connection.from_df(table).create(name)
    with zipfile.ZipFile(folder / "covariates", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("file77c1.rds", b"")
        archive.write(database, database.name)
    return folder / "covariates"


@pytest.mark.parametrize("generation", ["sqlite", "duckdb"])
def test_feature_extractions_export_gives_names_and_what_no_row_means(tmp_path, generation):
    with opened(export(tmp_path, generation)) as (source, _):
        extract = source.extract
        assert entries(extract)[str(IDS[1]), "3004410554706"] == 6.5
    assert extract.long_columns == {"1002": "zero", "1901": None, "201826102": "zero", "3004410554706": "missing"}
    assert extract.labels["201826102"] == "diabetes" and len(extract.labels) == 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"covariates": lambda table: table.assign(timeId=[1, 2, 2, 3])}, "temporal: 'timeId' has 3 windows"),
        ({"covariates": lambda table: table.drop(columns="rowId")}, "not aggregated"),
        ({"analysisRef": lambda _: None}, "no table 'analysisRef'"),
    ],
)
def test_other_exports_are_refused(tmp_path, changes, message):
    assert message in refusal(export(tmp_path, "sqlite", **changes))


def test_an_export_that_is_cut_short_is_refused(tmp_path):
    path = export(tmp_path, "sqlite")
    path.write_bytes(path.read_bytes()[:300])
    assert "cannot be unpacked" in refusal(path)


@pytest.mark.parametrize(
    ("values", "settings"),
    [
        ([2.5], {}),
        ([1, 2], {}),
        ([np.inf], {}),
        ([2.5], {"absent": "missing"}),
        ([1], {"keep": ["B20.y"]}),
        ([1], {"exclude": ["B20.y"]}),
        ([1], {"time": "nothing"}),
    ],
)
def test_no_message_names_a_code_that_few_patients_have(values, settings):
    assert "B20.x" not in refusal(pd.DataFrame({"who": IDS[0], "code": "B20.x", "value": values}), **settings)


@pytest.fixture(scope="module")
def leaky():
    """More patients than the screen's sample, and beside the honest codes one of each kind that spoils a run."""
    people = synthetic(6000, flags=0, numbers=1)
    dead, ids = people[people.event == 1], people.patient_id
    counts = 1.0 + np.arange(300) % 3
    parts = {
        "death": (dead.patient_id[::12], 1),
        "renewed": (ids[people.time > 60], 1),
        "days": (ids, people.time),
        "visits": (ids[:300], np.append(counts[1:], 999)),
        "fills": (ids[:300], counts),
        "ill": (ids[people.n0 > 1], 1),
    }
    frames = [pd.DataFrame({"who": who, "code": code, "value": value}) for code, (who, value) in parts.items()]
    return people, pd.concat([claims(people, 40_000).assign(value=1.0), *frames])


def test_codes_that_stay_rows_are_screened_as_columns_are(leaky):
    people, long = leaky
    told = refusal(long, people, absent="zero").splitlines()[1:]
    as_columns = refusal(long[~long.code.str.startswith("C")], people, absent="zero").splitlines()[1:]
    assert sorted(told) == sorted(as_columns)
    assert sorted(line.split("'")[1] for line in told) == ["days", "death", "renewed", "visits"]
    with opened(long, people, absent="zero", vouch=["DEATH", "visits"], exclude=["days", "renewed"]) as (source, study):
        assert "death" in screened_cohort(source, study).codes.as_rows


def test_init_counts_the_codes_and_names_those_that_need_a_choice(leaky, tmp_path):
    for frame, name in zip(leaky, ("cohort", "long")):
        frame.to_parquet(tmp_path / f"{name}.parquet")
    write_starter(
        str(tmp_path / "cohort.parquet"), out := tmp_path / "a.toml", {"long_table": str(tmp_path / "long.parquet")}
    )
    text = out.read_text()
    assert sorted(read_settings(out)["exclude"]) == ["days", "death", "renewed"]
    assert "906 codes" in text and '"visits" is so extreme' in text and "# absent =" in text and "C1" not in text


@pytest.mark.spark
def test_a_long_table_on_spark_gives_the_same_entries_and_screen(leaky, spark):
    people, long = leaky
    spark.createDataFrame(long).createOrReplaceTempView("claims")
    on_spark, settings = spark.createDataFrame(people), {"absent": "zero", "keep": ["C1", "fills"]}
    with opened(long, people, **settings) as (source, _):
        expected = entries(source.extract)
    with opened("claims", on_spark, engine="spark", **settings) as (source, study):
        assert entries(source.extract) == expected
        with pytest.raises(CohortError) as raised:
            screened_cohort(source, study)
    assert str(raised.value) == refusal(long, people, **settings)
