"""Each test plants a leak in the run, takes it out again, and lets an honest audit look at what was stored."""

from dataclasses import replace

import numpy as np
import pytest
from cohorts import cohorts
from msgspec import structs
from support import audit_of, failures, public, run, synthetic

from lsa_duck.cohort import load
from lsa_duck.design import build
from lsa_duck.engine.base import Relation
from lsa_duck.methods import adaptive_lsa, priority
from lsa_duck.methods import problem as problems
from lsa_duck.methods.approximation import Approximation
from lsa_duck.risk.table import RiskTable

DATA = synthetic().assign(n1=lambda d: d["n1"].mask(d.index % 9 == 0), fold=lambda d: d.index % 3 + 1)
SETTINGS = {"missing": "mean", "fold_column": "fold", "fractions": [1, 0.3, 0.1, 0.03, 0.01, 0.001]}


@pytest.fixture
def caught(monkeypatch):
    """Runs with `target.name` wrapped, and returns the checks that then fail."""

    def plant(target, name, wrapper, **settings):
        original = getattr(target, name)
        with monkeypatch.context() as patch:
            patch.setattr(target, name, lambda *args, **kwargs: wrapper(original, *args, **kwargs))
            found = run(DATA, **SETTINGS | settings)
        return failures(audit_of(DATA, found))

    return plant


def rewritten(engine, rows, sql):
    return Relation(engine.name("planted"), sql.format(rows=rows), (rows,))


def test_an_honest_run_passes_every_check_with_a_control_that_bites():
    audit = audit_of(DATA, run(DATA, **SETTINGS, audit="full"))
    assert {check.key: check.status for check in audit.checks if check.status != "PASS"} == {"balance": "SHOWN"}
    assert audit.shared_choices == []


@pytest.mark.parametrize("event", [0, 1])
def test_one_held_out_patient_in_a_training_fit(caught, event):
    def fit_with_one_more(original, problem, designs, cache):
        table = problem.table
        one = f"select * replace (2 as fold) from {{rows}} where fold = 1 and event = {event} order by -stop limit 1"
        rows = table.engine.store(rewritten(table.engine, table.rows, f"select * from {{rows}} union all ({one})"))
        leaky = original(replace(problem, table=replace(table, rows=rows)), designs[:1])
        return leaky + original(problem, designs[1:])

    assert {"score", "training_rows", "one_fold"} <= caught(adaptive_lsa, "fit_cox", fit_with_one_more)


def test_a_patient_in_two_folds_even_if_the_audit_deals_them_the_same_way(monkeypatch):
    original = load.assign_folds

    def twice(engine, *arguments):
        folds = original(engine, *arguments)
        sql = "select * from {rows} union all select * replace (2 as fold) from {rows} where patient = 7100000"
        return replace(folds, rows=rewritten(engine, folds.rows, sql))

    monkeypatch.setattr(load, "assign_folds", twice)
    assert "one_fold" in failures(audit_of(DATA, run(DATA, **SETTINGS)))


@pytest.mark.parametrize(("field", "check"), [("b", "score"), ("V", "covariance")])
def test_full_data_coefficients_or_covariance_inside_a_fold(caught, field, check):
    def borrow(original, *arguments):
        first, *rest = original(*arguments)
        scale = 1.5 if field == "V" else 1  # even rescaled to the training sample's size
        return [structs.replace(first, **{field: scale * getattr(rest[-1], field)}), *rest]

    assert check in caught(adaptive_lsa, "fit_cox", borrow)


def test_full_data_adaptive_weights_inside_a_fold(caught):
    q = run(DATA, **SETTINGS).results.stages[0].full.q
    assert {"weights", "path"} <= caught(Approximation, "of", lambda original, *a: replace(original(*a), q=q))


def test_full_data_scaling_inside_a_fold_whether_or_not_it_is_stored(caught):
    sds = run(DATA, **SETTINGS).results.stages[0].full.preprocessing.sds
    assert "weights" in caught(Approximation, "of", lambda original, b, v, m, _, on: original(b, v, m, sds, on))
    assert "preprocessing" in caught(
        build.Tallies, "of_numeric", lambda original, self, sql, _: original(self, sql, None)
    )


def test_full_data_imputation_inside_a_fold(caught):
    failed = caught(problems, "learn_rules", lambda original, cohort, samples: original(cohort, [None] * len(samples)))
    assert {"preprocessing", "score"} <= failed


def test_columns_screened_on_all_patients():
    full = run(DATA, **SETTINGS).results.stages[0].full
    weakest = full.preprocessing.names[np.argmin(np.abs(full.b) / np.sqrt(np.diag(full.V)))]
    screened = run(DATA, **SETTINGS, exclude=[weakest])
    screened.results.settings = screened.results.settings.replace(exclude=[])
    assert {"preprocessing", "score"} <= failures(audit_of(DATA, screened))


def test_rare_flags_screened_on_all_patients(caught):
    events = int(DATA["event"][DATA["f0"] == 1].sum())  # enough in all patients, but in no training sample
    assert "preprocessing" in caught(build._Layout, "_is_rare", lambda *_: False, min_events=events)


