"""The Python interface on a cohort and its long table of codes."""

import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose
from support import cli, synthetic
from warehouses import on_duckdb

import lsa_duck as ld
from lsa_duck.errors import OptionError

pytestmark = pytest.mark.filterwarnings("ignore:.* long table")


def delivery(patients=900):
    """A cohort, its long table, and the same as columns. Twelve codes are common, and 600 are rare."""
    random, wide = np.random.RandomState(4), synthetic(patients, flags=12, numbers=1)
    wide = wide.rename(columns={f"f{j}": f"E{j}.9" for j in range(12)} | {"n0": "age"})
    cohort = wide[["patient_id", "time", "event", "age"]]
    long = wide.melt("patient_id", list(wide)[4:], "code").query("value > 0")[["patient_id", "code"]]
    rare = pd.DataFrame({"patient_id": random.choice(wide.patient_id, 600), "code": [f"R{j}" for j in range(600)]})
    return cohort, pd.concat([long, rare, long[:20]], ignore_index=True), wide


COHORT, LONG, WIDE = delivery()
CODED = {"long_table": LONG, "min_prevalence": 0.01, "labels": {"E1.9": "Diabetes"}}


def by_name(model):
    return pd.Series(model.coef_, model.term_names_).sort_index()


def assert_scores_agree(model, data=COHORT):
    """By the long table, by columns, and by the exported query."""
    risks = model.predict(data, type="incidence", times=[50], long_table=LONG)[:, 0]
    assert_allclose(model.predict(WIDE, type="incidence", times=[50])[:, 0], risks, atol=1e-12)
    rows = on_duckdb(model.export_sql(horizons=[50], long_table="codes"), {"cohort": data, "codes": LONG})
    assert_allclose(rows.set_index("patient_id").incidence_50[data.patient_id], risks, atol=1e-9)


def test_an_unpenalised_fit_makes_columns_of_the_common_codes():
    model, wide = ld.CoxPH().fit(data=COHORT, **CODED), ld.CoxPH().fit(data=WIDE)
    assert_allclose(by_name(model), by_name(wide), atol=1e-9)
    assert model.summary().to_frame().set_index("term").label["E1.9"] == "Diabetes"
    assert_allclose(model.proportional_hazards().chisq.iloc[-1], wide.proportional_hazards().chisq.iloc[-1])


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
def test_one_penalizer_over_rows_is_that_over_columns(l1_ratio):
    model, wide = ld.CoxNet(0.03, l1_ratio, **CODED).fit(data=COHORT), ld.CoxNet(0.03, l1_ratio).fit(data=WIDE)
    assert sum(column.is_code for column in model.stored_model.preprocessing.columns) == 12
    assert_allclose(by_name(model), by_name(wide), atol=1e-5)
    assert_allclose(model.aic_, wide.aic_ if l1_ratio == 1 else np.nan, atol=1e-3)
    outcome = COHORT[["time", "event"]]
    assert_allclose(model.score(COHORT, outcome), wide.score(WIDE, outcome), atol=1e-4)
    assert pickle.loads(pickle.dumps(model)).long_table is None


@pytest.mark.parametrize("kind", ["polars", "pyarrow", "path"])
def test_the_long_table_may_be_any_frame_or_a_path(kind, tmp_path):
    LONG.to_parquet(path := tmp_path / "codes.parquet")
    long = {"path": Path, "polars": pl.read_parquet, "pyarrow": pq.read_table}[kind](path)
    model = ld.CoxPH().fit(data=COHORT, long_table=long, exclude=["age"], min_prevalence=0.01)
    assert_allclose(model.predict(COHORT, long_table=long), model.predict(WIDE), atol=1e-12)


def test_a_lasso_of_codes_is_reported_validated_and_scored(tmp_path):
    cohort = COHORT.assign(year=COHORT.index % 4)
    fit = ld.cv_coxnet(data=cohort, k=3, metric="deviance", test_where="year = 0", exclude=["year"], **CODED)
    assert "Diabetes" in repr(fit) and fit.labels_ == {"E1.9": "Diabetes"}
    assert_scores_agree(fit)
    again = pickle.loads(pickle.dumps(fit))
    with pytest.raises(OptionError, match=r"data=\(data, long_table, labels\)"):
        again.report(tmp_path, data=cohort)
    assert again.report(tmp_path, data=(cohort, LONG, CODED["labels"]), horizons=[50]).passed
    held_out = pd.read_csv(tmp_path / "performance.csv").query("sample == 'test'").set_index("measure").estimate
    external = fit.validate(WIDE[cohort.year == 0], horizons=[50]).to_frame().set_index("measure").estimate
    assert_allclose(held_out[["harrell_c", "auc", "brier"]], external[["harrell_c", "auc", "brier"]], atol=1e-6)
    assert pd.read_csv(tmp_path / "coefficients.csv").set_index("term").label["E1.9"] == "Diabetes"


