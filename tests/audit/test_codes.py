"""Studies whose codes stay rows: honest ones pass, and each planted leak or edit fails."""

import copy
import re

import duckdb
import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from support import audit_of, failures, run

from lsa_duck.audit.rendering import Renderer
from lsa_duck.cohort.code_counts import CodeCounts
from lsa_duck.cohort.load import load_cohort
from lsa_duck.design import codes as design_codes
from lsa_duck.design import sifting
from lsa_duck.extract import long_table
from lsa_duck.extract.table import Delivery
from lsa_duck.run import method, refit
from lsa_duck.run.pipeline import Run, open_source
from lsa_duck.run.verify import verify


def delivery(patients=450):
    """C0 to C23 run from common to rare. TWIN is C2, and NEAR is C3 but in fold 1. DOSE has values."""
    random = np.random.default_rng(5)
    has = pd.DataFrame(random.random((patients, 24)) < np.geomspace(0.4, 0.01, 24)).add_prefix("C").astype(float)
    age, fold = random.normal(size=patients).round(2), np.arange(patients) % 3 + 1
    has = has.assign(TWIN=has["C2"], NEAR=has["C3"] * (fold != 1), EVERYONE=1.0)
    has["DOSE"] = (random.random(patients) < 0.4) * random.integers(1, 4, patients)
    failure = 60 * random.exponential(size=patients) / np.exp(0.5 * age + has["C0"] - has["C2"] + 0.3 * has["DOSE"])
    censoring = random.uniform(5, 120, patients)
    cohort = pd.DataFrame({"patient_id": 100 + 7 * has.index, "time": np.ceil(np.minimum(failure, censoring))})
    cohort = cohort.assign(event=(failure <= censoring).astype(int), age=age, fold=fold)
    long = has.set_index(cohort["patient_id"]).rename_axis(columns="code").stack().rename("value").reset_index()
    return Delivery(cohort, long[long["value"] != 0])


DATA = delivery()
STUDY = {"long_table": "(a frame)", "absent": "zero", "fold_column": "fold", "min_prevalence": 0.04}
LASSO = STUDY | {"method": "coxnet", "metric": "deviance", "n_penalizers": 4, "eps": 0.1}
ONE_PENALTY = LASSO | {"penalizers": [0.05]}
ROW = DATA.cohort.index


@pytest.fixture(autouse=True, scope="module")
def codes_stay_rows():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(long_table, "ALL_AS_COLUMNS", 0)
        yield


@pytest.fixture(scope="module")
def honest(codes_stay_rows):
    return run(DATA, **LASSO, keep=["age"])


def standalone(folder, data):
    with duckdb.connect() as bare:
        bare.register("source", data.cohort)
        bare.register("long_table", data.long.rename(columns={"patient_id": "patient"}))
        table = bare.execute((folder / "audit.sql").read_text(encoding="utf-8")).df()
    return set(table["check_name"][table["verdict"] == "FAIL"])


def test_an_honest_fit_has_every_fate_and_passes(honest):
    first, second = (fit.preprocessing for fit in honest.results.stages[0].folds[:2])
    assert first.reasons == {"EVERYONE": "constant", "NEAR": "a copy of C3", "TWIN": "a copy of C2"}
    assert "NEAR" in second.names and first.rare_codes > 0
    statuses = {check.key: check.status for check in audit_of(DATA, honest).checks}
    assert "FAIL" not in statuses.values() and {statuses[key] for key in ("control", "tolerances")} == {"PASS"}


def test_a_report_with_every_kind_of_outcome_passes_and_verifies(report, verified, tmp_path):
    cohort = DATA.cohort.assign(
        event=DATA.cohort["event"] * (1 + (ROW % 4 == 0)),
        site=ROW % 2,
        w=1 + ROW % 5 / 4,
        start=ROW % 7 / 8,
        year=ROW // 50,
    )
    data = DATA._replace(cohort=cohort)
    settings = {"strata": ["site"], "weights": "w", "entry": "start", "competing": [2], "test_where": "year > 7"}
    assert report(data, tmp_path, **ONE_PENALTY | settings, keep=["C1"], exclude=["C5"], horizons=[20]).passed
    assert not failures(verified(tmp_path, data._replace(long=DATA.long[::-1])))
    assert not standalone(tmp_path, data)


