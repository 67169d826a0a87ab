import os
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing
from datetime import date
from urllib.parse import urlsplit

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx
from support import cli, run, synthetic

import lsa_duck as ld
from lsa_duck.errors import CohortError, LsaDuckError, OptionError


@pytest.fixture
def warehouse(tmp_path):
    with duckdb.connect(tmp_path / "warehouse.db") as connection:
        connection.execute("""
            create table cohort as from (values (1, 0.5, 'b'::enum('b', 'a')), (2, 1.5, 'a')) t(patient_id, x, arm);
            create table features as select 2 as rowId, 1002 as covariateId, 3 as covariateValue;
            create schema mart; create view mart."my ""view" as select x from cohort;
        """)
    return tmp_path / "warehouse.db"


def test_a_table_a_view_and_a_query_leave_the_file_alone(read, warehouse):
    before = warehouse.read_bytes()
    assert read(warehouse, table="COHORT") == {"patient_id": [1, 2], "x": [0.5, 1.5], "arm": ["b", "a"]}
    assert read(warehouse, table='mart.my "view') == {"x": [0.5, 1.5]}
    assert read(warehouse, query="select 2 * x as y from cohort where x > 1; -- doubled") == {"y": [3]}
    assert read(warehouse, query='from mart."my ""view"') == {"x": [0.5, 1.5]}
    assert read(warehouse, query="from cohort", long_table="features", absent="zero")["1002"] == [0, 3]
    assert warehouse.read_bytes() == before
    assert os.listdir(warehouse.parent) == [warehouse.name]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "needs --table.*'cohort', 'features'"),
        ({"table": "cohrt"}, "Did you mean 'cohort'"),
        ({"query": "delete from cohort"}, "one select"),
        ({"query": "select 1; select 2"}, "one select"),
        ({"query": "select y from cohort"}, "--query cannot be run"),
        ({"query": "select x, x as X from cohort"}, "'x', 'X'"),
    ],
)
def test_wrong_tables_and_queries(read, warehouse, settings, message):
    with pytest.raises(LsaDuckError, match=message):
        read(warehouse, **settings)


@pytest.mark.parametrize("name", ["claims", "My claims", "memory", "main", "mart"])
def test_a_query_may_name_its_catalog(read, warehouse, name):
    path = warehouse.rename(warehouse.with_name(f"{name}.duckdb"))
    catalog = "" if name in ("memory", "main", "mart") else f'"{name}".main.'
    assert read(path, query='from mart."my ""view"') == {"x": [0.5, 1.5]}
    assert read(path, query=f"select x from {catalog}cohort") == read(path, table='mart.my "view') == {"x": [0.5, 1.5]}


def test_a_view_over_parquet_shows_nan(read, tmp_path):
    pq.write_table(pa.table({"x": [1.0, float("nan")]}), tmp_path / "a.parquet")
    with duckdb.connect(path := tmp_path / "a.duckdb") as connection:
        connection.execute(f"create view cohort as from '{tmp_path / 'a.parquet'}'")
    assert read(path) == read(path, query="from cohort") == {"x": [1, None]}


def test_the_machines_zone_moves_no_date(tmp_path):
    with duckdb.connect(tmp_path / "a.duckdb") as connection:
        connection.execute("create view v as select '2020-01-02 01:00Z'::timestamptz::date as day")
    pq.write_table(pa.table({"day": pa.array([1577926800 * 10**9], pa.timestamp("ns", "UTC"))}), tmp_path / "a.parquet")
    script = """
import sys
from lsa_duck.engine.connect import EngineSettings, connect
from lsa_duck.extract.fields import Request, SourceSettings, read_fields
from lsa_duck.extract.opening import Wanted, open_extract
for path in sys.argv[1:]:
    with connect(EngineSettings()) as engine:
        extract = open_extract(engine, path, SourceSettings(), Wanted([]))
        rows = read_fields(extract, [Request("day", "date")], SourceSettings()).rows
        print(*engine.each(lambda _: engine.arrow(rows)[0][0], range(2)))
"""
    said = subprocess.check_output(
        [sys.executable, "-c", script, *tmp_path.iterdir()], env=os.environ | {"TZ": "PST8PDT"}
    )
    assert said.split() == [b"2020-01-02"] * 4


@pytest.mark.parametrize("by", ["path", "url", "ibis"])
def test_sqlite_values_are_read_as_they_are_and_not_as_declared(read, tmp_path, by):
    with closing(sqlite3.connect(path := tmp_path / "my claims.db")) as connection:
        connection.executescript("""
            create table cohort (blank real, fraction integer, flag boolean, code text, stray real);
            insert into cohort values (1.234, 7, 'true', '007', 1), ('', 7.5, 'false', '8', 2),
                ('NA', null, null, '', '>5');
        """)
    source, settings = (f"sqlite:///{path}", {"table": "cohort"}) if by == "url" else (path, {})
    if by == "ibis":
        source = pytest.importorskip("ibis").sqlite.connect(path).table("cohort")
    expected = {
        "blank": [1.234, None, None],
        "fraction": [7, 7.5, None],
        "flag": [1, 0, None],
        "code": ["007", "8", None],
    }
    assert read(source, dict.fromkeys(expected, "auto"), **settings) == expected
    with pytest.raises(CohortError, match="'stray' is not a number in 1 of its 3"):
        read(source, **settings)


def test_a_mistyped_path_creates_nothing(read, tmp_path):
    with pytest.raises(CohortError, match="no file"):
        read(tmp_path / "typo.duckdb", table="cohort")
    assert not os.listdir(tmp_path)


def test_a_lock_is_explained(read, warehouse):
    script = f"import duckdb; held = duckdb.connect({str(warehouse)!r}); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        with pytest.raises(CohortError, match="is locked"):
            read(warehouse, table="cohort")
        writer.communicate(b"\n")


