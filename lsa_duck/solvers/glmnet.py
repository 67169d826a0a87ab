"""Equation (1) by glmnet, set up as the method prescribes. It needs the `glmnet` extra."""

import numpy as np

from lsa_duck.errors import FitError, OptionError


def require_glmnet() -> None:
    try:
        import glmnet  # noqa: F401
    except ImportError:
        raise OptionError("--solver glmnet needs an extra. In the project's folder: pip install '.[glmnet]'") from None


def glmnet_path(hessian: np.ndarray, b: np.ndarray, q: np.ndarray, lambdas: np.ndarray) -> np.ndarray:
    """A Gaussian lasso of X b on X = sqrt(p) chol(H), with no intercept and no standardisation."""
    from glmnet import GaussNet
    from glmnet.paths.fastnet import FastNetControl

    if len(b) == 1:
        # glmnet needs two rows. A mirror image of the problem beside it leaves the solution unchanged.
        return glmnet_path(np.eye(2) * hessian, np.append(b, -b), np.tile(q, 2), lambdas)[:, :1]
    x = np.sqrt(len(b)) * np.linalg.cholesky(hessian).T
    control = FastNetControl(fdev=0, devmax=1, thresh=1e-20, maxit=10**8)
    fit = GaussNet(
        alpha=1,
        fit_intercept=False,
        standardize=False,
        penalty_factor=q.copy(),
        lambda_values=lambdas.copy(),
        control=control,
    ).fit(np.asfortranarray(x), x @ b)
    if len(fit.coefs_) != len(lambdas):
        raise FitError(f"glmnet returned {len(fit.coefs_)} of {len(lambdas)} penalties. Use the default solver.")
    return np.asarray(fit.coefs_)
