"""The adaptive least-squares approximation to a Cox fit: equations (1) and (2) of docs/method.md."""

from dataclasses import dataclass

import numpy as np

from lsa_duck.errors import OptionError
from lsa_duck.methods.whole_terms import groups_of, is_forced
from lsa_duck.solvers.group_lasso import Group, lasso_path, pulls, shares, sizes
from lsa_duck.solvers.linear import inverse
from lsa_duck.stored.recipe import Recipe


@dataclass(frozen=True)
class Approximation:
    """On the working scale, where each column is divided by `scale`."""

    scale: np.ndarray
    b: np.ndarray
    H: np.ndarray  # the information per patient
    groups: list[Group]
    sizes: np.ndarray  # |b|, or in each column of a whole term the SD of their sum
    q: np.ndarray  # adaptive weights: 0 in a forced column, with a mean of 1 over the others
    floor: float
    start: np.ndarray  # the fit of the forced columns alone
    lambda_max: float

    @classmethod
    def of(
        cls, b: np.ndarray, covariance: np.ndarray, patients: int, recipe: Recipe, standardize: bool
    ) -> "Approximation":
        scale = recipe.sds if standardize else np.ones(len(b))
        information = inverse(covariance * np.outer(scale, scale), floor=0)
        if information is None:
            raise np.linalg.LinAlgError("the covariance is not positive definite")
        b, hessian, groups, forced = b * scale, information / patients, groups_of(recipe, scale), is_forced(recipe)
        size, start = sizes(b, groups), np.zeros(len(b))
        # By chance alone a whole term's squared size grows with its columns, so its weight does too.
        weights = np.where(forced, 0.0, 1 / np.maximum(size, 1 / patients) / shares(len(b), groups))
        q = weights if forced.all() else weights / weights[~forced].mean()
        start[forced] = np.linalg.solve(hessian[np.ix_(forced, forced)], (hessian @ b)[forced])
        lambda_max = np.max(pulls(hessian @ (b - start), groups)[~forced] / q[~forced], initial=0.0)
        return cls(scale, b, hessian, groups, size, q, 1 / patients, start, float(lambda_max))

    def path(self, fractions: np.ndarray, solver: str = "active-set") -> np.ndarray:
        """A row of coefficients, in original units, for each of the descending fractions of lambda_max.

        Each minimises d' H d / 2 + lambda * sum(q * size), where d = beta − b. That is `start` at a fraction
        of 1 and b at a fraction of 0.
        """
        path = np.tile(self.start, (len(fractions), 1))
        inside = (fractions > 0) & (fractions < 1) & (self.lambda_max > 0)
        lambdas = fractions[inside] * self.lambda_max
        if solver == "glmnet" and self.groups:
            raise OptionError("glmnet cannot select a spline or a factor whole. Leave out --solver glmnet.")
        if solver == "glmnet" and inside.any():
            from lsa_duck.solvers.glmnet import glmnet_path

            # It scales the weights to a mean of 1 over all columns.
            path[inside] = glmnet_path(self.H, self.b, self.q / self.q.mean(), lambdas * self.q.mean())
        else:
            path[inside] = lasso_path(self.H, self.H @ self.b, self.q, lambdas, self.groups)
        path[fractions == 0] = self.b
        return path / self.scale
