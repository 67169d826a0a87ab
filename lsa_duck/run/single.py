"""Jobs without cross-validation: one fit to all patients, and measures of a model that is already fitted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs

from lsa_duck.cohort.cohort import Cohort, Split
from lsa_duck.cohort.competing import of_competing
from lsa_duck.cohort.load import load_cohort
from lsa_duck.design.linear_predictor import with_predictors
from lsa_duck.errors import CohortError, OptionError
from lsa_duck.extract.source import Source
from lsa_duck.inference.robust import needs_robust, robust_covariance
from lsa_duck.methods.baseline import mlr3_baseline, packed_baseline, plain_baseline
from lsa_duck.methods.code_fits import TIGHT, CodeFits
from lsa_duck.methods.cox import fit_cox
from lsa_duck.methods.elastic_net import fit_paths, penalty_of
from lsa_duck.methods.problem import Problem, prepare
from lsa_duck.risk.concordance import concordances
from lsa_duck.risk.information import exact
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable
from lsa_duck.run.model import make_model
from lsa_duck.run.pipeline import versions, with_needed_columns
from lsa_duck.settings.concerns import NetSettings, Ties
from lsa_duck.settings.study import Study
from lsa_duck.stored.counts import Census, Flow
from lsa_duck.stored.model import Baseline, Model

Solution = tuple[np.ndarray, dict[str, Any]]  # the coefficients, and the fit's other figures by name

# Up to so many rows, C costs less as part of the fit than reading them again would.
FEW_ROWS = 200_000


@dataclass(frozen=True)
class SingleFit:
    model: Model
    flow: Flow
    census: Census
    events: int  # rows with one
    checksum: str
    figures: dict[str, Any]
    code_columns: list[str]  # see Results
    competing: "SingleFit | None" = None


def fit_unpenalised(source: Source, study: Study) -> SingleFit:
    return _fit(source, study, "coxph", _maximum, penalised=False)


def fit_penalised(source: Source, study: Study) -> SingleFit:
    return _fit(source, study, "coxnet", lambda problem: _penalised_maximum(problem, study.net), penalised=True)


def with_new_baseline(source: Source, study: Study, model: Model, *, as_mlr3: bool) -> Model:
    """A model whose coefficients were changed, with the baseline hazard that belongs to them."""
    cohort, fitted = load_cohort(source, study), (model.preprocessing, model.beta)
    hazard = mlr3_baseline(cohort, *fitted) if as_mlr3 else plain_baseline(cohort, model.ties, *fitted)
    return structs.replace(model, baseline=Baseline(hazard.times, hazard.cumulative, cohort.last_time, hazard.strata))


def concordance_of(source: Source, study: Study) -> float:
    """Harrell's C of the study's one candidate."""
    cohort = load_cohort(source, study, with_folds=False)
    (variable,) = cohort.variables.values()
    return _concordance(cohort, variable.column, study.outcome.ties)


def fitted_causes(source: Source, study: Study, model: Model, checksum: str) -> list[tuple[Cohort, Model]]:
    """The model of each cause, beside the cohort that it was fitted to. `checksum` is that cohort's."""
    encoded = any(variable.kind == "encoded" for variable in model.inputs.values())
    cohort = load_cohort(source, study, with_folds=encoded)
    # Another engine's checksum cannot be compared.
    if cohort.checksum != checksum and cohort.checksum.partition(":")[0] == checksum.partition(":")[0]:
        raise CohortError("These are not the data of the fit, or they have changed since. Pass those, or fit again.")
    return [(cohort, model), *([(of_competing(cohort), model.competing)] if model.competing else [])]


def fitted_concordance(cohort: Cohort, model: Model) -> float:
    """Harrell's C of a model on its own patients."""
    with cohort.engine.scope():
        scored, (column,) = with_predictors(cohort, [(model.preprocessing, model.beta)], "fitted")
        return _concordance(scored, column, model.ties)


