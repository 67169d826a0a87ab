"""Scoring a training sample's path on the whole of its held-out fold."""

import numpy as np
from msgspec import structs

from lsa_duck.cohort.cohort import Census
from lsa_duck.design.build import Design
from lsa_duck.design.rules import level_counts
from lsa_duck.models.problem import Problem
from lsa_duck.risk.likelihood import logliks
from lsa_duck.risk.table import RiskTable


def score_fold(problem: Problem, design: Design, fold: int, path: np.ndarray, metric: str) -> tuple[np.ndarray, Census]:
    """The loss of each row of `path`, and a census of the very rows that were scored."""
    with problem.table.engine.scope():
        table = problem.table.subset(frozenset({fold}))
        rows, digest = table.census()
        return deviance_loss(table, design, path), structs.replace(problem.cohort.folds[fold], rows=rows, digest=digest)


def deviance_loss(table: RiskTable, design: Design, path: np.ndarray) -> np.ndarray:
    """Equation (3): the deviance of the table's rows, less that of the null model, per event."""
    distinct, index = np.unique(np.vstack([np.zeros(path.shape[1]), path]), axis=0, return_inverse=True)
    order = np.argsort(np.count_nonzero(distinct, axis=1), kind="stable")  # so that sparse models share scans
    found = np.empty(len(distinct))
    found[order] = logliks(table, [design.matrix.predictor(beta, None) for beta in distinct[order]])
    return -2 * (found[index[1:]] - found[index[0]]) / table.event_weight()


def unseen_levels(problem: Problem) -> dict[int, dict[str, int]]:
    """For each fold and factor, the held-out rows at a level that its training folds never saw."""
    cohort = problem.cohort
    factors = [variable for variable in cohort.variables.values() if variable.levels]
    unseen: dict[int, dict[str, int]] = {fold: {} for fold in cohort.folds}
    for variable, by_fold in zip(factors, level_counts(cohort, factors)):
        for fold, (rows, _) in by_fold.items():
            seen = {level for other in cohort.training(fold) for level in by_fold[other][0]}
            unseen[fold][variable.name] = sum(count for level, count in rows.items() if level not in seen)
    return unseen
