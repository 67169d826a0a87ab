"""The cross-validated elastic net."""

from typing import Any

import numpy as np

from lsa_duck.api.cross_validated import CrossValidated, run_on
from lsa_duck.api.fitted import FittedModel
from lsa_duck.api.inputs import resolve
from lsa_duck.run.pipeline import Run


class CoxNetResult(CrossValidated):
    """Scores are in the metric's own sense: a higher concordance is better. `model_` is the refitted model."""

    def __init__(self, data: Any, found: Run) -> None:
        self._adopt(data, found)
        (stage,) = found.results.stages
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
        self.metric_, self.l1_ratio_, self.k_ = stage.metric, found.results.settings.net.l1_ratio, len(stage.folds)
        self.model_ = FittedModel()
        self.model_._model = found.model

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


def cv_coxnet(
    surv: Any = None,
    covariates: Any = None,
    *,
    data: Any = None,
    weights: Any = None,
    l1_ratio: float = 1.0,
    penalizers: Any = None,
    n_penalizers: int = 50,
    eps: float = 0.001,
    k: int = 5,
    metric: str = "concordance",
    times: Any = None,
    standardize: bool = True,
    max_iter: int = 1000,
    tol: float = 1e-7,
    stratified: bool = True,
    seed: int | None = None,
    ties: str = "efron",
    **settings: Any,
) -> CoxNetResult:
    """Choose the exact elastic net's penalizer by k-fold cross-validation. Incomplete rows are dropped and counted.

    Args:
        surv, covariates, data: As for `cv_lsa`.
        weights: Case weights, as a column's name or an array. They reach every fit and every score.
        penalizers: The grid. Without it, `n_penalizers` values run from lambda_max down to `eps` times it.
        metric: "concordance", "deviance", or "brier", which is integrated over `times`.
        seed: Of the folds. None is 1, so that a run can always be repeated and audited.
        settings: Any key of study.toml, and `penalty_factors`, a mapping in which 0 forces a column in.
    """
    named = {
        "weights": weights,
        "l1_ratio": l1_ratio,
        "penalizers": penalizers,
        "n_penalizers": n_penalizers,
        "eps": eps,
    }
    named |= {
        "folds": k,
        "metric": metric,
        "times": times,
        "standardize": standardize,
        "max_iter": max_iter,
        "tol": tol,
    }
    named |= {
        "stratified": stratified,
        "seed": seed,
        "ties": ties,
        "method": "coxnet",
        "missing": "drop",
        "pool_below": 0,
    }
    data, study = resolve(surv, covariates, data, named | settings)
    return CoxNetResult(data, run_on(data, study))
