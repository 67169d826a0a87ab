"""No honest run fails, in the process or in audit.sql."""

import json

import numpy as np
import pytest
from cohorts import cohorts
from support import audit_of, failures, public, run, synthetic

DATA = synthetic().assign(n1=lambda d: d["n1"].mask(d.index % 9 == 0), fold=lambda d: d.index % 3 + 1)
SETTINGS = {"missing": "mean", "fold_column": "fold", "fractions": [1, 0.3, 0.1, 0.03, 0.01, 0.001]}
CODED = DATA.assign(
    code=lambda d: ((d["n0"] * 3).round().astype(str) + "x").mask(d.index % 7 == 0),
    site=lambda d: d.index.map(lambda i: "abc\n'"[i % 5] + "'s"),
    smokes=lambda d: d["f0"] == 1,
    stage=lambda d: np.array(["I", "II", "III"])[d.index // 3 % 3],
)
UNTIDY = CODED.drop(columns=["code", "smokes"]).assign(
    same=1.5,
    twice=lambda d: d["n0"],
    male=lambda d: 1 - d["f1"],
    never=lambda d: 1 * ((d.index < 40) & (d["event"] == 0)),
    empty=np.nan,
    late=lambda d: 1 * (d["stage"] == "I"),
)
BLOCKS = [{"name": "a", "columns": ["n0", "n1"]}, {"name": "b", "columns": ["f0", "f1", "f2"]}]
PRIORITY = SETTINGS | {"method": "priority", "blocks": BLOCKS, "penalizers": [0.1, 0.01]}
HEART = {"formula": "Surv(start, stop, event) ~ age + transplant + offset(year / 9)", "id": "id", "folds": 3}
NET = {"method": "coxnet", "n_penalizers": 5}
HONEST = {
    "ill-conditioned": (cohorts()["awkward"], {"formula": "Surv(time, event) ~ year + I(year^2) + lab + cents"}),
    "start/stop": (public("heart"), HEART | {"audit": "full"}),
    "start/stop by concordance": (public("heart"), HEART | NET | {"ties": "breslow"}),
    "no id": (DATA.drop(columns=["patient_id", "fold"]), {"missing": "drop", "folds": 2, "stratified": False}),
    "preprocessed": (
        CODED,
        SETTINGS
        | {"encode": ["code"], "winsorize": 0.02, "missing_indicators": True, "exclude": ["n0"], "min_events": 3},
    ),
    "set aside": (UNTIDY, SETTINGS),
    "interactions": (CODED, SETTINGS | {"formula": "Surv(time, event) ~ n0:smokes + stage:site + log(n1 + 9)"}),
    "small weights, a skewed column and clusters": (
        DATA.assign(fold=DATA.index // 7, w=1e-6 * (1 + DATA.index % 4), n0=np.exp(1.5 * DATA["n0"])),
        {"cluster": "fold", "weights": "w", "missing": "median", "vouch": ["n0"], "folds": 3},
    ),
    "tiny": (synthetic(30, flags=0), {"folds": 2}),
    "elastic net": (
        DATA,
        SETTINGS | NET | {"l1_ratio": 0.5, "columns": {"f1": {"penalty_factor": 0}}, "audit": "full"},
    ),
    "brier": (DATA, SETTINGS | NET | {"metric": "brier", "times": [10, 25, 40], "standardize": False, "select": "1se"}),
    "priority": (
        DATA,
        PRIORITY | {"block1_penalization": False, "cvoffset": True, "cvoffset_folds": 2, "audit": "full"},
    ),
    "priority by LSA": (
        DATA,
        PRIORITY
        | {
            "blocks": [BLOCKS[0] | {"solver": "lsa"}, BLOCKS[1] | {"max_coef": 2}],
            "penalizers": [1, 0.03, 0.01],
            "cvoffset": True,
            "cvoffset_folds": 2,
        },
    ),
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_run_passes_here_and_in_bare_duckdb(report, verdicts, tmp_path, name, undrawn):
    data, settings = HONEST[name]
    audit = report(data, tmp_path, **settings)
    unasked = set() if settings.get("audit") else {"refit", "refit_control"}
    assert {check.key for check in audit.checks if check.status not in ("PASS", "SHOWN")} == unasked
    data.to_parquet(tmp_path / "extract.parquet")
    assert set(verdicts(tmp_path, f"from '{tmp_path}/extract.parquet'")["verdict"]) == {"PASS"}


@pytest.mark.parametrize("name", ["lung", "veteran", "flchain", "single", "claims", "awkward", "strong"])
def test_every_reference_cohort_passes_with_a_control_that_bites(name):
    data = cohorts()[name].drop(columns="fold")
    audit = audit_of(data, run(data))
    assert {check.key for check in audit.checks if check.status != "PASS"} == {"refit", "refit_control"}


def test_the_forms_that_a_large_or_wide_cohort_takes(report, verdicts, tmp_path, monkeypatch, undrawn):
    limits = {"performance.SMALL_COHORT": 0, "held_out.PREDICTIONS": 1, "effort.VALUES": 0, "rendering.MOST_LINES": 0}
    limits |= {"preprocessing.COLUMNS_AT_ONCE": 4, "set_aside.COLUMNS_AT_ONCE": 4, "likelihood.MODELS_A_PASS": 4}
    limits |= {"likelihood.ETAS_A_PASS": 2 * len(UNTIDY)}
    for name, limit in limits.items():
        monkeypatch.setattr(f"lsa_duck.audit.{name}", limit)
    audit = report(UNTIDY, tmp_path, **SETTINGS | NET | {"n_penalizers": 8, "winsorize": 0.02})
    assert audit.passed and all("verify" in check.note for check in audit.checks if check.key in ("loss", "optimality"))
    UNTIDY.to_parquet(tmp_path / "extract.parquet")
    assert set(verdicts(tmp_path, f"from '{tmp_path}/extract.parquet'")["verdict"]) == {"PASS"}


def test_a_supplied_fit_is_held_to_its_own_limits(tmp_path):
    data = synthetic(flags=12)
    full = run(data, folds=2).results.stages[0].full
    (path := tmp_path / "fit.json").write_text(
        json.dumps({"b": full.b.round(3).tolist(), "V": (1.004 * full.V).tolist()})
    )
    fitted = run(data, folds=2, full_fit=path)
    assert not failures(audit_of(data, fitted))
    fitted.results.stages[0].full.V *= 1.01
    assert "supplied_covariance" in failures(audit_of(data, fitted))
    fitted.results.stages[0].full.b[0] += 0.1
    assert "supplied_score" in failures(audit_of(data, fitted))


@pytest.mark.spark
def test_every_kind_of_statement_runs_on_spark(spark, report, verified, tmp_path):
    heart = public("heart").assign(
        site=lambda d: d["id"].map(lambda i: "abc"[i % 3]), unit=lambda d: d["id"] // 2, same=1
    )
    heart = heart.assign(code=heart["id"].map(lambda i: "uvwx"[i % 4])).drop(columns=["year", "surgery"])
    settings = {"entry": "start", "time": "stop", "id": "id", "cluster": "unit", "folds": 3, "winsorize": 0.02}
    settings |= {
        "encode": ["code"],
        "encoder_penalty": 0.02,
        "method": "coxnet",
        "penalizers": [0.03],
        "horizons": [99],
    }
    assert report(heart, tmp_path, **settings).passed
    assert not failures(verified(tmp_path, heart, "spark"))
