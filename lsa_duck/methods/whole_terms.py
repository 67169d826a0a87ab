"""A recipe's forced columns and whole terms, as the solvers take them."""

import numpy as np

from lsa_duck.solvers.group_lasso import Group
from lsa_duck.stored.recipe import Recipe


def is_forced(recipe: Recipe) -> np.ndarray:
    return np.isin(recipe.names, recipe.forced)


def groups_of(recipe: Recipe, scale: np.ndarray) -> list[Group]:
    """For the coefficients of columns that are divided by `scale`."""
    position = {name: j for j, name in enumerate(recipe.names)}
    return [
        Group(columns, np.linalg.cholesky(term.covariance).T / scale[columns])
        for term in recipe.whole_terms
        for columns in [np.array([position[name] for name in term.columns])]
    ]
