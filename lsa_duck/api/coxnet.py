"""The cross-validated elastic net."""

from typing import Any

import numpy as np

from lsa_duck.api.cross_validated import CrossValidated, cross_validate
from lsa_duck.api.fitted import FittedModel
from lsa_duck.api.inputs import resolve
from lsa_duck.api.keywords import DROP_A_FEW, merged, with_settings
from lsa_duck.run.pipeline import Run
from lsa_duck.settings.study import concerns_of


class CoxNetResult(CrossValidated):
    """What `cv_coxnet` returns. Scores are in the metric's own sense: a higher concordance is better.

    Attributes:
        penalizers_: The grid, with `mean_scores_`, `std_scores_` and `n_nonzero_` over the folds.
        best_penalizer_: The one with `best_score_`.
        penalizer_1se_: The strongest within a standard error of it, with `score_1se_`.
        model_: The model of all patients at the selected penalizer.

    Example:
        >>> ld.cv_coxnet(y, X, k=3, n_penalizers=4).to_frame().columns.tolist()
        ['penalizer', 'mean_score', 'std_score', 'n_nonzero']
    """

    def __init__(self, data: Any, run: Run) -> None:
        self._keep_run(data, run)
        (stage,) = self.results_.stages
        _, best, one_se = stage.marks
        scores = 1 - stage.losses if stage.metric == "concordance" else stage.losses
        self.penalizers_, self.mean_scores_, self.std_scores_ = (
            stage.grid,
            scores.mean(axis=0),
            scores.std(axis=0, ddof=1),
        )
        self.n_nonzero_ = np.mean([np.count_nonzero(fit.path, axis=1) for fit in stage.folds], axis=0)
        self.best_penalizer_, self.best_score_ = float(stage.grid[best]), float(self.mean_scores_[best])
        self.penalizer_1se_, self.score_1se_ = float(stage.grid[one_se]), float(self.mean_scores_[one_se])
        self.metric_, self.l1_ratio_, self.k_ = stage.metric, self._study.net.l1_ratio, len(stage.folds)
        self.model_ = FittedModel()
        self.model_._model = self._model

    def _rows(self) -> list[dict[str, Any]]:
        columns = np.array([self.penalizers_, self.mean_scores_, self.std_scores_, self.n_nonzero_])
        return [dict(zip(("penalizer", "mean_score", "std_score", "n_nonzero"), row)) for row in columns.T.tolist()]

    def _title(self) -> str:
        better = "higher" if self.metric_ == "concordance" else "lower"
        return (
            f"Cross-validated CoxNet ({self.metric_}: {better} is better; "
            f"l1_ratio = {self.l1_ratio_:g}; {self.k_} folds)\n"
            f"  best penalizer: {self.best_penalizer_:.5g} (mean {self.metric_} {self.best_score_:.4f})\n"
            f"  1-SE penalizer: {self.penalizer_1se_:.5g} (mean {self.metric_} {self.score_1se_:.4f})\n"
            f"  {len(self.penalizers_)} penalizers from {self.penalizers_[-1]:.3g} to {self.penalizers_[0]:.3g}"
        )


@with_settings(*concerns_of("coxnet"))
def cv_coxnet(
    surv: Any = None, covariates: Any = None, *, data: Any = None, k: int | None = None, **settings: Any
) -> CoxNetResult:
    """Choose the exact elastic net's penalizer by k-fold cross-validation.

    Unless `missing` is given, incomplete rows are dropped with a warning, up to a tenth of the cohort.

    Args:
        surv: A formula or a `Surv`, as for `cv_lsa`.
        covariates: As for `cv_lsa`.
        data: A path, a frame or an Ibis table.
        k: The number of folds; 5 by default.
        **settings: Any key of study.toml, or `config`, such a file. `weights` reach every fit and every score.
            Without `penalizers`, `n_penalizers` values run from lambda_max down to `eps` times it. `metric` is
            "concordance", "deviance", or "brier", which is integrated over `times`. `penalty_factors` maps columns
            to multiples of the penalty, of which 0 forces a column in.

    Returns:
        The scores along the grid, and the model of all patients at the selected penalizer.

    Example:
        >>> fit = ld.cv_coxnet("Surv(time, status == 2) ~ age + sex", data=lung, k=3, penalizers=[0.5, 0.01])
        >>> fit.best_penalizer_
        0.01
    """
    settings = merged({"k": k} | settings)
    defaults = {"pool_below": 0} | ({} if "missing" in settings else DROP_A_FEW)
    data, study = resolve(surv, covariates, data, defaults | settings | {"method": "coxnet"})
    return CoxNetResult(data, cross_validate(data, study))
