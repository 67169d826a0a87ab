"""Scoring a training sample's path on the whole of its held-out fold. Lower is better."""

import numpy as np
from msgspec import structs

from lsa_duck.cohort.cohort import Sample
from lsa_duck.design.rules import level_counts
from lsa_duck.errors import FitError
from lsa_duck.methods.problem import Problem
from lsa_duck.risk.baseline import baseline_hazards
from lsa_duck.risk.brier import brier_scores
from lsa_duck.risk.concordance import concordances
from lsa_duck.risk.likelihood import logliks, saturated_loglik
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.table import RiskTable
from lsa_duck.stored.counts import Census


def score_fold(
    problem: Problem,
    matrix: Matrix,
    fold: int,
    path: np.ndarray,
    metric: str,
    training_logliks: list[float] | None = None,
) -> tuple[np.ndarray, Census]:
    """The loss of each row of `path`, and a census of the very rows that were scored."""
    whole = problem.table
    with whole.engine.scope():
        table = whole.subset(frozenset({fold}))
        rows, digest = table.census()
        if metric == "deviance":  # Equation (3)
            found = _logliks(table, matrix, np.vstack([0 * path[0], path]), None)
            loss = -2 * (found[1:] - found[0]) / table.weights()[1]
        elif metric == "fold_deviance":
            loss = 2 * (saturated_loglik(table, None) - _logliks(table, matrix, path, None)) / table.weights()[0]
        elif metric == "grouped_deviance":  # What the fold adds to the deviance of its training patients
            training = np.array(training_logliks) if training_logliks else _logliks(whole, matrix, path, matrix.folds)
            saturated = saturated_loglik(whole, None) - saturated_loglik(whole, matrix.folds)
            loss = 2 * (saturated - _logliks(whole, matrix, path, None) + training) / table.weights()[0]
        elif metric == "concordance":
            loss = 1 - concordances(table, [matrix.predictor(beta, None) for beta in path])
        else:
            loss = _integrated_brier(whole, table, matrix, path, np.unique(problem.study.net.times or []))
    if np.isnan(loss).any():
        cause = (
            "no patient is followed past the last of `times`"
            if metric == "brier"
            else "no pair of patients can be compared"
        )
        raise FitError(f"Fold {fold} cannot be scored: {cause}. Use fewer folds, or another metric or other times.")
    return loss, structs.replace(problem.cohort.folds[fold], rows=rows, digest=digest)


def _logliks(table: RiskTable, matrix: Matrix, path: np.ndarray, folds: Sample) -> np.ndarray:
    return logliks(table, [matrix.predictor(beta, folds) for beta in path])


def _integrated_brier(
    whole: RiskTable, table: RiskTable, matrix: Matrix, path: np.ndarray, times: np.ndarray
) -> np.ndarray:
    hazards = baseline_hazards(whole, [matrix.predictor(beta, matrix.folds) for beta in path], times.tolist())
    brier = brier_scores(table, [matrix.predictor(beta, None) for beta in path], hazards, times.tolist())
    return np.trapezoid(brier, times, axis=1) / (times[-1] - times[0])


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
