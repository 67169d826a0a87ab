import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lsa_duck.engine.connect import connect
from lsa_duck.engine.templates import total
from lsa_duck.methods.adaptive_lsa import FRACTIONS
from lsa_duck.methods.approximation import Approximation
from lsa_duck.settings.concerns import EngineSettings
from lsa_duck.solvers.choice import choose
from lsa_duck.solvers.quadratic_lasso import solve_lasso
from lsa_duck.stored.recipe import Column, Recipe


def recipe(sds):
    return Recipe([], {}, [Column(f"x{j}", [], sd=sd) for j, sd in enumerate(sds)])


def approximation(seed, width):
    random = np.random.default_rng(seed)
    x = random.standard_normal((width + 5, width)) + 2 * random.standard_normal((width + 5, 1))
    return Approximation.of(
        random.standard_normal(width), np.linalg.inv(x.T @ x), 500, recipe(random.uniform(0.1, 9, width)), True
    )


@pytest.mark.parametrize("seed", range(20))
def test_every_point_of_a_path_meets_the_optimality_conditions(seed):
    lsa = approximation(seed, 1 + 2 * seed)
    path = lsa.path(FRACTIONS) * lsa.scale
    pull, limit = (lsa.b - path) @ lsa.H, np.outer(FRACTIONS * lsa.lambda_max, lsa.q)
    assert len(path) == 101 and not path[0].any() and path[1].any()
    assert (np.abs(pull) <= limit + 1e-11).all()
    assert_allclose(pull[path != 0], (limit * np.sign(path))[path != 0], rtol=0, atol=1e-11)


def test_a_diagonal_lasso_is_the_soft_threshold_from_any_start():
    solution = solve_lasso(
        np.diag([2.0, 1, 4]), np.array([3.0, -0.5, -6]), np.array([1.0, 1, 0]), np.array([-9.0, 9, 9])
    )
    assert_allclose(solution, [1, 0, -1.5], rtol=1e-15)


def test_zero_coefficients_meet_the_floor_and_give_the_all_zero_path():
    lsa = Approximation.of(np.zeros(2), np.eye(2), 10, recipe(np.ones(2)), True)
    assert lsa.lambda_max == 0
    assert_array_equal(lsa.path(FRACTIONS), np.zeros((101, 2)))
    assert_allclose(Approximation.of(np.array([0.01, 0.4]), np.eye(2), 10, recipe(np.ones(2)), True).q, [1.6, 0.4])


@pytest.mark.parametrize("width", [1, 12])
def test_glmnet_gives_the_same_path(width):
    pytest.importorskip("glmnet", reason="needs the glmnet extra")
    lsa = approximation(0, width)
    assert_allclose(lsa.path(FRACTIONS, "glmnet"), lsa.path(FRACTIONS), rtol=0, atol=1e-7)


def test_ties_go_to_the_stronger_penalty_and_the_standard_error_is_of_the_mean():
    means = np.array([3.0, 1.7, 1.5, 1.0 + 1e-12, 1.0])
    choice = choose(means + np.array([[-1.0], [0], [1]]))
    assert (choice.best, choice.one_se) == (3, 2)
    assert_allclose(choice.se, 1 / np.sqrt(3))


def test_a_sum_longer_than_the_parsers_depth_limit_runs():
    with connect(EngineSettings()) as engine:
        assert engine.connection.sql(f"select {total(['1e0'] * 3000)}").fetchall() == [(3000.0,)]
