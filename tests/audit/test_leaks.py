"""Each test corrupts the fit's side, and leaves it corrupt while the audit runs."""

import re
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from support import audit_of, failures, public, run, synthetic

from lsa_duck.cohort import load
from lsa_duck.design import encoder
from lsa_duck.design.moments import Tallies
from lsa_duck.design.terms.factor import Factor
from lsa_duck.design.terms.number import Number
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.errors import FitError
from lsa_duck.methods import adaptive_lsa, cross_validation, priority
from lsa_duck.methods.approximation import Approximation
from lsa_duck.risk.table import RiskTable
from lsa_duck.run import appraisal, refit, reporting
from lsa_duck.run.pipeline import open_source

DATA = synthetic().assign(n1=lambda d: d["n1"].mask(d.index % 9 == 0), fold=lambda d: d.index % 3 + 1)
SETTINGS = {"missing": "mean", "fold_column": "fold", "fractions": [1, 0.3, 0.1, 0.03, 0.01, 0.001]}
NET = {"method": "coxnet", "n_penalizers": 6}
BLOCKS = [{"name": "a", "columns": ["n0", "n1"]}, {"name": "b", "columns": ["f0", "f1", "f2"]}]
PRIORITY = {"method": "priority", "blocks": BLOCKS, "penalizers": [0.1, 0.01]}


@pytest.fixture
def caught(monkeypatch, failed_by):
    """Wraps `target.name`, and returns the checks that then fail."""

    def plant(target, name, wrapper, data=DATA, **settings):
        original = getattr(target, name)
        monkeypatch.setattr(target, name, lambda *args, **kwargs: wrapper(original, *args, **kwargs))
        return failed_by(data, **SETTINGS | settings)

    return plant


def rewritten(engine, rows, sql):
    return Relation(engine.name("planted"), sql.format(rows=rows), (rows,))


def edited(template, old, new):
    """A wrapper of Engine.select that changes one of the fit's queries."""

    def select(original, engine, name, /, **context):
        relation = original(engine, name, **context)
        return replace(relation, sql=re.sub(old, new, relation.sql)) if name == template else relation

    return select


def learn_from_all_patients(monkeypatch, term):
    def learn(terms, cohort, samples, study, original=term.learn):
        return original(terms, cohort, [None] * len(samples), study)

    monkeypatch.setattr(term, "learn", staticmethod(learn))


def test_a_wrong_term_in_efrons_denominator(caught):
    wrong = edited("risk/denominators", r"(k|double\)) / (d(?:_\d+)?)\b", r"\1 / (\2 + 1)")
    assert {"score", "ties", "loss", "final"} <= caught(Engine, "select", wrong)


def test_another_tie_method(caught):
    def breslow(original, problem, *rest):
        return original(replace(problem, table=replace(problem.table, ties="breslow")), *rest)

    assert {"ties", "score"} <= caught(adaptive_lsa, "fit_cox", breslow)


def test_late_entry_that_counts_a_patient_at_risk_on_the_day_of_entry(caught):
    early = edited("risk/intervals", "entry as stop", "entry - 0.25e0 as stop")
    study = {"formula": "Surv(start, stop, event) ~ age + transplant", "id": "id", "folds": 3, "fold_column": None}
    assert {"score", "ties"} <= caught(Engine, "select", early, public("heart"), **study)


def test_a_weight_that_is_squared(caught):
    squared = edited("risk/intervals", "weight as weight", "weight * weight as weight")
    assert {"score", "loss"} <= caught(Engine, "select", squared, DATA.assign(w=1 + DATA.index % 4 / 100), weights="w")


@pytest.mark.parametrize("event", [0, 1])
def test_one_held_out_patient_in_a_training_fit(caught, event):
    def fit_with_one_more(original, problem, designs, cache):
        table = problem.table
        one = f"select * replace (2 as fold) from {{rows}} where fold = 1 and event = {event} order by -stop limit 1"
        rows = table.engine.store(rewritten(table.engine, table.rows, f"select * from {{rows}} union all ({one})"))
        leaky = original(replace(problem, table=replace(table, rows=rows)), designs[:1])
        return leaky + original(problem, designs[1:])

    assert {"score", "training_rows", "one_fold"} <= caught(adaptive_lsa, "fit_cox", fit_with_one_more)