def test_training_patients_in_a_held_out_score(caught):
    failed = caught(RiskTable, "subset", lambda original, self, folds: original(self, folds | {3}))
    assert {"held_out_rows", "loss"} <= failed


def test_a_fold_scored_with_full_data_coefficients(caught):
    path = run(DATA, **SETTINGS).results.stages[0].full.path

    def borrow(original, problem, matrix, fold, own, metric):
        return original(problem, matrix, fold, path if own.shape == path.shape else own, metric)

    assert caught(adaptive_lsa, "score_fold", borrow) == {"loss"}


def test_a_fold_scored_with_full_data_preprocessing(caught):
    def borrow(original, problem, matrix, *rest):
        return original(problem, problem.designs[-1].matrix, *rest)

    assert caught(adaptive_lsa, "score_fold", borrow) == {"loss"}


def test_another_tie_method_in_the_fits(caught):
    def breslow(original, problem, *rest):
        return original(replace(problem, table=replace(problem.table, ties="breslow")), *rest)

    assert "ties" in caught(adaptive_lsa, "fit_cox", breslow)


def test_a_fraction_that_is_not_the_minimiser():
    found = run(DATA, **SETTINGS)
    (stage,) = found.results.stages
    stage.choice.selected = stage.choice.best = float(stage.grid[stage.chosen + 1])
    assert {"selection", "final"} == failures(audit_of(DATA, found))


def test_the_refit_test_catches_a_leak_that_the_audits_own_code_shares(monkeypatch):
    original = problems.learn_rules

    def fixed_on_everyone(cohort, samples):
        whole = cohort if len(cohort.folds) == 3 else replace(cohort, rows=cohort.rows.inputs[0])
        return original(whole, [None] * len(samples))

    monkeypatch.setattr(problems, "learn_rules", fixed_on_everyone)
    assert failures(audit_of(DATA, run(DATA, **SETTINGS, audit="full"))) == {"refit"}


BLOCKS = [{"name": "a", "columns": ["n0", "n1"]}, {"name": "b", "columns": ["f0", "f1", "f2"]}]
PRIORITY = {"method": "priority", "blocks": BLOCKS, "penalizers": [0.1, 0.01]}


def test_a_shared_offset_fails_unless_declared_and_is_then_explained(caught):
    def shared(original, cohort, earlier, study):
        return original(cohort, earlier, study.replace(shared_offsets=True))

    assert "optimality" in caught(priority, "with_offsets", shared, **PRIORITY)
    audit = audit_of(DATA, run(DATA, **SETTINGS | PRIORITY, shared_offsets=True, audit="full"))
    assert failures(audit) == {"refit"}
    assert any("shares one offset" in sentence for sentence in audit.shared_choices)


def test_a_penalised_fold_given_the_full_data_path():
    found = run(DATA, **SETTINGS, method="coxnet", n_penalizers=4)
    (stage,) = found.results.stages
    stage.folds[0].path = stage.full.path
    assert {"optimality", "loss"} <= failures(audit_of(DATA, found))


@pytest.mark.parametrize("name", ["lung", "veteran", "flchain", "single", "claims", "awkward", "strong"])
def test_honest_runs_pass_on_every_reference_cohort(name):
    data = cohorts()[name].drop(columns="fold")
    audit = audit_of(data, run(data))
    assert {check.key for check in audit.checks if check.status != "PASS"} == {"refit", "refit_control"}


CODED = DATA.assign(
    code=lambda d: (d["n0"] * 3).round().astype(str) + "x", site=lambda d: d.index.map(lambda i: "abc\n'"[i % 5] + "'s")
)
HONEST = {
    "ill-conditioned": (cohorts()["awkward"], {"formula": "Surv(time, event) ~ year + I(year^2) + lab + cents"}),
    "start/stop": (
        public("heart"),
        {"formula": "Surv(start, stop, event) ~ age + transplant + offset(year / 9)", "id": "id", "folds": 3},
    ),
    "no id": (DATA.drop(columns=["patient_id", "fold"]), {"missing": "drop", "folds": 2}),
    "preprocessed": (
        CODED,
        SETTINGS | {"encode": ["code"], "winsorize": 0.02, "missing_indicators": True, "exclude": ["n0"]},
    ),
    "coxnet": (DATA, SETTINGS | {"method": "coxnet", "n_penalizers": 5, "l1_ratio": 0.5}),
    "brier": (DATA, SETTINGS | {"method": "coxnet", "n_penalizers": 3, "metric": "brier", "times": [10, 40]}),
    "priority": (DATA, SETTINGS | PRIORITY | {"block1_penalization": False, "cvoffset": True, "cvoffset_folds": 2}),
}


@pytest.mark.parametrize("name", HONEST)
def test_honest_runs_pass_the_full_audit(name):
    data, settings = HONEST[name]
    audit = audit_of(data, run(data, **settings, audit="full"))
    assert {check.key for check in audit.checks if check.status not in ("PASS", "SHOWN")} == set()
