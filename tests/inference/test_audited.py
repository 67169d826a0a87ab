"""The audit passes honest intervals and tests, and fails each one that is wrong."""

import copy

import pytest
from support import failures, synthetic

from lsa_duck.audit.run import Auditor
from lsa_duck.inference.drift import proportional_hazards
from lsa_duck.run.pipeline import open_source, run_study
from lsa_duck.settings.study import make_study


@pytest.fixture(scope="module")
def audited():
    """A run with everything at once, its drift, and the checks that changed copies of them fail."""
    data = synthetic(500, flags=2, numbers=1)
    data = data.assign(w=1 + data.index % 3, site=data.index % 2, family=data.index // 3, start=data["time"] // 3)
    data["event"] *= 1 + (data.index % 5 == 0)
    formula = "Surv(start, time, event) ~ rcs(n0, 3) + f0 + f1 + strata(site)"
    outcome = {"event_value": "1", "competing": "2", "weights": "w", "cluster": "family"}
    study = make_study({"formula": formula, "folds": 2, "fractions": [0.01], "keep": ["f1"]} | outcome)
    with open_source(data, study) as source:
        run = run_study(source, study)
        drift = proportional_hazards(run.cohort, run.results)

        def failed(change):
            results, changed = copy.deepcopy((run.results, drift))
            change(results, changed)
            return Auditor(source, results, run.model, None, drift=changed).audit(run.cohort.checksum, None)

        yield failed


def test_honest_figures_pass_for_both_causes(audited):
    audit = audited(lambda results, drift: None)
    assert not failures(audit)
    assert [len(check.by_fit) for check in audit.checks if check.key in ("robust", "proportional_hazards")] == [2, 2]


def missed(audit, key):
    (check,) = (check for check in audit.checks if check.key == key)
    return sum(figure is None or figure > check.threshold for figure in check.by_fit.values())


def test_a_wrong_covariance_or_statistic_fails(audited):
    def change(results, drift):
        results.stages[0].full.robust_V = results.stages[0].full.V
        results.competing.stages[0].full.robust_V[-1, -1] *= 1.001
        drift.terms[0].chisq *= 1.001
        drift.competing.terms[0].effects[0].estimates[1] += 0.01

    audit = audited(change)
    assert (missed(audit, "robust"), missed(audit, "proportional_hazards")) == (2, 2)


def test_sums_and_fits_that_agree_with_their_tables_but_not_with_the_patients_fail(audited):
    def change(_, drift):
        drift.transform = "identity"
        second = drift.competing
        second.b_by_period[0] = second.b
        for effect in (effect for term in second.terms for effect in term.effects):
            effect.estimates[0] = effect.overall

    assert missed(audited(change), "proportional_hazards") == 2
