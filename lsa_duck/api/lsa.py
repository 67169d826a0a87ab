"""Cross-validated adaptive LSA."""

from pathlib import Path
from typing import Any

import numpy as np

from lsa_duck.api.cross_validated import CrossValidated, run_on
from lsa_duck.api.inputs import resolve
from lsa_duck.methods.supplied import OwnFit
from lsa_duck.run.pipeline import Run


class LsaResult(CrossValidated):
    def __init__(self, data: Any, found: Run) -> None:
        self._adopt(data, found)
        (stage,) = found.results.stages
        self.fractions_, self.mean_loss_ = stage.grid, stage.mean_loss
        self.fraction_, self.fraction_1se_ = stage.choice.selected, stage.choice.one_se
        self.unpenalised_coef_, self.unpenalised_vcov_ = stage.full.b, stage.full.V

    def _title(self) -> str:
        return f"Adaptive LSA (fraction {self.fraction_:.4g}; one standard error: {self.fraction_1se_:.4g})"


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
        settings: Any key of study.toml, such as id, ties, folds, seed or missing; or `config`, such a file.
    """
    own_fit = None
    if isinstance(full_fit, tuple | list):
        b, covariance = full_fit
        own_fit = OwnFit(
            np.asarray(b, float), np.asarray(covariance, float), list(b.index) if hasattr(b, "iloc") else None
        )
    data, study = resolve(
        formula, covariates, data, settings | {"method": "lsa", "full_fit": None if own_fit else full_fit}
    )
    return LsaResult(data, run_on(data, study, cache, own_fit))
