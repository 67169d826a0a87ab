"""Strata, forced columns, splines, whole terms, censoring, competing events and a hold-out: honest runs pass."""

import numpy as np
import pytest
from support import failures, synthetic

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
    "everything": FORMULA
    | LATE
    | {"competing": [2], "censor_at": 60, "winsorize": 0.07, "audit": "full", "test_where": "year >= 2020"},
    "elastic net": FORMULA
    | NET
    | {"formula": FORMULA["formula"] + " + cluster(family)"}
    | {"l1_ratio": 0.6, "standardize": False, "ties": "breslow"},
    "concordance": PLAIN | NET | {"metric": "concordance", "entry": "start", "encode": ["grade"]},
    "brier": PLAIN | NET | {"metric": "brier", "times": [10, 30], "competing": [2], "id": None},
    "blocks": PLAIN
    | {"method": "priority", "blocks": BLOCKS, "n_penalizers": 3, "keep": ["n0"], "whole_factors": True},
}


@pytest.mark.parametrize("name", STUDIES)
def test_an_honest_run_passes_here_and_in_bare_duckdb(report, verdicts, tmp_path, name):
    DATA.to_parquet(path := tmp_path / "extract.parquet")
    audit = report(path, tmp_path / "run", **COMMON | STUDIES[name])
    assert not failures(audit), [(c.key, c.by_fit) for c in audit.checks if c.status == "FAIL"]
    assert set(verdicts(tmp_path / "run", f"from '{path}'")["verdict"]) == {"PASS"}
