"""One fit to all patients, without cross-validation."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from msgspec import structs

from lsa_duck.api.fitted import FittedModel, counts_line
from lsa_duck.api.inputs import resolve
from lsa_duck.cohort.load import load_cohort
from lsa_duck.errors import OptionError
from lsa_duck.methods.cox import fit_cox
from lsa_duck.methods.elastic_net import fit_paths, penalty_of
from lsa_duck.methods.problem import Problem, prepare
from lsa_duck.risk.baseline import baselines
from lsa_duck.risk.information import exact
from lsa_duck.run.model import make_model
from lsa_duck.run.pipeline import open_source, versions


class _SingleFit(FittedModel, ABC):
    """After `fit`: loglik_, and n_ (rows), n_event_ and n_dropped_."""

    _method: str
    _settings: dict[str, Any]
    loglik_: float

    def fit(self, surv: Any = None, covariates: Any = None, *, data: Any = None, **settings: Any) -> Self:
        """Fit to a formula and `data`, or to a `Surv` and covariates.

        Args:
            surv: A formula such as "Surv(time, status == 2) ~ age + sex", or a `Surv`.
            covariates: With a `Surv`: a frame, a two-dimensional array, column names, or a formula's right side.
            data: A path, a frame or an Ibis table.
            settings: Any key of study.toml. `weights`, `offset` and `id` take a column's name or an array.
        """
        data, study = resolve(surv, covariates, data, {"pool_below": 0} | self._settings | settings)
        with open_source(data, study) as source:
            cohort = load_cohort(source, study, with_folds=False)
            if any(variable.kind == "encoded" for variable in cohort.variables.values()):
                raise OptionError("An encoded factor is cross-fitted, which needs folds. Use cv_lsa or CoxEncoder.")
            problem = prepare(cohort, study, [None], penalised=study.choice.method == "coxnet")
            (design,) = problem.designs
            beta = self._solve(problem)
            (baseline,) = baselines(problem.table, [design.matrix.predictor(beta, None)])
        coefficients = dict(zip(problem.candidates, problem.widened(design, beta)))
        model = make_model(cohort, study, design.recipe, coefficients, baseline, versions(cohort.engine))
        self._model = structs.replace(model, method=self._method)
        self.n_, self.n_event_, self.n_dropped_ = design.census.rows, design.events, cohort.flow.dropped_rows
        return self

    @abstractmethod
    def _solve(self, problem: Problem) -> np.ndarray: ...

    def _footer(self) -> str:
        return f"{counts_line(self.n_, self.n_event_, self.n_dropped_)}, log likelihood = {self.loglik_:.6g}"


class CoxPH(_SingleFit):
    """The unpenalised Cox model. `vcov_` is the inverse of the information, and never robust."""

    _method = "coxph"

    def __init__(self, ties: str = "efron", **settings: Any) -> None:
        self._settings = {"ties": ties} | settings

    def _solve(self, problem: Problem) -> np.ndarray:
        (design,) = problem.designs
        (summary,) = fit_cox(problem, [design])
        self.vcov_ = problem.widened(design, problem.widened(design, summary.V).T)
        self.se_, self.loglik_ = np.sqrt(np.diag(self.vcov_)), summary.loglik
        return summary.b

    def _rows(self) -> list[dict[str, Any]]:
        return [row | {"se": se} for row, se in zip(super()._rows(), self.se_.tolist())]


class CoxNet(_SingleFit):
    """The exact elastic-net Cox model at one penalizer; docs/method.md gives the objective.

    Incomplete rows are dropped and counted. `penalty_factors` maps columns to multiples of the penalty, of
    which 0 forces a column in. After `fit` there are also converged_, df_, aic_ and bic_.
    """

    _method = "coxnet"

    def __init__(
        self,
        penalizer: float = 0.1,
        l1_ratio: float = 0.5,
        *,
        standardize: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-7,
        ties: str = "efron",
        **settings: Any,
    ) -> None:
        self.penalizer, self.l1_ratio = penalizer, l1_ratio
        self._settings = {"method": "coxnet", "missing": "drop", "penalizers": [penalizer], "l1_ratio": l1_ratio}
        self._settings |= {"standardize": standardize, "max_iter": max_iter, "tol": tol, "ties": ties} | settings

    def _solve(self, problem: Problem) -> np.ndarray:
        (design,) = problem.designs
        penalty = penalty_of(problem, design, self.l1_ratio)
        (path,) = fit_paths(problem, [design], [penalty], [np.array([self.penalizer], dtype=float)])
        (beta,), (self.loglik_,), self.converged_ = path.betas, path.logliks, path.converged
        active = np.flatnonzero(beta)
        self.df_ = float(len(active))
        if (ridge := self.penalizer * penalty.l2[active]).any():
            information = exact(problem.table, design.matrix, beta).information[np.ix_(active, active)]
            self.df_ = float(np.trace(np.linalg.solve(information + np.diag(ridge), information)))
        self.aic_, self.bic_ = (-2 * self.loglik_ + cost * self.df_ for cost in (2, np.log(design.events)))
        return beta

    def _title(self) -> str:
        return f"CoxNet (penalizer = {self.penalizer:g}, l1_ratio = {self.l1_ratio:g}, {self.stored_model.ties} ties)"

    def _footer(self) -> str:
        return f"{super()._footer()}, {FittedModel._footer(self)}" + ("" if self.converged_ else "\nNOT CONVERGED")
