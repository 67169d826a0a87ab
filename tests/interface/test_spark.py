"""Whole jobs on Spark. The kernel's own tests also run there, through the `engine_name` fixture."""

import json
import shutil
import socket
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from support import cli, run, synthetic

import lsa_duck as ld
from lsa_duck.engine.spark import Spark
from lsa_duck.predict.scores import write_scores
from lsa_duck.settings.concerns import EngineSettings, SourceSettings

pytestmark = pytest.mark.spark

DATA = synthetic(400, flags=2, tied=False).assign(
    n1=lambda d: d["n1"].mask(d.index % 9 == 0), site=lambda d: np.array(list("abc"))[d.index % 3]
)
SETTINGS = {"folds": 2, "missing": "median", "winsorize": 0.02}


def test_an_ibis_table_is_fitted_audited_and_scored_where_it_is(spark, tmp_path):
    ibis = pytest.importorskip("ibis")
    spark.createDataFrame(DATA).createOrReplaceTempView("claims")
    table = ibis.pyspark.connect(spark).table("claims")
    there, here = (ld.cv_lsa(data=data, fractions=[1, 0.1, 0.01, 1e-5], **SETTINGS) for data in (table, DATA))
    assert "spark" in there.results_.provenance.versions
    assert [fit.held_out for fit in there.results_.stages[0].folds] == [
        fit.held_out for fit in here.results_.stages[0].folds
    ]
    assert_allclose(there.mean_loss_, here.mean_loss_, rtol=0, atol=1e-10)
    assert (
        there.report(tmp_path / "there", horizons=[30]).passed and here.report(tmp_path / "here", horizons=[30]).passed
    )
    measured = [json.loads((tmp_path / name / "audit.json").read_text())["performance"] for name in ("there", "here")]
    for metric in ("concordance", "slope", "brier"):
        assert_allclose(measured[0][metric], measured[1][metric], rtol=0, atol=1e-8)

    write_scores(
        there.stored_model,
        None,
        tmp_path / "scores.parquet",
        [30],
        as_curves=False,
        source=SourceSettings(table="claims"),
        engine=EngineSettings(engine="spark"),
    )
    scores = pd.read_parquet(tmp_path / "scores.parquet").sort_values("patient_id")
    assert_allclose(scores["survival_30"], here.predict(DATA, times=[30])[:, 0], rtol=0, atol=1e-8)
    assert [view.name for view in spark.catalog.listTables()] == ["claims"]
    assert spark.sparkContext._jsc.getPersistentRDDs().isEmpty()


def test_parquet_parts_are_read_as_duckdb_reads_them(spark, tmp_path):
    """With brackets in the path, coded folders, nanoseconds, categories and an index, in a session of another zone."""
    start = pd.Timestamp("1969-12-01", tz="UTC") + pd.to_timedelta(DATA.index % 24, "h")
    dated = DATA[["event", "n0"]].assign(start=start.as_unit("ns"), grade=pd.Categorical(DATA["site"], list("cba")))
    dated["stop"] = (start.floor("D") + pd.to_timedelta(np.ceil(DATA["time"]) + 0.25, "D").array).as_unit("us")
    for site, rows in {"007": slice(0, 50), "010": slice(50, 300), "020": slice(300, 400)}.items():
        (folder := tmp_path / "claims[1]" / f"site={site}").mkdir(parents=True)
        dated[rows].sample(frac=1, random_state=0).to_parquet(folder / "part.parquet")
    path, dates = tmp_path / "claims[1]", {"index_date": "start", "end_date": "stop"}
    spark.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
    there, here = (ld.CoxPH().fit(data=path, engine=engine, **dates) for engine in ("spark", "duckdb"))
    handed_over = ld.CoxPH().fit(data=dated, engine="spark", **dates)
    assert spark.conf.get("spark.sql.session.timeZone") == "America/Los_Angeles"
    spark.conf.unset("spark.sql.session.timeZone")
    assert there.term_names_ == here.term_names_ == ["n0", "grade[b]", "grade[a]", "site[010]", "site[020]"]
    assert_allclose(there.coef_, here.coef_, rtol=0, atol=1e-8)
    assert_allclose(handed_over.coef_, ld.CoxPH().fit(data=dated, **dates).coef_, rtol=0, atol=1e-8)
    assert_allclose(here.predict(path, engine="spark"), here.predict(path), rtol=0, atol=1e-10)


