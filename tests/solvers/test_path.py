"""The exact path, on a Cox likelihood written out in NumPy, against Newton's method from each of its points."""

from typing import NamedTuple

import numpy as np
import pytest

from lsa_duck.solvers.curvature import Curvature, Guess
from lsa_duck.solvers.proximal import Penalty, penalised_path
from lsa_duck.solvers.quadratic_lasso import solve_lasso

TOL = 2e-7


class Exact(NamedTuple):
    loglik: float
    score: np.ndarray
    information: np.ndarray


class Patients:
    """In order of falling, untied times."""

    def __init__(self, count, flags, numbers, seed):
        random = np.random.default_rng(seed)
        z = random.normal(size=(count, flags + numbers)) + 0.4 * random.normal(size=(count, 1))
        x = np.column_stack([z[:, :flags] > random.uniform(0, 1.5, flags), np.exp(z[:, flags:] / 2)])
        effects = 0.6 * random.normal(size=x.shape[1]) * (random.random(x.shape[1]) < 0.3)
        self.x = x[np.argsort(-random.exponential(size=count) / np.exp(x @ effects))]
        self.event, self.sds = random.random(count) < 0.5, x.std(axis=0)
        dead = self.x[self.event]
        rates = np.where(np.arange(x.shape[1]) < flags, dead.mean(axis=0), np.nan)
        self.guess = Guess(np.cov(dead.T, ddof=0) * len(dead), rates, len(dead))
        self.lambdas = np.abs(self.at(0 * effects).score / self.sds).max() * np.geomspace(1, 0.01, 40)

    def at(self, beta):
        risk = np.exp(eta := self.x @ beta)
        at_risk = np.cumsum(risk)
        expected = risk * np.cumsum((self.event / at_risk)[::-1])[::-1]
        means = (np.cumsum(risk[:, None] * self.x, axis=0) / at_risk[:, None])[self.event]
        information = self.x.T @ (expected[:, None] * self.x) - means.T @ means
        return Exact(self.event @ (eta - np.log(at_risk)), (self.event - expected) @ self.x, information)

    def path(self, **options):
        penalty, answers = Penalty(self.sds, 0 * self.sds), None
        solver = penalised_path(self.guess, penalty, self.lambdas, self.sds, tol=TOL, max_iter=200, **options)
        try:
            while True:
                betas, exact = solver.send(answers)
                answers = [self.at(beta) if exact else self.at(beta)[:2] for beta in betas]
        except StopIteration as finished:
            return finished.value


@pytest.mark.parametrize("options", [{}, {"look_ahead": True, "abreast": 2}, {"abreast": 12}])
@pytest.mark.parametrize("shape", [(2000, 20, 5), (150, 15, 15), (60, 30, 40)])
def test_every_point_is_as_near_the_optimum_as_estimated(shape, options):
    patients = Patients(*shape, seed=1)
    path = patients.path(**options)
    assert path.converged
    for beta, loglik, value in zip(path.betas, path.logliks, patients.lambdas, strict=True):
        true, score, information = patients.at(beta)
        information += 1e-9 * np.eye(len(beta))
        optimum = solve_lasso(information, score + information @ beta, value * patients.sds, beta)
        assert np.abs((optimum - beta) * patients.sds).max() < 2 * TOL
        assert loglik == pytest.approx(true, rel=1e-10)


def test_going_abreast_saves_passes():
    patients = Patients(2000, 20, 2, seed=2)
    assert 4 * patients.path(abreast=12).passes < patients.path().passes


def test_the_score_gives_a_flag_its_information_far_from_the_optimum():
    patients = Patients(4000, 8, 0, seed=4)
    _, score, information = patients.at(np.full(8, -0.5))
    assert np.max(np.diag(patients.guess.information) / np.diag(information)) > 1.5
    assert np.diag(Curvature(patients.guess).between(score, score)) == pytest.approx(np.diag(information), rel=0.05)


def test_a_path_ends_where_it_is_told_to_though_later_points_are_under_way():
    path = Patients(300, 5, 2, seed=3).path(abreast=12, finished=lambda path: len(path.betas) == 7)
    assert len(path.betas) == len(path.logliks) == 7
