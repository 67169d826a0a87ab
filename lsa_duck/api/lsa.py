"""Cross-validated adaptive LSA."""

from pathlib import Path
from typing import Any

import numpy as np

from lsa_duck.api.cross_validated import CrossValidated, cross_validate
from lsa_duck.api.inputs import resolve
from lsa_duck.api.keywords import with_settings
from lsa_duck.methods.select import Earlier
from lsa_duck.methods.supplied import OwnFit
from lsa_duck.run.pipeline import Run
from lsa_duck.settings.study import concerns_of


class LsaResult(CrossValidated):
    """What `cv_lsa` returns.

    Attributes:
        fraction_: The selected fraction of the largest penalty. `fraction_1se_` is the one-standard-error one.
        fractions_: The grid, with the mean held-out loss at each value in `mean_loss_`.
        unpenalised_coef_: The Cox fit to all patients, with its covariance in `unpenalised_vcov_`.

    Example:
        >>> selection.fraction_1se_ >= selection.fraction_
        True
    """

    def __init__(self, data: Any, run: Run) -> None:
        self._keep_run(data, run)
        (stage,) = self.results_.stages
        self.fractions_, self.mean_loss_ = stage.grid, stage.mean_loss
        self.fraction_, self.fraction_1se_ = stage.choice.selected, stage.choice.one_se
        self.unpenalised_coef_, self.unpenalised_vcov_ = stage.full.b, stage.full.V

    def _title(self) -> str:
        return f"Adaptive LSA (fraction {self.fraction_:.4g}; one standard error: {self.fraction_1se_:.4g})"


@with_settings(*concerns_of("lsa"))
def cv_lsa(
    formula: Any = None,
    covariates: Any = None,
    *,
    data: Any = None,
    full_fit: Any = None,
    cache: str | Path | None = None,
    **settings: Any,
) -> LsaResult:
    """Select and shrink a Cox model's predictors by cross-validated adaptive LSA.

    Args:
        formula: Such as "Surv(time, status == 2) ~ age + sex", or a `Surv`. Without it, the outcome is in the
            columns time and event, and every other column is a candidate.
        covariates: With a `Surv`: a frame, a two-dimensional array, column names, or a formula's right side.
        data: A path, a frame or an Ibis table.
        full_fit: An accepted fit to all patients, as a file or as (coefficients, covariance).
        cache: A folder for finished Cox fits, so that a new grid repeats none.
        **settings: Any key of study.toml, such as id, ties, folds, seed or missing; or `config`, such a file.

    Returns:
        The model of all patients at the selected fraction.

    Example:
        >>> fit = ld.cv_lsa("Surv(time, status == 2) ~ age + sex + ph.ecog", data=lung, missing="median")
        >>> "ph.ecog" in fit.selected_features()
        True
    """
    supplied = None
    if isinstance(full_fit, tuple | list):
        (b, covariance), full_fit = full_fit, None
        names = list(b.index) if hasattr(b, "iloc") else None
        supplied = OwnFit(np.asarray(b, float), np.asarray(covariance, float), names)
    data, study = resolve(formula, covariates, data, settings | {"method": "lsa", "full_fit": full_fit})
    return LsaResult(data, cross_validate(data, study, Earlier(Path(cache) if cache else None, supplied)))
