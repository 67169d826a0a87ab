"""Grambsch and Therneau's score test, that coefficients change in step with g, a transform of time."""

import math

import numpy as np

from lsa_duck.engine.arrangement import Predictor, side_by_side
from lsa_duck.engine.templates import numbered
from lsa_duck.inference.periods import FollowUp
from lsa_duck.inference.refit import Point
from lsa_duck.inference.residuals import Residuals
from lsa_duck.risk.likelihood import blocks_of, sum_residuals
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.pairs import pair_products
from lsa_duck.solvers.linear import inverse
from lsa_duck.stored.drift import TimedSums

POWERS = range(3)  # of g
LEAST_INFORMATION = 1e-9  # about a drift, as a share of what there is before the coefficients take theirs


def timed_point(follow_up: FollowUp, matrix: Matrix, beta: np.ndarray) -> Point:
    """The model's own sums, and from the same passes those times g, which is never negative, and times its square."""
    table, engine = follow_up.table, follow_up.table.engine
    count = min(2 * follow_up.slots, sum(period.events for period in follow_up.periods))
    with engine.scope():
        model = Residuals.of(table, matrix, beta, times=follow_up.times)
        sums = engine.store(model.select("timed_sums", sums=model.risk_set_sums(), hazard=model.hazard))

        def within_blocks(power: int) -> np.ndarray:
            (product,) = model.products(model.select("timed_power", timed=model.rows, power=power)).within_blocks(
                matrix
            )
            return product - model.plain_product(model.select("timed_means", sums=sums, power=power), count)

        pairs = pair_products(engine, model.rows, table.size, numbered("u_", POWERS), [matrix] * len(POWERS))
        informations = np.array(engine.each(within_blocks, POWERS)) + pairs
        twice = side_by_side(engine, model.rows, [Predictor(None)] * 2, table.folds)
        (sizes, sparse), numerics = blocks_of([matrix]), list(range(len(matrix.numerics)))
        logliks = {f"loglik{suffix}": "loglik" for suffix in twice.suffixes}
        hazard = engine.select("risk/valued", rows=model.hazard, kept=["slot"], columns=logliks)
        residuals = sum_residuals(engine, twice, model.rows, hazard, sizes, [numerics] * 2, sparse)
    scores = np.array([summed.score(matrix) for summed in residuals])
    return Point(residuals[0].loglik, scores[0], informations[0], TimedSums(scores, informations))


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