@pytest.mark.parametrize(
    "settings",
    [
        {"exclude": ["age"], "l1_ratio": 0.5, "standardize": False, "min_prevalence": 0, "min_events": 4},
        {"formula": "Surv(time, event) ~ . - age + rcs(age, 3)", "winsorize": 0.02, "penalizers": [0.03]},
        {
            "method": "priority",
            "blocks": [{"name": "codes", "codes": True}, {"name": "others", "columns": ["age"]}],
            "cvoffset": True,
            "cvoffset_folds": 2,
            "penalizers": [0.03],
        },
    ],
    ids=["no column", "a whole term", "a block"],
)
def test_other_honest_studies_pass(failed_by, settings):
    assert not failed_by(DATA, **LASSO | settings)


def test_lsa_leaves_out_just_the_codes_that_each_sample_must(report, tmp_path, monkeypatch, undrawn):
    settings = STUDY | {"method": "lsa", "fractions": [1, 0.1, 0.01]}
    assert report(DATA, tmp_path, **settings, horizons=[20], audit="full").passed and not standalone(tmp_path, DATA)
    assert "under min_prevalence" in (tmp_path / "results.json").read_text()
    whole = method.remaining_codes
    monkeypatch.setattr(method, "remaining_codes", lambda *asked: dict([*whole(*asked).items()][:-1]))
    monkeypatch.setattr(design_codes, "sift", screened(lambda *_: []))
    assert failures(audit_of(DATA, run(DATA, **settings))) == {"preprocessing"}


def screened(chosen):
    """A `sift` that keeps, of all that are not constant or copies, the `chosen` codes. It calls the others rare."""

    def sift(cohort, sample, settings):
        own, every = (sifting.sift(cohort, sample, each) for each in (settings, replace(settings, min_prevalence=0.0)))
        kept = np.isin(every.codes, chosen(cohort, settings))
        sums = {name: column[kept] for name, column in every.sums.items()}
        return own._replace(codes=every.codes[kept], sums=sums, rare=own.rare + len(own.codes) - int(kept.sum()))

    return sift


def common_in_all(cohort, settings):
    return sifting.sift(cohort, None, settings).codes


def with_many_events(cohort, settings):
    sifted = sifting.sift(cohort, None, settings)
    return sifted.codes[sifted.sums["events"] > 20]


def from_all_patients(*sums):
    def of(counts, sample, original=CodeCounts.of):
        own, whole = original(counts, sample), original(counts, None)
        return own | {name: whole[name] * (len(sample) / 3 if sample else 1) for name in sums}

    return of


LEAKS = {
    "prevalence": (design_codes, "sift", screened(common_in_all)),
    "screened on the outcome": (design_codes, "sift", screened(with_many_events)),
    "copies": (CodeCounts, "of", from_all_patients("mark", "other_mark", "marked_value")),
    "scale": (CodeCounts, "of", from_all_patients("total", "squares")),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_what_was_learned_from_all_patients_fails(monkeypatch, failed_by, leak):
    monkeypatch.setattr(*LEAKS[leak])
    assert "preprocessing" in failed_by(DATA, **ONE_PENALTY)


def test_the_refit_test_scrambles_the_codes(monkeypatch, failed_by):
    settings = LASSO | {"penalizers": [0.05], "audit": "full"}
    assert not failed_by(DATA, **settings)
    monkeypatch.setattr(*LEAKS["scale"])
    assert "refit" in failed_by(DATA, **settings)


def edit(stage, fault):
    first, chosen, code = stage.folds[0], stage.chosen, stage.candidates.index("C0")
    if fault == "a fold's fit saw all patients":
        first.path[:] = stage.full.path * np.isin(stage.candidates, first.preprocessing.names)
    elif fault == "a coefficient":
        first.path[chosen, code] *= 1 + 1e-4
    elif fault == "a code left at 0 elsewhere on the path":
        stage.full.path[1, code] = 0
    elif fault == "a tolerance too wide":
        first.tolerances[chosen] = 0.01
    elif fault == "tolerances that were not met":
        first.tolerances[:] = 1e-15
    else:
        stage.stopped = "turned"


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ("a fold's fit saw all patients", "optimality"),
        ("a coefficient", "optimality"),
        ("a code left at 0 elsewhere on the path", "optimality"),
        ("a tolerance too wide", "tolerances"),
        ("tolerances that were not met", "optimality"),
        ("a stop that never was", "selection"),
    ],
)
def test_an_edited_result_fails(honest, fault, check):
    results = copy.deepcopy(honest.results)
    edit(results.stages[0], fault)
    assert check in failures(audit_of(DATA, Run(results, honest.model)))


