"""One fit to all patients, without cross-validation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lsa_duck.api.diagnosed import Diagnosed, of_cause
from lsa_duck.api.fitted import FittedModel
from lsa_duck.api.inputs import resolve
from lsa_duck.api.keywords import DROP_A_FEW, with_settings
from lsa_duck.api.regressor import Regressor
from lsa_duck.api.summary import Summary
from lsa_duck.errors import OptionError
from lsa_duck.extract.source import Source
from lsa_duck.run.pipeline import open_source
from lsa_duck.run.single import SingleFit, fit_penalised, fit_unpenalised, fitted_concordance
from lsa_duck.settings.concerns import EngineSettings, OutcomeSettings, SourceSettings, TermSettings, Ties
from lsa_duck.settings.study import Study

_takes_settings = with_settings(SourceSettings, OutcomeSettings, TermSettings, EngineSettings)


class _SingleFit(Regressor, Diagnosed):
    loglik_: float

    def _run(self, fit: Callable[[Source, Study], SingleFit], data: Any, study: Study) -> None:
        with open_source(data, study) as source:
            fitted = fit(source, study)
        self._adopt(fitted.model, study, fitted.flow, fitted.events, [])
        self._keep_data(data, study, fitted.checksum, fitted.code_columns)
        self._fitted = fitted
        vars(self).update({f"{name}_": figure for name, figure in fitted.figures.items() if name != "concordance"})

    def _footer(self) -> str:
        return f"{self._counts()}, log likelihood = {self.loglik_:.6g}"


class CoxPH(_SingleFit):
    """The unpenalised Cox model.

    Args:
        ties: "efron", the default, or "breslow".
        **settings: Any key of study.toml, or `config`, such a file. Rare levels are not pooled unless you ask.

    Attributes:
        vcov_: The inverse of the information, which is never a robust covariance.
        robust_vcov_: With weights or clusters, the robust covariance, by cluster or else by patient; otherwise None.
        se_: The standard errors, which are robust if that covariance exists; NaN for a column that was set aside.
        loglik_: The log partial likelihood.

    Example:
        >>> ld.CoxPH(ties="breslow").fit("Surv(time, status == 2) ~ age + sex", data=lung).se_.round(3)
        array([0.009, 0.167])
    """

    vcov_: np.ndarray
    robust_vcov_: np.ndarray | None
    se_: np.ndarray

    @_takes_settings
    def __init__(self, ties: Ties | None = None, **settings: Any) -> None:
        super().__init__({"ties": ties}, settings)

    def summary(self, *, data: Any = None) -> Summary:
        """Each coefficient with its hazard ratio, 95% interval and Wald test, and the model's concordance.

        Args:
            data: After pickling: the data of the fit. A large cohort is read again for its concordance.

        Returns:
            A table that prints, and whose `to_frame()` is a frame. With competing events it holds both models.

        Example:
            >>> model.summary().to_frame().set_index("term").loc["sex", ["lower", "upper", "p"]].round(3).tolist()
            [0.431, 0.831, 0.002]
        """
        title, fits = self._title(), [fit for fit in (self._fitted, self._fitted.competing) if fit]
        if any("concordance" not in fit.figures for fit in fits) and self._has_data(data):
            with self._causes(data) as causes:
                for fit, cause in zip(fits, causes):
                    fit.figures["concordance"] = fitted_concordance(*cause)
        return Summary(self._fitted, title, self._notes)

    def plot(self, *, competing: bool = False) -> Any:
        """Draw the hazard ratios with their 95% intervals, and the curve of each spline.

        Args:
            competing: Draw the model of the competing events instead.

        Returns:
            A matplotlib `Figure`.

        Example:
            >>> model.plot().savefig(folder / "model.png")
        """
        from lsa_duck.report.notebook import plot_fit

        fit = of_cause(self._fitted, competing)
        model, robust = fit.model, fit.figures["robust_vcov"]
        kept = [model.candidates.index(name) for name in model.preprocessing.names]
        covariance = fit.figures["vcov"] if robust is None else robust
        return plot_fit(model.preprocessing, model.beta, covariance[np.ix_(kept, kept)])

    def _fit(self, surv: Any, covariates: Any, data: Any, settings: dict[str, Any]) -> None:
        self._run(fit_unpenalised, *resolve(surv, covariates, data, {"pool_below": 0} | settings))

    def _rows(self) -> list[dict[str, Any]]:
        return [row | {"se": se} for row, se in zip(super()._rows(), self.se_.tolist())]


class CoxNet(_SingleFit):
    """The exact elastic-net Cox model at one penalizer; docs/method.md gives the objective.

    Unless `missing` is given, incomplete rows are dropped with a warning, up to a tenth of the cohort.

    Args:
        penalizer: The strength of the penalty; 0.1 by default.
        l1_ratio: 1 is the lasso and 0 is ridge; 0.5 by default.
        **settings: Any key of study.toml, such as `standardize`, `max_iter`, `tol` or `ties`; `config`, such a file;
            and `penalty_factors`, which maps columns to multiples of the penalty, of which 0 forces a column in.

    Attributes:
        loglik_: The log partial likelihood, without the penalty.
        df_: The effective degrees of freedom, from which `aic_` and `bic_` follow. All three are NaN for a model
            with a ridge part and codes that stay rows.
        converged_: Whether the solver met `tol`.

    Example:
        >>> ld.CoxNet(0.15, 1.0).fit("Surv(time, status == 2) ~ age + sex", data=lung).selected_features()
        ['sex']
    """

    penalizer: float | None
    converged_: bool

    @_takes_settings
    def __init__(self, penalizer: float | None = None, l1_ratio: float | None = None, **settings: Any) -> None:
        super().__init__({"penalizer": penalizer, "l1_ratio": l1_ratio}, settings)

    def _fit(self, surv: Any, covariates: Any, data: Any, settings: dict[str, Any]) -> None:
        defaults = {"pool_below": 0, "l1_ratio": 0.5, "penalizers": [0.1]} | (
            {} if "missing" in settings else DROP_A_FEW
        )
        if "penalizer" in settings:
            settings["penalizers"] = [settings.pop("penalizer")]
        data, study = resolve(surv, covariates, data, defaults | settings | {"method": "coxnet"})
        if len(study.net.penalizers or []) > 1:
            raise OptionError("CoxNet fits one penalizer. Choose it with penalizer=, or try the grid with cv_coxnet.")
        self._net = study.net
        self._run(fit_penalised, data, study)

    def _title(self) -> str:
        (penalizer,), ties = self._net.penalizers or [], self.stored_model.ties
        return f"CoxNet (penalizer = {penalizer:g}, l1_ratio = {self._net.l1_ratio:g}, {ties} ties)"

    def _footer(self) -> str:
        return f"{super()._footer()}, {FittedModel._footer(self)}" + ("" if self.converged_ else "\nNOT CONVERGED")