def test_an_ibis_table(read, warehouse):
    ibis = pytest.importorskip("ibis")
    table = ibis.duckdb.connect(warehouse, read_only=True).table("cohort")
    assert read(table.filter(table.x > 1)) == {"patient_id": [2], "x": [1.5], "arm": ["a"]}
    assert read(ibis.memtable({"x": [1, 2]})) == {"x": [1, 2]}


def test_sqlite_streams_in_batches_of_one_schema(read, tmp_path, monkeypatch):
    monkeypatch.setattr("lsa_duck.engine.sqlite_sources.BATCH_ROWS", 2)
    with closing(sqlite3.connect(path := tmp_path / "claims.sqlite")) as connection:
        connection.executescript("""
            create table cohort (patient_id integer, x real, day date, flag boolean);
            insert into cohort values (1, null, null, 1), (2, null, null, 0), (3, 0.5, '2020-01-31', null);
        """)
    readings = {"patient_id": "id", "x": "auto", "day": "date", "flag": "auto"}
    assert read(f"sqlite:///{path}", readings, table="cohort") == {
        "patient_id": [1, 2, 3],
        "x": [None, None, 0.5],
        "day": [None, None, date(2020, 1, 31)],
        "flag": [1, 0, None],
    }


@pytest.mark.parametrize(
    ("url", "settings"),
    [
        ("postgres://ann:hunter2@localhost/claims", {}),
        ("postgres//ann:hunter2@localhost/claims", {"table": "cohort"}),
        ("nosuchdatabase://ann:hunter2@localhost/claims", {"table": "cohort"}),
        ("host=localhost password=hunter2", {"table": "cohort"}),
    ],
)
def test_a_url_that_cannot_be_used_does_not_show_its_password(read, url, settings):
    with pytest.raises((CohortError, OptionError)) as caught:
        read(url, **settings)
    assert "hunter2" not in str(caught.value)


@pytest.fixture
def postgres():
    """The server's URL, a connection, and a schema of this test's own."""
    if not (url := os.environ.get("LSA_DUCK_TEST_POSTGRES")):
        pytest.skip("LSA_DUCK_TEST_POSTGRES does not give a PostgreSQL URL")
    psycopg = pytest.importorskip("psycopg")
    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"create schema {schema}; set search_path = {schema}")
        yield url, connection, schema
        connection.execute(f"drop schema {schema} cascade")


def test_postgres_types(read, postgres):
    url, connection, schema = postgres
    connection.execute(f"""
        create type arm as enum ('a', 'b');
        create table t (id uuid, cost numeric, big numeric(20), flag bool, day date, code char(5), arm arm, more jsonb);
        insert into t values ('{uuid.UUID(int=7)}', 0.123456789012, 12345678901234567891, true, '2020-01-31', '007',
            'b', '{{}}'), (null, null, null, null, null, null, null, null)
    """)
    readings = {"id": "id", "cost": "auto", "big": "id", "flag": "auto", "day": "date", "code": "auto", "arm": "auto"}
    first = [str(uuid.UUID(int=7)), 0.123456789012, "12345678901234567891", 1, date(2020, 1, 31), "007", "b"]
    assert list(read(url, readings, table=f"{schema}.t").values()) == [[value, None] for value in first]


def test_postgres_numerics_keep_every_digit(read, postgres):
    url, connection, schema = postgres
    connection.execute("""
        create table t (id numeric, wide numeric(20, 2), dx numeric(5, 2), lab numeric(5, 2));
        insert into t values (123456789012345678, 123456789012345678, 250.1, 7.1), (123456789012345679, 7, 401, 'NaN')
    """)
    assert read(url, {"id": "id", "wide": "id", "dx": "code", "lab": "auto"}, table=f"{schema}.t") == {
        "id": ["123456789012345678", "123456789012345679"],
        "wide": ["123456789012345678", "7"],
        "dx": ["250.10", "401.00"],
        "lab": [7.1, None],
    }


def test_a_postgres_enum_keeps_its_order(postgres):
    url, connection, schema = postgres
    connection.execute("""
        create type grade as enum ('low', 'mid', 'high');
        create table t as select i as time, 1 as event, (enum_range(null::grade))[1 + i % 3] as grade
        from generate_series(1, 30) as i
    """)
    assert ld.CoxPH().fit(data=url, table=f"{schema}.t").term_names_ == ["grade[mid]", "grade[high]"]


def test_postgres_gives_the_frames_model_and_keeps_its_password(postgres, tmp_path):
    url, connection, schema = postgres
    frame = synthetic()
    connection.execute(f"create table cohort ({', '.join(f'{name} float8' for name in frame)})")
    with connection.cursor().copy("copy cohort from stdin") as copy:
        for row in frame.to_numpy().tolist():
            copy.write_row(row)
    table = f"{schema}.cohort"
    assert run(url, table=table).results.coefficients == approx(run(frame).results.coefficients, abs=1e-8)

    parts = urlsplit(url)
    password = parts.password or "hunter2"  # A server that trusts its users ignores it.
    secret = parts._replace(netloc=f"{parts.username}:{password}@{parts.netloc.rpartition('@')[2]}")
    runs = [
        cli("fit", secret.geturl(), "--table", table, "--out", tmp_path, "--debug-sql", tmp_path),
        cli("fit", secret.geturl(), "--table", "absent", "--out", tmp_path),
        cli("fit", secret._replace(path="/absent").geturl(), "--table", table, "--out", tmp_path),
    ]
    assert [done.returncode for done in runs] == [0, 2, 2]
    written = [path.read_text(errors="replace") for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(password in text for text in [*written, *(done.stdout + done.stderr for done in runs)])
