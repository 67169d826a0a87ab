"""Grambsch and Therneau's score test, that coefficients change in step with g, a transform of time."""

import math

import numpy as np

from lsa_duck.engine.arrangement import side_by_side
from lsa_duck.engine.base import Relation
from lsa_duck.inference.residuals import Residuals
from lsa_duck.risk.information import Exact
from lsa_duck.risk.likelihood import sum_residuals
from lsa_duck.solvers.linear import inverse
from lsa_duck.stored.drift import TimedSums

LEAST_INFORMATION = 1e-9  # about a drift, as a share of what there is before the coefficients take theirs


def timed_sums(model: Residuals, whole: Exact, times: Relation, events: int) -> TimedSums:
    """`whole` has the model's own sums. `times` gives each event time its g, which is never negative."""
    engine, matrix = model.table.engine, model.matrix
    hazard = engine.store(model.select("timed_hazard", hazard=model.hazard, rows=model.table.rows, times=times))
    timed = engine.store(model.select("timed_rows", rows=model.rows, hazard=hazard, carried=model.carried))
    sums = engine.store(model.select("timed_sums", sums=model.risk_set_sums(), hazard=hazard))

    def weighted(power: int) -> np.ndarray:
        products = model.packed_product(model.select("timed_power", timed=timed, power=power))
        return products - model.plain_product(model.select("timed_means", sums=sums, power=power), events)

    alone = side_by_side(engine, timed, [matrix.predictor(np.zeros(matrix.width), None)], model.table.folds)
    sizes, numerics = {block.code: block.size for block in matrix.blocks}, list(range(len(matrix.numerics)))
    sparse = [block.code for block in matrix.blocks if block.sparse]
    (scored,) = sum_residuals(engine, alone, timed, model.hazard, sizes, [numerics], sparse)
    return TimedSums(
        np.array([whole.score, scored.score(matrix)]), np.array([whole.information, *engine.each(weighted, (1, 2))])
    )


def score_tests(sums: TimedSums, groups: list[list[int]]) -> list[tuple[float, int, float]]:
    """The statistic, its degrees of freedom and p, for each group of columns.

    A direction in which the events say nothing of a drift, as when all fall at one time, has no degree of freedom.
    """
    plain, once, twice = sums.informations
    covariance = inverse(plain)
    assert covariance is not None
    scale = np.sqrt(np.where(np.diag(twice) > 0, np.diag(twice), np.inf))
    efficient = (sums.scores[1] - once @ covariance @ sums.scores[0]) / scale
    information = (twice - once @ covariance @ once) / np.outer(scale, scale)
    tests = []
    for group in groups:
        values, vectors = np.linalg.eigh(information[np.ix_(group, group)])
        told = values > LEAST_INFORMATION
        chisq, df = float(np.sum((efficient[group] @ vectors[:, told]) ** 2 / values[told])), int(told.sum())
        tests.append((chisq, df, chisq_tail(chisq, df)))
    return tests


def chisq_tail(chisq: float, df: int) -> float:
    """The chance of a larger statistic. For whole degrees of freedom it is a finite sum."""
    if chisq <= 0:
        return 1.0
    half, powers = chisq / 2, np.arange(df % 2 / 2, df / 2).tolist()
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(1.0, df % 2 * math.erfc(math.sqrt(half)) + math.fsum(terms))