def test_codes_are_a_block_of_the_priority_lasso():
    settings = {"nfolds": 3, "lambdas": [0.1, 0.02]}
    model = ld.PriorityLasso({"first": ["age"], "codes": {"codes": True}}, **settings).fit(data=COHORT, **CODED)
    wide = ld.PriorityLasso([["age"], list(WIDE)[4:]], **settings).fit(data=WIDE)
    assert_allclose(by_name(model), by_name(wide), atol=1e-5)
    assert_scores_agree(model)
    for asked in ({"type": "distr"}, {"use_blocks": [2]}):
        scores = model.predict(COHORT, times=[50], long_table=LONG, **asked)
        assert_allclose(scores, wide.predict(WIDE, times=[50], **asked), atol=1e-4)


def test_the_unnamed_method_is_chosen_by_what_remains(monkeypatch, tmp_path):
    fit = ld.cv_select(data=COHORT, folds=3, **CODED)
    assert fit.method_ == "lsa" and "Adaptive LSA was used: 13 candidates" in repr(fit)
    assert_allclose(by_name(fit), by_name(ld.cv_lsa(data=WIDE, folds=3)), atol=1e-8)
    monkeypatch.setattr("lsa_duck.run.method.MAX_COEFFICIENTS", 5)
    fit = ld.cv_select(data=COHORT, folds=3, **CODED)
    assert (fit.method_, fit.metric_) == ("coxnet", "deviance")
    with pytest.raises(OptionError, match="cannot repeat method 'coxnet' of a long table's codes"):
        fit.report(tmp_path, export_r=True)


def test_the_commands_score_from_a_long_table(tmp_path):
    model = ld.CoxNet(0.03, 1.0).fit(data=COHORT, **CODED)
    model.save(tmp_path)
    COHORT.to_csv(tmp_path / "new.csv", index=False)
    LONG.to_csv(tmp_path / "codes.csv", index=False)
    assert cli("predict", "model.json", "new.csv", "--long-table", "codes.csv", cwd=tmp_path).returncode == 0
    assert_allclose(pd.read_csv(tmp_path / "scores.csv").lp, model.predict(WIDE), atol=1e-12)
    query = cli("export-sql", "model.json", "--long-table", "dx", "--long-columns", "who,what", cwd=tmp_path).stdout
    rows = on_duckdb(query, {"cohort": COHORT, "dx": LONG.set_axis(["who", "what"], axis=1)})
    assert_allclose(rows.sort_values("patient_id").lp, model.predict(WIDE), atol=1e-12)


def test_codes_that_as_many_patients_have_are_no_copies():
    halves = pd.DataFrame({"patient_id": COHORT.patient_id[:400], "code": ["A", "B"] * 200})
    model = ld.CoxPH().fit(data=COHORT, long_table=pd.concat([LONG, halves]), min_prevalence=0.01)
    assert {"A", "B"} < set(model.selected_features())


def test_thousands_of_terms_print_as_the_largest():
    model = ld.CoxNet(0.05, 1.0).fit(data=COHORT, long_table=LONG, min_prevalence=0)
    lines = repr(model).splitlines()
    assert len(model.to_frame()) > 400 and len(lines) < 50
    assert lines[3].split()[0] == by_name(model).abs().idxmax()


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_sets_aside_the_same_codes(tmp_path):
    """Two codes are common enough in only some of the samples."""
    edge = COHORT.query("event == 1").patient_id[:7].tolist() + COHORT.query("event == 0").patient_id[:11].tolist()
    long = pd.concat([LONG, pd.DataFrame({"patient_id": edge, "code": ["A", "B"] * 9})])
    fit = ld.cv_lsa(data=COHORT, long_table=long, min_prevalence=0.01, folds=3)
    assert len({tuple(own.preprocessing.names) for own in fit.results_.stages[0].fits}) > 1
    assert fit.report(tmp_path, export_r=True).passed
    done = subprocess.run(["Rscript", tmp_path / "repeat_in_r.R"], capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "agrees" in done.stdout, done.stdout + done.stderr