def test_codes_are_spelled_as_on_duckdb(spark):
    codes = {"dx": [Decimal("250.10"), Decimal("401.00")], "stage": [Decimal("1.0"), Decimal("2.0")]}
    data = DATA[["time", "event"]].assign(
        dx=np.array(codes["dx"])[DATA["f0"]], stage=np.array(codes["stage"])[DATA["f1"]], high=DATA["n0"] > 0
    )
    formula = "Surv(time, event) ~ factor(dx) + factor(stage) + factor(high)"
    there, here = (ld.CoxPH().fit(formula, data=rows) for rows in (spark.createDataFrame(pa.table(data)), data))
    assert there.term_names_ == here.term_names_
    retyped = spark.createDataFrame(data.astype({"dx": float, "stage": str, "high": str}))
    assert_allclose(here.predict(retyped), here.predict(data), rtol=0, atol=1e-10)


def test_the_command_line_reaches_a_hive_table(spark, tmp_path):
    DATA.to_parquet(tmp_path / "cohort.parquet")
    script = """
from pyspark.sql import SparkSession
session = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").enableHiveSupport()
session = session.config("spark.driver.host", "127.0.0.1").getOrCreate()
session.read.parquet("cohort.parquet").write.saveAsTable("cohort")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    options = ("--covariates", "n0", "--folds", 2, "--fractions", "0.01", "--out", "out")
    done = cli("fit", "--engine", "spark", "--table", "cohort", *options, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    here = ld.cv_lsa(data=DATA, covariates=["n0"], folds=2, fractions=[0.01])
    assert_allclose(ld.load_model(tmp_path / "out").coef_, here.coef_, rtol=0, atol=1e-7)


BLOCKS = [{"name": "a", "columns": ["n0", "n1"]}, {"name": "b", "columns": ["f0", "site"]}]


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "coxnet", "penalizers": [0.03], "encode": ["site"], "encoder_penalty": 0.02, "folds": 3},
        {"method": "priority", "blocks": BLOCKS, "penalizers": [0.03]},
    ],
    ids=["coxnet", "priority"],
)
def test_the_other_methods_agree_with_duckdb_even_without_an_id(spark, tmp_path, settings):
    DATA.drop(columns="patient_id").to_parquet(path := tmp_path / "cohort.parquet")
    there, here = (run(path, engine=engine, **SETTINGS | settings).results for engine in ("spark", "duckdb"))
    assert there.stages[-1].folds[0].held_out == here.stages[-1].folds[0].held_out
    assert_allclose(there.coefficients, here.coefficients, rtol=0, atol=1e-7)
    assert_allclose(there.stages[-1].losses, here.stages[-1].losses, rtol=0, atol=1e-7)


@pytest.fixture
def port():
    """For a Spark Connect server."""
    pytest.importorskip("grpc")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")
def test_a_lost_executor_changes_no_number(port, tmp_path):
    """Without an id, so that the rows are numbered again too."""
    pytest.importorskip("pyspark")
    import lose_executors

    DATA[["time", "event", "n0", "f0"]].to_parquet(path := tmp_path / "cohort.parquet")
    command = [sys.executable, lose_executors.__file__, path, str(port)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("Spark lost an executor") >= 2
    there, here = json.loads(done.stdout.splitlines()[-1]), ld.cv_lsa(data=path, **lose_executors.STUDY)
    assert_allclose(there["fits"], [[*here.coef_, *here.mean_loss_]] * 2, rtol=0, atol=1e-10)
    assert there["views_left"] == 0


@pytest.fixture
def connect_address(spark, port):
    """A Spark Connect server in the tests' own Spark, on loopback."""
    settings = spark._jsc.sc().conf()
    settings.set("spark.connect.grpc.binding.address", "127.0.0.1").set("spark.connect.grpc.binding.port", str(port))
    service = spark._jvm.org.apache.spark.sql.connect.service.SparkConnectService
    service.start(spark._jsc.sc())
    yield f"sc://127.0.0.1:{port}"
    service.stop(spark._jvm.scala.Option.empty(), spark._jvm.scala.Option.empty())


def test_the_command_line_over_spark_connect(connect_address, tmp_path):
    DATA.to_parquet(path := tmp_path / "cohort.parquet")
    there = ("--engine", "spark", "--spark-master", connect_address)
    options = ("--folds", 2, "--missing", "median", "--fractions", "1,0.01,1e-5")
    fitted = cli("fit", path, *there, *options, "--out", tmp_path / "there")
    assert fitted.returncode == 0, fitted.stderr
    assert cli("verify", tmp_path / "there", path, "--engine", "duckdb").returncode == 0
    scored = cli("predict", tmp_path / "there/model.json", path, *there, "--out", tmp_path / "scores.parquet")
    assert scored.returncode == 0, scored.stderr
    scores = pd.read_parquet(tmp_path / "scores.parquet").sort_values("patient_id")
    assert_allclose(scores["lp"], ld.load_model(tmp_path / "there").predict(DATA), rtol=0, atol=1e-10)


