"""How far the least-squares approximation lies from the exact likelihood under the same adaptive penalty."""

import numpy as np

from lsa_duck.methods.elastic_net import fit_paths
from lsa_duck.methods.held_out import Loss, score_fold
from lsa_duck.methods.problem import Problem
from lsa_duck.methods.progress import step
from lsa_duck.methods.whole_terms import groups_of
from lsa_duck.settings.concerns import NetSettings
from lsa_duck.solvers.proximal import Penalty
from lsa_duck.stored.results import Comparison, Stage


def compare_exact(problem: Problem, stage: Stage, net: NetSettings) -> Comparison:
    """Each sample minimises −loglik / m + lambda * sum(q * |beta|), with its own q and lambda at r*."""
    step("Fitting the exact likelihood with the same penalty")
    designs, penalties, grids = problem.designs, [], []
    for design, fit in zip(designs, stage.fits):
        assert fit.q is not None and fit.lambda_max is not None
        ones, groups = np.ones(design.matrix.width), groups_of(design.recipe, np.ones(design.matrix.width))
        scale = design.recipe.sds if problem.terms.standardize else ones.copy()
        for columns, _ in groups:
            scale[columns] = 1.0
        penalties.append(Penalty(fit.patients * fit.q[problem.positions(design)] * scale, 0 * ones, groups))
        grids.append(stage.grid[[stage.chosen]] * fit.lambda_max)
    paths = fit_paths(problem, designs, penalties, grids, net)
    losses = [
        score_fold(problem, design.matrix, fold, np.array(path.betas), Loss("deviance"))[0][0]
        for design, fold, path in zip(designs, problem.cohort.folds, paths)
    ]
    assert stage.full.V is not None
    exact, kept = problem.widened(problem.whole, paths[-1].betas[0]), problem.positions(problem.whole)
    both = list(zip(stage.candidates, stage.coefficients, exact))
    return Comparison(
        coefficients=exact,
        largest_difference=float(
            np.max(np.abs(exact - stage.coefficients)[kept] / np.sqrt(np.diag(stage.full.V))[kept])
        ),
        only_lsa=[name for name, approximate, true in both if approximate and not true],
        only_exact=[name for name, approximate, true in both if true and not approximate],
        loss=np.array(losses),
        converged=all(path.converged for path in paths),
    )