def test_another_long_table_fails(honest):
    long = DATA.long.drop(DATA.long.index[DATA.long["code"] == "TWIN"][0])
    assert {"extract", "preprocessing"} <= failures(audit_of(DATA._replace(long=long), honest))


def test_a_copy_is_compared_patient_by_patient_though_fingerprints_collide(honest, monkeypatch):
    names = sorted(set(DATA.long["code"]))
    colliding = rf"case when code in ({names.index('C2')}, {names.index('TWIN')}) then 0::ubigint else \1 end as print"
    sql = Renderer.sql
    monkeypatch.setattr(Renderer, "sql", lambda *asked: re.sub(r"(bit_xor\(.*\)) as print", colliding, sql(*asked)))
    long = DATA.long.copy()
    long.loc[long.index[long["code"] == "TWIN"][0], "value"] = 2.0
    assert not failures(audit_of(DATA, honest))
    assert "preprocessing" in failures(audit_of(DATA._replace(long=long), honest))


LAB = DATA.long.query("code in ('C4', 'C23')").assign(code=lambda d: "lab " + d["code"], value=lambda d: d.index % 3)


@pytest.mark.parametrize(
    ("long", "settings"),
    [
        (pd.concat([DATA.long, LAB]), {"absent": "missing", "missing": "median", "missing_indicators": True}),
        (pd.concat([DATA.long, LAB]), {"absent": "missing", "missing": "mean", "covariates": ["C0", "lab C4"]}),
        (pd.concat([DATA.long, DATA.long[:40]]).assign(value=1), {}),
    ],
    ids=["missing values", "named codes", "repeated pairs"],
)
def test_bare_duckdb_reads_the_long_table_as_the_run_did(report, tmp_path, undrawn, long, settings):
    data = DATA._replace(long=long)
    assert report(data, tmp_path, **ONE_PENALTY | settings, horizons=[20]).passed
    assert not standalone(tmp_path, data)
    if not settings:
        assert {"extract", "preprocessing", "optimality"} <= standalone(tmp_path, data._replace(long=long[40:-45]))


def test_patients_entered_twice_are_told_by_their_codes(failed_by):
    cohort = DATA.cohort.drop(columns="age")
    again = cohort[:150].assign(patient_id=lambda d: d["patient_id"] + 1, fold=lambda d: d["fold"] % 3 + 1)
    long = pd.concat([DATA.long, DATA.long.assign(patient_id=lambda d: d["patient_id"] + 1)])
    assert failed_by(Delivery(pd.concat([cohort, again]), long), **ONE_PENALTY) == {"twins"}


@pytest.mark.spark
def test_the_statements_of_codes_run_on_spark(spark):
    found = run(DATA, **ONE_PENALTY)
    with open_source(DATA, found.results.settings.replace(engine="spark")) as source:
        assert not failures(verify(source, found.results, found.model))
        scrambled = refit._scrambled(load_cohort(source, found.results.settings), 1, found.results).codes.entries
        left = source.extract.engine.fetch_row("audit/pairs", entries=scrambled)["value"]
        assert 0.8 * len(DATA.long) < left < len(DATA.long)
