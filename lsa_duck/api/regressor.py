"""What CoxPH, CoxNet and PriorityLasso share: the forms that `fit` takes, and scikit-learn's `score`."""

from abc import ABC, abstractmethod
from typing import Any, Self

from lsa_duck.api.estimator import Estimator
from lsa_duck.api.fitted import FittedModel
from lsa_duck.api.inputs import Surv, as_outcome, resolve
from lsa_duck.api.keywords import given, merged, with_settings
from lsa_duck.run.pipeline import open_source
from lsa_duck.run.single import concordance_of
from lsa_duck.settings.concerns import EngineSettings, OutcomeSettings, SourceSettings, TermSettings


class Regressor(Estimator, FittedModel, ABC):
    @with_settings(SourceSettings, OutcomeSettings, TermSettings, EngineSettings)
    def fit(
        self, surv: Any = None, covariates: Any = None, *, data: Any = None, sample_weight: Any = None, **settings: Any
    ) -> Self:
        """Fit to a formula and `data`, to a `Surv` and covariates or, as in scikit-learn, to `X` and `y`.

        Args:
            surv: A formula such as "Surv(time, status == 2) ~ age + sex", a `Surv`, or scikit-learn's `X`.
            covariates: After a `Surv`: a frame, a two-dimensional array, column names, or a formula's right side.
                After `X`: `y`, as scikit-survival's structured array or as the columns (start,) time and event.
            data: A path, a frame or an Ibis table.
            sample_weight: scikit-learn's name for `weights`.
            **settings: Any key of study.toml, or `config`, such a file. `weights`, `offset` and `id` take a column's
                name or an array.

        Returns:
            The estimator, fitted.

        Example:
            >>> ld.CoxPH().fit("Surv(time, status == 2) ~ age + sex", data=lung).coef_.round(3)
            array([ 0.017, -0.513])
            >>> ld.CoxPH().fit(X, y).coef_.round(3)
            array([ 0.017, -0.513])
        """
        if covariates is not None and not _is_outcome(surv):
            surv, covariates = covariates, surv
        keywords = given(**self.get_params()) | given(sample_weight=sample_weight, **settings)
        self._fit(surv, covariates, data, merged(keywords))
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's C of the linear predictor, which is what `GridSearchCV` maximises.

        Args:
            X: Patients, as for `predict`. Those who get no score are left out. Their codes are looked up in the
                `long_table` that is a parameter of the estimator.
            y: Their outcome, as for `fit`.
            sample_weight: Their weights.

        Returns:
            The share of comparable pairs in which the earlier event has the higher risk.

        Example:
            >>> round(ld.CoxPH().fit(X, y).score(X, y), 3)
            0.603
        """
        from lsa_duck.api.rows import with_columns

        columns = as_outcome(y).columns | given(weights=sample_weight)
        lp = self.predict(X, long_table=self.get_params().get("long_table"))
        roles = {role: role for role in columns} | {"missing": "drop", "covariates": ["lp"], "numbers": ["lp"]}
        data, study = resolve(
            None,
            None,
            with_columns(None, columns | {"lp": lp}),
            roles,
        )
        with open_source(data, study) as source:
            return concordance_of(source, study)

    @abstractmethod
    def _fit(self, surv: Any, covariates: Any, data: Any, settings: dict[str, Any]) -> None: ...


def _is_outcome(value: Any) -> bool:
    return value is None or isinstance(value, str | Surv) or bool(getattr(getattr(value, "dtype", None), "names", None))
