"""Checks that need only the stored numbers: adaptive weights, paths, and the choice of penalty."""

import numpy as np

from lsa_duck.audit.distance import relative
from lsa_duck.settings.study import Study
from lsa_duck.solvers.choice import TIE_TOLERANCE, choose
from lsa_duck.solvers.linear import inverse
from lsa_duck.solvers.quadratic_lasso import violation
from lsa_duck.stored.results import Fit, Stage


def check_approximation(stage: Stage, fit: Fit, study: Study) -> dict[str, float]:
    """Equations (1) and (2) from the fit's own b and V.

    They are written out here, and not taken from models/lsa.py, so that a fault there cannot pass its own check.
    """
    failed = {"weights": np.inf, "path": np.inf}
    if fit.b is None or fit.V is None or fit.q is None or not set(fit.preprocessing.names) <= set(stage.candidates):
        return failed
    own = fit.positions(stage.candidates)
    scale = fit.preprocessing.sds if study.terms.standardize else np.ones(len(own))
    information = inverse(fit.V[np.ix_(own, own)] * np.outer(scale, scale), floor=0)
    if information is None or np.delete(fit.path, own, axis=1).any():
        return failed
    b, hessian, floor = fit.b[own] * scale, information / fit.patients, 1 / fit.patients
    q = 1 / np.maximum(np.abs(b), floor)
    q /= q.mean()
    lambda_max = np.max(np.abs(hessian @ b) / q)
    path = fit.path[:, own] * scale
    missed = violation((b - path) @ hessian, path, np.outer(stage.grid * lambda_max, q))
    return {
        "weights": float(
            np.max([relative(q, fit.q[own]), relative(lambda_max, fit.lambda_max), relative(floor, fit.floor)])
        ),
        "path": float(np.max(missed / np.maximum(np.abs(hessian) @ np.abs(b), 1e-300))),
    }


def selection_discrepancies(stage: Stage, study: Study) -> float:
    max_coef = next((block.max_coef for block in study.priority.blocks if block.name == stage.block), None)
    if stage.solver == "unpenalised":
        max_coef = None
    allowed = None if max_coef is None else np.count_nonzero(stage.full.path, axis=1) <= max_coef
    weighted = stage.metric.endswith("_deviance")
    choice = choose(stage.losses, stage.fold_weights if weighted else None, allowed)
    selected = choice.selected(study.choice.select if max_coef is None else "min")
    agreements = [
        stage.marks == (selected, choice.best, choice.one_se),
        stage.choice.selected == stage.grid[selected],
        relative(choice.mean, stage.mean_loss, 1.0) < 1e-12,
        stage.tie_tolerance == TIE_TOLERANCE,
        bool(np.all(np.diff(stage.grid) < 0)),
    ]
    return float(agreements.count(False))
