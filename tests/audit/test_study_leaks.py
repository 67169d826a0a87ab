"""Each test corrupts the fit's strata, splines, penalties, causes or hold-out, and the audit must fail."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from support import audit_of, failures, run, synthetic

from lsa_duck.audit import effort
from lsa_duck.audit.run import Auditor
from lsa_duck.design import build
from lsa_duck.design.terms.number import Number
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.extract import source as sources
from lsa_duck.methods import approximation, elastic_net
from lsa_duck.run import pipeline
from lsa_duck.settings.study import make_study

DATA = synthetic(400, flags=2).assign(
    site=lambda d: d.index % 3,
    status=lambda d: d.pop("event") * (1 + (d.index % 4 == 0)),
    year=lambda d: 2015 + d.index % 7,
)
COMMON = {"folds": 2, "event_value": 1, "competing": "none", "fractions": [1, 0.3, 0.1, 0.01]}
PLAIN = COMMON | {"formula": "Surv(time, status) ~ n0 + n1 + f0"}
CURVED = COMMON | {"formula": "Surv(time, status) ~ rcs(n0, 3) + rcs(n1, 4) + f0", "keep": ["f0"]}
NET = {"method": "coxnet", "n_penalizers": 4, "fractions": None}


def failed_as(claimed, settings):
    """The checks that a run fails if it says that it had other settings."""
    fitted = run(DATA, **settings)
    fitted.results.settings = make_study(settings | claimed)
    return failures(audit_of(DATA, fitted))


@pytest.mark.parametrize(
    ("claimed", "checks"),
    [
        ({"strata": ["site"]}, {"score", "covariance", "ties", "loss", "final"}),
        ({"keep": ["n1"]}, {"preprocessing"}),
        ({"censor_at": 50}, {"training_rows", "score", "final"}),
        ({"test_where": "year > 2020"}, {"hold_out", "score"}),
        ({"formula": "Surv(time, status) ~ rcs(n0, 3) + n1 + f0"}, {"final"}),
        ({"competing": [2]}, {"final"}),
    ],
    ids=lambda value: "".join(value) if isinstance(value, dict) else "",
)
def test_a_setting_that_the_fit_ignored(claimed, checks):
    assert checks <= failed_as(claimed, PLAIN)


def test_knots_from_all_patients(monkeypatch, failed_by):
    def learn(terms, cohort, samples, encoder, original=Number.learn):
        return original(terms, cohort, [None] * len(samples), encoder)

    monkeypatch.setattr(Number, "learn", staticmethod(learn))
    assert failed_by(DATA, **CURVED) == {"preprocessing"}


def test_a_whole_terms_covariance_that_is_slightly_off(monkeypatch, failed_by):
    def shrunk(*arguments, original=build.covariance_of):
        covariance = original(*arguments)
        return covariance * (0.999 + 0.001 * np.eye(len(covariance)))

    monkeypatch.setattr(build, "covariance_of", shrunk)
    assert failed_by(DATA, **CURVED) == {"preprocessing"}


@pytest.mark.parametrize("ignored", ["groups_of", "is_forced"])
@pytest.mark.parametrize(
    ("module", "settings", "checks"), [(approximation, {}, {"weights", "path"}), (elastic_net, NET, {"optimality"})]
)
def test_a_penalty_that_ignores_whole_terms_or_forced_columns(
    monkeypatch, failed_by, ignored, module, settings, checks
):
    none = {"groups_of": lambda *_: [], "is_forced": lambda recipe: np.zeros(len(recipe.columns), bool)}
    monkeypatch.setattr(module, ignored, none[ignored])
    assert failed_by(DATA, **CURVED | settings) == checks


def test_a_column_that_is_wrongly_said_to_be_constant_within_strata(monkeypatch, failed_by):
    data, settings = DATA.assign(beds=DATA["site"] * 10.0), COMMON | {"event": "status", "strata": ["site"]}
    fitted = run(data, **settings)
    assert fitted.model.preprocessing.set_aside == ["beds"] and not failures(audit_of(data, fitted))
    monkeypatch.setattr(build, "constant_within_strata", lambda cohort, rows, layouts: [{0} for _ in layouts])
    assert failed_by(DATA, **settings) == {"preprocessing"}


def test_a_model_of_competing_events_that_is_the_events_own(monkeypatch):
    monkeypatch.setattr(pipeline, "of_competing", lambda cohort: cohort)
    audit = audit_of(DATA, run(DATA, **PLAIN | {"competing": [2]}))
    (score,) = (check for check in audit.checks if check.key == "score")
    assert {"training_rows", "score", "loss", "final"} <= failures(audit)
    assert score.by_fit["fold 1"] <= score.threshold < score.by_fit["competing events, fold 1"]


def test_one_held_out_year_that_reaches_the_fit(monkeypatch, failed_by):
    def late(extract, condition, settings, original=sources.split):
        *_, count = original(extract, condition, settings)
        return *original(extract, [*condition[:-1], ["number", 2020.0]], settings)[:2], count

    monkeypatch.setattr(sources, "split", late)
    assert {"hold_out", "preprocessing", "score", "final"} <= failed_by(DATA, **PLAIN, test_where="year > 2019")


def test_a_cluster_on_both_sides_of_the_hold_out(report, verdicts, tmp_path):
    data = DATA.assign(family=DATA["year"] * 100 + DATA.index % 20)
    assert report(data, tmp_path / "run", **PLAIN, test_where="year > 2019", cluster="family", horizons=[20]).passed
    data.assign(family=data["family"].replace(202101, 201501)).to_parquet(path := tmp_path / "extract.parquet")
    table = verdicts(tmp_path / "run", f"from '{path}'")
    assert list(table["check_name"][table["verdict"] == "FAIL"]) == ["hold_out"]


def test_measures_or_baselines_that_ignore_a_cause_or_a_stratum(monkeypatch):
    study = make_study(PLAIN | {"competing": [2], "strata": ["site"], "horizons": [30]})
    with pipeline.open_source(DATA, study) as source:
        found = pipeline.run_study(source, study)
        results, cohort = found.results, found.cohort

        def failed(model, performance):
            return failures(Auditor(source, results, model, performance).audit(cohort.checksum, None))

        honest = measure_performance(cohort, results)
        assert not failed(found.model, honest)
        roles = {role: expression for role, expression in cohort.roles.items() if role != "competing"}
        censored = measure_performance(replace(cohort, roles=roles), structs.replace(results, competing=None))
        assert failed(found.model, structs.replace(honest, brier=censored.brier)) == {"performance"}
        mislabelled = copy.deepcopy(found.model)
        mislabelled.competing.strata.labels.reverse()
        assert failed(mislabelled, None) == {"final"}
        monkeypatch.setattr(effort, "PAIRS", 0)
        audit = Auditor(source, results, found.model, honest).audit(cohort.checksum, None)
        assert audit.passed and any("not computed again" in check.note for check in audit.checks)