def _concordance(cohort: Cohort, column: str, ties: Ties) -> float:
    return float(concordances(RiskTable.build(cohort, {"lp": column}, ties), [Predictor(None, slopes={"lp": 1.0})])[0])


def _fit(
    source: Source, study: Study, name: str, solve: Callable[[Problem], Solution], *, penalised: bool
) -> SingleFit:
    load = partial(load_cohort, study=study, with_folds=False)
    whole = load(source)
    if any(variable.kind == "encoded" for variable in whole.variables.values()):
        raise OptionError("An encoded factor is cross-fitted, which needs folds. Use cv_lsa or CoxEncoder.")
    _, whole, made = with_needed_columns(source, whole, study, load, penalised=penalised)

    def fit_cause(cohort: Cohort) -> SingleFit:
        with cohort.engine.scope():
            problem = prepare(cohort, study, [Split(None, None)], penalised=penalised)
            design, (beta, figures) = problem.whole, solve(problem)
            baseline = packed_baseline(problem, beta)
        coefficients = dict(zip(problem.candidates, problem.widened(design, beta)))
        model = make_model(
            cohort, study, design.recipe, coefficients, baseline, versions(cohort.engine), method=name, centred=True
        )
        return SingleFit(model, cohort.flow, cohort.census(), design.events, cohort.checksum, figures, made)

    fit = fit_cause(whole)
    if "competing" not in whole.roles:
        return fit
    competing = fit_cause(of_competing(whole))
    return replace(fit, model=structs.replace(fit.model, competing=competing.model), competing=competing)


def _maximum(problem: Problem) -> Solution:
    table, design = problem.table, problem.whole
    (summary,) = fit_cox(problem, [design])
    covariance = problem.widened_square(design, summary.V)
    robust = None
    if needs_robust(problem.cohort):
        robust = problem.widened_square(design, robust_covariance(table, design, summary.b, summary.V))
    errors = np.sqrt(np.diag(covariance if robust is None else robust))
    figures = {"loglik": summary.loglik, "vcov": covariance, "robust_vcov": robust}
    if table.size <= FEW_ROWS:
        figures["concordance"] = float(concordances(table, [design.matrix.predictor(summary.b, None)])[0])
    return summary.b, figures | {"se": np.where(np.diag(covariance) > 0, errors, np.nan)}


def _penalised_maximum(problem: Problem, net: NetSettings) -> Solution:
    beta, loglik, converged, df = (_over_codes if problem.table.entries else _over_columns)(problem, net)
    aic, bic = (-2 * loglik + cost * df for cost in (2, np.log(problem.whole.events)))
    return beta, {"loglik": loglik, "converged": converged, "df": df, "aic": aic, "bic": bic}


def _over_codes(problem: Problem, net: NetSettings) -> tuple[np.ndarray, float, bool, float]:
    """With a ridge part, the degrees of freedom would need the information of every pair of codes."""
    fits, (penalizer,) = CodeFits(problem, net), net.penalizers or []
    (point,) = fits.solve_or_refuse(fits.origins, penalizer, TIGHT)
    fits.warn_unless_converged()
    df = float(np.count_nonzero(point.beta)) if net.l1_ratio == 1 else np.nan
    return point.beta, point.loglik, fits.tracers[0].converged, df


def _over_columns(problem: Problem, net: NetSettings) -> tuple[np.ndarray, float, bool, float]:
    design, grid = problem.whole, np.array(net.penalizers)
    penalty = penalty_of(problem, design, net.l1_ratio)
    (path,) = fit_paths(problem, [design], [penalty], [grid], net)
    (beta,), (loglik,) = path.betas, path.logliks
    active = np.flatnonzero(beta)
    df = float(len(active))
    if (ridge := grid * penalty.ridge()[np.ix_(active, active)]).any():
        information = exact(problem.table, design.matrix, beta).information[np.ix_(active, active)]
        df = float(np.trace(np.linalg.solve(information + ridge, information)))
    return beta, loglik, path.converged, df