def test_a_patient_in_two_folds(caught):
    def twice(original, engine, *arguments):
        folds = original(engine, *arguments)
        sql = "select * from {rows} union all select * replace (2 as fold) from {rows} where patient = 7100000"
        return replace(folds, rows=rewritten(engine, folds.rows, sql))

    assert {"training_rows", "held_out_rows"} <= caught(load, "assign_folds", twice)


def test_folds_that_ignore_the_clusters():
    data = DATA.drop(columns="fold").assign(site=DATA.index // 10)
    fitted = run(data, missing="mean", exclude=["site"])
    fitted.results.settings = fitted.results.settings.replace(cluster="site", exclude=[])
    assert {"training_rows", "held_out_rows"} <= failures(audit_of(data, fitted))


@pytest.mark.parametrize(("field", "check"), [("b", "score"), ("V", "covariance")])
def test_full_data_coefficients_or_covariance_inside_a_fold(caught, field, check):
    def borrow(original, *arguments):
        first, *rest = original(*arguments)
        scale = 1.5 if field == "V" else 1  # even rescaled to the training sample's size
        return [structs.replace(first, **{field: scale * getattr(rest[-1], field)}), *rest]

    assert check in caught(adaptive_lsa, "fit_cox", borrow)


def test_full_data_adaptive_weights_inside_a_fold(caught):
    q = run(DATA, **SETTINGS).results.stages[0].full.q
    assert caught(Approximation, "of", lambda original, *a: replace(original(*a), q=q)) == {"weights", "path"}


def test_a_mean_from_all_patients(caught):
    assert "preprocessing" in caught(Tallies, "of_numeric", lambda original, self, sql, _: original(self, sql, None))


@pytest.mark.parametrize("settings", [{}, {"missing": "median"}, {"missing": "zero", "winsorize": 0.05}])
def test_imputed_values_or_limits_from_all_patients(monkeypatch, failed_by, settings):
    learn_from_all_patients(monkeypatch, Number)
    assert failed_by(DATA, **SETTINGS | settings) == {"preprocessing"}


def test_levels_from_all_patients(monkeypatch, failed_by):
    data = DATA.assign(site=np.where(DATA.index % 25 == 0, "rare", np.where(DATA.index % 2, "a", "b")))
    events = int(data["event"][data["site"] == "rare"].sum())  # enough in all patients, but in no training sample
    assert not failed_by(data, **SETTINGS, pool_below=events)
    learn_from_all_patients(monkeypatch, Factor)
    assert failed_by(data, **SETTINGS, pool_below=events) == {"preprocessing"}


def test_a_rare_flag_that_is_kept_because_all_patients_have_enough_events():
    fitted = run(DATA, **SETTINGS)
    fitted.results.settings = fitted.results.settings.replace(min_events=int(DATA["event"][DATA["f0"] == 1].sum()))
    assert failures(audit_of(DATA, fitted)) == {"preprocessing"}


@pytest.mark.parametrize("reason", [None, "constant", "too rare", "a copy of f0"])
def test_a_column_that_is_screened_out_with_or_without_an_excuse(reason):
    fitted = run(DATA, **SETTINGS, exclude=["f3"])
    fitted.results.settings = fitted.results.settings.replace(exclude=[])
    for fit in fitted.results.stages[0].fits if reason else []:
        fit.preprocessing.set_aside, fit.preprocessing.reasons = ["f3"], {"f3": reason}
    assert "preprocessing" in failures(audit_of(DATA, fitted))


@pytest.mark.parametrize("penalty", ["cv", 0.01])
@pytest.mark.parametrize("folds", [1, 2], ids=["its own fold", "the held-out fold"])
def test_an_encoding_that_saw_the_wrong_folds(caught, folds, penalty):
    def leaky(original, factor, jobs, tolerance):
        return original(factor, [(factor.all if len(f) == folds else f, z) for f, z in jobs], tolerance)

    coded = DATA.assign(n0=(DATA["n0"] * 2).round().astype(str) + "x")
    assert caught(encoder._Factor, "fit", leaky, coded, encode=["n0"], encoder_penalty=penalty) == {"encodings"}


def test_training_patients_in_a_held_out_score(caught):
    failed = caught(RiskTable, "part", lambda original, self, folds: original(self, folds | {3}))
    assert {"held_out_rows", "loss"} <= failed


LOSSES = {
    "deviance": {},
    "concordance": NET,
    "brier": NET | {"metric": "brier", "times": [10, 25, 40]},
    "grouped_deviance": PRIORITY,
    "fold_deviance": PRIORITY | {"grouped": False},
}


@pytest.mark.parametrize("metric", LOSSES)
def test_one_loss_that_is_slightly_wrong(caught, metric):
    def nudged(original, *arguments):
        loss, census = original(*arguments)
        return loss + 1e-7 * (np.arange(len(loss)) == 0), census

    assert caught(cross_validation, "score_fold", nudged, **LOSSES[metric]) == {"loss"}


def test_a_fold_scored_with_full_data_preprocessing(caught):
    def borrow(original, problem, matrix, *rest):
        return original(problem, problem.designs[-1].matrix, *rest)

    assert caught(cross_validation, "score_fold", borrow) == {"loss"}


@pytest.mark.parametrize("settings", [{}, NET], ids=["lsa", "coxnet"])
def test_a_penalty_that_is_one_step_from_the_best(caught, settings):
    def stronger(original, *arguments):
        choice = original(*arguments)
        return choice._replace(best=choice.best - 1)

    assert caught(cross_validation, "choose", stronger, **settings) == {"selection"}


def test_a_shared_offset_fails_whether_or_not_it_is_declared(caught, failed_by):
    def shared(original, cohort, earlier, study):
        return original(cohort, earlier, study.replace(shared_offsets=True))

    assert "offsets" in failed_by(DATA, **SETTINGS | PRIORITY, shared_offsets=True)
    assert {"offsets", "optimality"} <= caught(priority, "with_offsets", shared, **PRIORITY)


@pytest.mark.parametrize(("solver", "check"), [("exact", "optimality"), ("lsa", "score")])
def test_a_cross_validated_offset_that_was_fitted_to_its_own_part(caught, solver, check):
    settings = PRIORITY | {"blocks": [BLOCKS[0] | {"solver": solver}, BLOCKS[1]], "cvoffset": True, "cvoffset_folds": 2}
    assert check in caught(priority, "without_part", lambda _, cohort, *rest: cohort, **settings)


@pytest.mark.parametrize("sums", [1_500, 0], ids=["in full", "by the weighted sum"])
def test_a_point_of_the_path_far_from_the_choice_that_comes_from_all_patients(monkeypatch, tmp_path, sums):
    monkeypatch.setattr("lsa_duck.audit.effort.SUMS", sums)
    fitted = run(DATA, **SETTINGS | NET)
    (stage,) = fitted.results.stages
    point = 1 if stage.chosen != 1 else 4
    stage.folds[0].path[point] = stage.full.path[point]
    with open_source(DATA, fitted.results.settings) as source:
        assert "optimality" in failures(
            reporting.write_report(source, replace(fitted, cohort=None, source=None), tmp_path).audit
        )


@pytest.mark.parametrize("measure", ["concordance", "slope", "brier", "null_brier", "predicted", "observed", "events"])
def test_a_measure_that_is_slightly_wrong(monkeypatch, report, tmp_path, measure, undrawn):
    def nudged(*arguments, original=appraisal.measure_performance):
        performance = original(*arguments)
        getattr(performance if hasattr(performance, measure) else performance.calibration[0], measure).flat[1] += 1e-5
        return performance

    monkeypatch.setattr(appraisal, "measure_performance", nudged)
    assert failures(report(DATA, tmp_path, **SETTINGS)) == {"performance"}


def test_the_refit_test_catches_a_leak_without_any_formula(monkeypatch, failed_by):
    learn_from_all_patients(monkeypatch, Number)
    assert "refit" in failed_by(DATA, **SETTINGS, audit="full")


def test_a_refit_that_cannot_run_fails(caught):
    def refuse(*_):
        raise FitError("It diverges.")

    assert caught(refit, "select", refuse, audit="full") == {"refit", "refit_control"}


def test_a_controls_bound_is_never_below_that_of_its_check():
    audit = audit_of(DATA, run(DATA, **SETTINGS | NET, tol=1e-4))
    bounds = {check.key: check.threshold for check in audit.checks}
    assert bounds["control"] >= bounds["optimality"] > 1e-6 and bounds["refit_control"] >= bounds["refit"] > 1e-6
