"""Jobs without cross-validation: one fit to all patients, and measures of a model that is already fitted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import structs

from lsa_duck.cohort.cohort import Split
from lsa_duck.cohort.load import load_cohort
from lsa_duck.errors import OptionError
from lsa_duck.extract.source import Source
from lsa_duck.methods.baseline import mlr3_baseline, packed_baseline, plain_baseline
from lsa_duck.methods.cox import fit_cox
from lsa_duck.methods.elastic_net import fit_paths, penalty_of
from lsa_duck.methods.problem import Problem, prepare
from lsa_duck.risk.concordance import concordances
from lsa_duck.risk.information import exact
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable
from lsa_duck.run.model import make_model
from lsa_duck.run.pipeline import versions
from lsa_duck.settings.concerns import NetSettings
from lsa_duck.settings.study import Study
from lsa_duck.stored.counts import Flow
from lsa_duck.stored.model import Baseline, Model

Solution = tuple[np.ndarray, dict[str, Any]]  # the coefficients, and the fit's other figures by name


@dataclass(frozen=True)
class SingleFit:
    model: Model
    flow: Flow
    events: int
    figures: dict[str, Any]


def fit_unpenalised(source: Source, study: Study) -> SingleFit:
    return _fit(source, study, "coxph", _maximum, penalised=False)


def fit_penalised(source: Source, study: Study) -> SingleFit:
    return _fit(source, study, "coxnet", lambda problem: _penalised_maximum(problem, study.net), penalised=True)


def with_new_baseline(source: Source, study: Study, model: Model, *, as_mlr3: bool) -> Model:
    """A model whose coefficients were changed, with the baseline hazard that belongs to them."""
    cohort, fitted = load_cohort(source, study), (model.preprocessing, model.beta)
    hazard = mlr3_baseline(cohort, *fitted) if as_mlr3 else plain_baseline(cohort, model.ties, *fitted)
    return structs.replace(model, baseline=Baseline(*hazard, cohort.last_time))


def concordance_of(source: Source, study: Study) -> float:
    """Harrell's C of the study's one candidate."""
    cohort = load_cohort(source, study, with_folds=False)
    (variable,) = cohort.variables.values()
    table = RiskTable.build(cohort, {"lp": variable.column}, study.outcome.ties)
    return float(concordances(table, [Predictor(None, slopes={"lp": 1.0})])[0])


def _fit(
    source: Source, study: Study, name: str, solve: Callable[[Problem], Solution], *, penalised: bool
) -> SingleFit:
    cohort = load_cohort(source, study, with_folds=False)
    if any(variable.kind == "encoded" for variable in cohort.variables.values()):
        raise OptionError("An encoded factor is cross-fitted, which needs folds. Use cv_lsa or CoxEncoder.")
    problem = prepare(cohort, study, [Split(None, None)], penalised=penalised)
    design, (beta, figures) = problem.whole, solve(problem)
    coefficients = dict(zip(problem.candidates, problem.widened(design, beta)))
    baseline = packed_baseline(problem, beta)
    model = make_model(
        cohort, study, design.recipe, coefficients, baseline, versions(cohort.engine), method=name, centred=True
    )
    return SingleFit(model, cohort.flow, design.events, figures)


def _maximum(problem: Problem) -> Solution:
    design = problem.whole
    (summary,) = fit_cox(problem, [design])
    covariance = problem.widened(design, problem.widened(design, summary.V).T)
    errors = np.sqrt(np.diag(covariance))
    return summary.b, {"loglik": summary.loglik, "vcov": covariance, "se": np.where(errors > 0, errors, np.nan)}


def _penalised_maximum(problem: Problem, net: NetSettings) -> Solution:
    design, grid = problem.whole, np.array(net.penalizers)
    penalty = penalty_of(problem, design, net.l1_ratio)
    (path,) = fit_paths(problem, [design], [penalty], [grid], net)
    (beta,), (loglik,) = path.betas, path.logliks
    active = np.flatnonzero(beta)
    df = float(len(active))
    if (ridge := grid * penalty.ridge()[np.ix_(active, active)]).any():
        information = exact(problem.table, design.matrix, beta).information[np.ix_(active, active)]
        df = float(np.trace(np.linalg.solve(information + ridge, information)))
    aic, bic = (-2 * loglik + cost * df for cost in (2, np.log(design.events)))
    return beta, {"loglik": loglik, "converged": path.converged, "df": df, "aic": aic, "bic": bic}