def test_no_window_gathers_the_patients_in_one_partition(spark, monkeypatch, tmp_path):
    """Without an id, a fit, a report and scores each have to put the patients in order."""
    sizes, statement = [], Spark.statement

    def single_partition_inputs(plan):
        if plan.nodeName() == "Window" and plan.partitionSpec().isEmpty():
            frame = spark._jvm.org.apache.spark.sql.classic.Dataset.ofRows(spark._jsparkSession, plan.child())
            sizes.append(frame.count())
        for i in range(plan.children().size()):
            single_partition_inputs(plan.children().apply(i))

    def watched(self, relation):
        if " over " in (sql := statement(self, relation)):
            single_partition_inputs(spark.sql(sql)._jdf.queryExecution().optimizedPlan())
        return sql

    monkeypatch.setattr(Spark, "statement", watched)
    # Nearly every censored patient has an exit time of their own. Events, which windows may gather, share 30 times.
    data = synthetic(3000, flags=1, numbers=1, tied=False).drop(columns="patient_id")
    data["time"] = data["time"].mask(data["event"] == 1, 5 * np.ceil(data["time"] / 5))
    frame = spark.createDataFrame(data)
    fit = ld.cv_lsa(data=frame, folds=2, stratified=False, fractions=[1, 0.01, 1e-6])
    assert fit.report(tmp_path, horizons=[30]).passed
    write_scores(fit.stored_model, frame, tmp_path / "scores.parquet", [], as_curves=False)
    assert 0 < max(sizes) <= 256  # the buckets of the digest, the times or eta
    scores = pd.read_parquet(tmp_path / "scores.parquet").sort_values("row")
    assert scores["row"].tolist() == list(range(1, 3001))
    assert_allclose(scores["lp"], ld.load_model(tmp_path).predict(data), rtol=0, atol=1e-10)


def test_a_validation_and_its_page_are_duckdbs(spark, tmp_path):
    status = DATA["event"].mask((DATA["event"] == 0) & (DATA.index % 2 == 0), 2)
    new = DATA.assign(event=status, n1=DATA["n0"].round(1))
    training = new.assign(n1=np.where(new["n1"] <= 0, "<=0", ">0"))
    model = ld.CoxPH(event_value=1, competing=2, strata=["site"]).fit(data=training)
    new.to_parquet(tmp_path / "new.parquet")
    asked = {"horizons": [30], "subgroups": ["f0"], "bands": ["n1"]}
    for engine in ("duckdb", "spark"):
        model.validate(tmp_path / "new.parquet", engine=engine, out=tmp_path / engine, **asked)
    for name in ("performance.csv", "characteristics.csv", "follow_up.csv"):
        here, there = (pd.read_csv(tmp_path / engine / name) for engine in ("duckdb", "spark"))
        pd.testing.assert_frame_equal(there, here, rtol=1e-6)
    assert pd.read_csv(tmp_path / "spark" / "performance.csv")["estimate"].notna().sum() > 20


def test_a_report_of_codes_is_duckdbs(spark, monkeypatch, tmp_path):
    """Six codes are common enough, and 600 are not. The scores take the route to executors on other machines."""
    patients, random = DATA["patient_id"].to_numpy(), np.random.default_rng(3)
    has = np.column_stack([DATA["f0"], DATA["f1"], random.random((400, 4)) < 0.3, random.random((400, 600)) < 0.01])
    rows, codes = np.nonzero(has)
    long = pd.DataFrame({"patient_id": patients[rows], "code": [f"E{code}.9" for code in codes]})
    long.to_parquet(long_table := tmp_path / "codes.parquet")
    DATA[["patient_id", "time", "event", "n0"]].to_parquet(path := tmp_path / "cohort.parquet")
    study = {"long_table": str(long_table), "keep": ["n0"], "min_prevalence": 0.1, "metric": "deviance", "folds": 2}
    there, here = (ld.cv_coxnet(data=path, penalizers=[0.04], engine=e, **study) for e in ("spark", "duckdb"))
    assert there.selected_features() == here.selected_features() and "E0.9" in here.selected_features()
    assert_allclose(there.coef_, here.coef_, rtol=0, atol=1e-7)
    for name, fit in {"there": there, "here": here}.items():
        assert fit.report(tmp_path / name, horizons=[30]).passed
    measured = [pd.read_csv(tmp_path / name / "performance.csv") for name in ("there", "here")]
    pd.testing.assert_frame_equal(*measured, rtol=1e-6)
    monkeypatch.setattr(Spark, "is_local", False)
    scores = [here.predict(path, long_table=str(long_table), engine=engine) for engine in ("spark", "duckdb")]
    assert_allclose(*scores, rtol=0, atol=1e-10)
