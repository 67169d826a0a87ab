"""Scoring a training sample's path on the whole of its held-out fold. Lower is better."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import structs

from lsa_duck.cohort.cohort import Sample
from lsa_duck.design.level_counts import level_counts
from lsa_duck.errors import FitError
from lsa_duck.methods.problem import Problem
from lsa_duck.risk.baseline import baseline_hazards
from lsa_duck.risk.brier import brier_scores
from lsa_duck.risk.concordance import concordances
from lsa_duck.risk.likelihood import logliks, saturated_loglik
from lsa_duck.risk.matrix import Matrix, Predictor
from lsa_duck.risk.table import RiskTable
from lsa_duck.stored.counts import Census
from lsa_duck.stored.results import Metric


class Loss(NamedTuple):
    metric: Metric
    times: list[float] | None = None  # over which a Brier score is integrated

    def fold_weights(self, problem: Problem) -> np.ndarray:
        """The priority lasso's deviances count each fold by its weight. Every other loss counts folds alike."""
        weights = [problem.whole.weight - design.weight for design in problem.designs if design is not problem.whole]
        return np.array(weights) if self.metric in ("grouped_deviance", "fold_deviance") else np.ones(len(weights))


@dataclass(frozen=True)
class _Scoring:
    """A training sample's path, and the held-out rows. Each method gives the loss of its name, row by row."""

    whole: RiskTable
    test: RiskTable
    matrix: Matrix
    path: np.ndarray
    training_logliks: list[float] | None
    times: np.ndarray

    def deviance(self) -> np.ndarray:
        """Equation (3) of docs/method.md."""
        null, *fitted = logliks(self.test, [self.matrix.predictor(0 * self.path[0], None), *self._models()])
        return -2 * (np.array(fitted) - null) / self.test.weights()[1]

    def fold_deviance(self) -> np.ndarray:
        return 2 * (saturated_loglik(self.test, None) - logliks(self.test, self._models())) / self.test.weights()[0]

    def grouped_deviance(self) -> np.ndarray:
        """What the fold adds to the deviance of its training patients."""
        whole, train = self.whole, self.matrix.folds
        training = np.array(self.training_logliks or logliks(whole, self._models(train)))
        saturated = saturated_loglik(whole, None) - saturated_loglik(whole, train)
        return 2 * (saturated - logliks(whole, self._models()) + training) / self.test.weights()[0]

    def concordance(self) -> np.ndarray:
        return 1 - concordances(self.test, self._models())

    def brier(self) -> np.ndarray:
        times = self.times
        hazards = baseline_hazards(self.whole, self._models(self.matrix.folds), times.tolist())
        brier = brier_scores(self.test, self._models(), hazards, times.tolist())
        return np.trapezoid(brier, times, axis=1) / (times[-1] - times[0])

    def _models(self, folds: Sample = None) -> list[Predictor]:
        return [self.matrix.predictor(beta, folds) for beta in self.path]


def score_fold(
    problem: Problem,
    matrix: Matrix,
    fold: int,
    path: np.ndarray,
    loss: Loss,
    training_logliks: list[float] | None = None,
) -> tuple[np.ndarray, Census]:
    """The loss of each row of `path`, and a census of the very rows that were scored."""
    with problem.table.engine.scope():
        whole, matrix = problem.table.by_rows(), matrix.by_rows()
        test = whole.part(frozenset({fold}))
        rows, digest = test.census()
        if test.stratified and loss.metric in ("deviance", "fold_deviance", "concordance"):
            _refuse_scattered_strata(test, fold)
        scoring = _Scoring(whole, test, matrix, path, training_logliks, np.unique(loss.times or []))
        losses = getattr(scoring, loss.metric)()
    if np.isnan(losses).any():
        known = " of a stratum that the other folds have" * test.stratified
        cause = (
            f"no patient{known} is followed past the last of `times`"
            if loss.metric == "brier"
            else "no pair of patients can be compared"
        )
        raise FitError(f"Fold {fold} cannot be scored: {cause}. Use fewer folds, or another metric or other times.")
    return losses, structs.replace(problem.cohort.folds[fold], rows=rows, digest=digest)


def _refuse_scattered_strata(test: RiskTable, fold: int) -> None:
    """Small strata, such as matched pairs, may leave a fold without two patients to compare, and its loss flat."""
    if not test.engine.fetch_row("risk/contested", rows=test.rows, weight=test.weight)["n_times"]:
        raise FitError(
            f"Fold {fold} cannot be scored: none of its events has another patient of its stratum at risk. "
            "Keep small strata whole by naming their column in --cluster too, or use fewer folds."
        )


def unseen_levels(problem: Problem) -> dict[int, dict[str, int]]:
    """For each fold and factor, the held-out rows at a level that its training folds never saw."""
    cohort = problem.cohort
    factors = [variable for variable in cohort.variables.values() if variable.levels]
    unseen: dict[int, dict[str, int]] = {fold: {} for fold in cohort.folds}
    for variable, by_fold in zip(factors, level_counts(cohort, factors)):
        for fold, (rows, _) in by_fold.items():
            seen = {None, *(level for other in cohort.training(fold) for level in by_fold[other][0])}
            unseen[fold][variable.name] = sum(count for level, count in rows.items() if level not in seen)
    return unseen
