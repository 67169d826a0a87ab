"""The adaptive least-squares approximation to a Cox fit: equations (1) and (2) of docs/method.md."""

from dataclasses import dataclass

import numpy as np

from lsa_duck.solvers.linear import inverse
from lsa_duck.solvers.quadratic_lasso import lasso_path


@dataclass(frozen=True)
class Approximation:
    """On the working scale, where each column is divided by `scale`."""

    scale: np.ndarray
    b: np.ndarray
    H: np.ndarray  # the information per patient
    q: np.ndarray  # adaptive weights, with mean 1
    floor: float
    lambda_max: float

    @classmethod
    def of(
        cls, b: np.ndarray, covariance: np.ndarray, patients: int, sds: np.ndarray, standardize: bool
    ) -> "Approximation":
        scale = sds if standardize else np.ones(len(b))
        information = inverse(covariance * np.outer(scale, scale), floor=0)
        if information is None:
            raise np.linalg.LinAlgError("the covariance is not positive definite")
        weights = 1 / np.maximum(np.abs(b * scale), 1 / patients)
        q, hessian = weights / weights.mean(), information / patients
        return cls(scale, b * scale, hessian, q, 1 / patients, float(np.max(np.abs(hessian @ (b * scale)) / q)))

    def path(self, fractions: np.ndarray, solver: str = "active-set") -> np.ndarray:
        """A row of coefficients, in original units, for each of the descending fractions of lambda_max.

        Each minimises d' H d / 2 + lambda * sum(q * |beta|), where d = beta − b. That is 0 at a fraction
        of 1 and b at a fraction of 0.
        """
        path = np.zeros((len(fractions), len(self.b)))
        inside = (fractions > 0) & (fractions < 1)
        if self.lambda_max == 0:
            return path
        lambdas = fractions[inside] * self.lambda_max
        if solver == "glmnet" and inside.any():
            from lsa_duck.solvers.glmnet import glmnet_path

            path[inside] = glmnet_path(self.H, self.b, self.q, lambdas)
        else:
            path[inside] = lasso_path(self.H, self.H @ self.b, self.q, lambdas)
        path[fractions == 0] = self.b
        return path / self.scale
