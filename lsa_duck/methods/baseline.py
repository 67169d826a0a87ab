"""The baseline hazard of a fitted model: the event times, and the cumulative hazard there."""

from dataclasses import replace

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.linear_predictor import with_predictors
from lsa_duck.errors import OptionError
from lsa_duck.methods.problem import Problem
from lsa_duck.risk.baseline import Hazard, baselines, hazard_at
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable
from lsa_duck.settings.concerns import Ties
from lsa_duck.stored.recipe import Recipe


def packed_baseline(problem: Problem, beta: np.ndarray) -> Hazard:
    """From the table that the fit to all patients has just used."""
    return baselines(problem.table, [problem.whole.matrix.predictor(beta, None)])[0]


def plain_baseline(cohort: Cohort, ties: Ties, recipe: Recipe, beta: np.ndarray) -> Hazard:
    """Straight from the cohort's columns."""
    with cohort.engine.scope():
        scored, (column,) = with_predictors(cohort, [(recipe, beta)], "final")
        return baselines(RiskTable.build(scored, {"lp": column}, ties), [Predictor(None, slopes={"lp": 1.0})])[0]


def mlr3_baseline(cohort: Cohort, recipe: Recipe, beta: np.ndarray) -> Hazard:
    """Breslow's estimator, unweighted, at every distinct time."""
    if cohort.strata:
        raise OptionError('type="distr" gives one baseline for all patients, so it cannot serve a model with strata.')
    unweighted = replace(cohort, roles={role: column for role, column in cohort.roles.items() if role != "weight"})
    times = np.sort(cohort.engine.fetch("risk/distinct_times", rows=cohort.rows)["stop"]).astype(float)
    return Hazard(times, hazard_at(plain_baseline(unweighted, "breslow", recipe, beta), times))
