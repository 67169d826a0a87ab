"""Strata, forced columns, splines, whole terms, censoring, competing events and a hold-out: honest runs pass."""

import numpy as np
import pytest
from support import audit_of, failures, run, synthetic

from lsa_duck.audit.run import Auditor
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.run.pipeline import open_source, run_study
from lsa_duck.settings.study import make_study

RANDOM = np.random.default_rng(5)
DATA = synthetic(500, flags=2).assign(
    n1=lambda d: d["n1"].mask(d.index % 9 == 0),
    site=RANDOM.choice(["north", "south", "it's"], 500),
    grade=RANDOM.choice(list("abcd"), 500),
    dose=RANDOM.choice([0, 0, 0, 1, 2, 3, 5, 9.0], 500),
    status=lambda d: d.pop("event") * RANDOM.choice([1, 1, 2], 500),
    w=RANDOM.uniform(0.5, 2, 500),
    o=RANDOM.normal(0, 0.2, 500),
    start=lambda d: np.floor(d["time"] * RANDOM.uniform(0, 0.5, 500)),
    family=np.arange(500) // 3,
    year=RANDOM.integers(2015, 2021, 500),
)
DATA.loc[7, "site"] = "alone"  # a stratum that its fold's training patients lack
COMMON = {"folds": 3, "missing": "median", "horizons": [10, 30], "event_value": 1, "competing": "none"}
TERMS = "rcs(n0, 4) + rcs(n1, c(-1, 0, 1)) + rcs(dose, 5) + grade + f0 + pmin(year, 2018) + strata(site)"
FORMULA = {"formula": f"Surv(time, status) ~ {TERMS}", "keep": ["f0"], "whole_factors": True}
LATE = {"formula": f"Surv(start, time, status) ~ {TERMS}", "weights": "w", "offset": "o"}
NET = {"method": "coxnet", "n_penalizers": 4}
PLAIN = {"event": "status", "covariates": ["n0", "n1", "f0", "grade"], "strata": ["site"]}
BLOCKS = [{"name": "a", "columns": ["n0", "f0"], "solver": "lsa"}, {"name": "b", "columns": ["n1", "grade"]}]
STUDIES = {
    "everything": FORMULA | LATE | {"competing": [2], "censor_at": 60, "winsorize": 0.07, "test_where": "year >= 2020"},
    "elastic net": FORMULA
    | NET
    | {"formula": FORMULA["formula"] + " + cluster(family)"}
    | {"l1_ratio": 0.6, "standardize": False, "ties": "breslow"},
    "concordance": PLAIN | NET | {"metric": "concordance", "entry": "start", "encode": ["grade"]},
    "brier": PLAIN | NET | {"metric": "brier", "times": [10, 30], "competing": [2]},
    "blocks": PLAIN
    | {"method": "priority", "blocks": BLOCKS, "n_penalizers": 3, "keep": ["n0"], "whole_factors": True},
}


@pytest.mark.parametrize("name", STUDIES)
def test_an_honest_run_passes_here_and_in_bare_duckdb(report, verdicts, tmp_path, name, undrawn):
    DATA.drop(columns=["patient_id"] * (name == "brier")).to_parquet(path := tmp_path / "extract.parquet")
    audit = report(path, tmp_path / "run", **COMMON | STUDIES[name])
    assert not failures(audit), [(c.key, c.by_fit) for c in audit.checks if c.status == "FAIL"]
    assert set(verdicts(tmp_path / "run", f"from '{path}'")["verdict"]) == {"PASS"}


def test_the_nearly_collinear_spline_of_a_skewed_number_passes(failed_by):
    data = synthetic(1500).assign(cost=lambda d: np.exp(1.5 * d["n0"]))
    assert not failed_by(data, formula="Surv(time, event) ~ f0 + rcs(cost, 6)", vouch=["cost"], folds=2)


def test_the_refit_test_covers_both_causes_with_strata_and_splines():
    settings = {"formula": "Surv(time, status) ~ rcs(n0, 3) + f0 + strata(site)", "competing": [2], "audit": "full"}
    audit = audit_of(DATA, run(DATA, **COMMON | settings | {"folds": 2, "fractions": [1, 0.1, 0.01]}))
    (refit,) = (check for check in audit.checks if check.key == "refit")
    assert audit.passed and list(refit.by_fit)[:2] == ["fold 1", "competing events, fold 1"]


@pytest.mark.spark
def test_a_run_on_duckdb_passes_the_audit_on_spark():
    formula = "Surv(time, status) ~ rcs(n0, 3) + f0 + strata(site)"
    study = make_study(COMMON | NET | {"formula": formula, "competing": [2], "test_where": "year >= 2020", "folds": 2})
    with open_source(DATA, study) as source:
        found = run_study(source, study)
        performance = measure_performance(found.cohort, found.results)
    with open_source(DATA, study.replace(engine="spark")) as source:
        assert not failures(Auditor(source, found.results, found.model, performance).audit("", None))


def test_a_block_may_space_and_quote_a_term_in_its_own_way(failed_by):
    blocks = [{"name": "a", "columns": ["rcs(n0,3)"]}, {"name": "b", "columns": ["`f0`", "f1 : f0"]}]
    settings = {"formula": "Surv(time, event) ~ rcs(n0, 3) + f0 + f0:f1", "blocks": blocks, "n_penalizers": 3}
    assert not failed_by(synthetic(400), method="priority", folds=2, **settings)
