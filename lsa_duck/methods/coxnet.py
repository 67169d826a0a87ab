"""Cross-validating the exact elastic net, or an unpenalised model, over one grid for all folds."""

from collections.abc import Callable

import numpy as np

from lsa_duck.design.build import Design
from lsa_duck.methods.cox import fit_cox
from lsa_duck.methods.elastic_net import fit_paths, largest_penalizer, penalty_of
from lsa_duck.methods.held_out import score_fold
from lsa_duck.methods.problem import Problem
from lsa_duck.methods.stage import make_fit, make_stage, summary_fields
from lsa_duck.solvers.proximal import Path
from lsa_duck.stored.results import Fit, Stage


def penalizer_grid(problem: Problem, count: int, eps: float, least_l1_ratio: float = 0.01) -> np.ndarray:
    """The study's own grid or, from all patients, `count` values from lambda_max down to `eps` times it."""
    if problem.study.net.penalizers:
        return np.unique(problem.study.net.penalizers)[::-1]
    # Nudged up, so that rounding cannot leave a coefficient of 1e-17 in the null model.
    return (1 + 1e-12) * largest_penalizer(problem, problem.designs[-1], least_l1_ratio) * np.geomspace(1, eps, count)


def select_exactly(
    problem: Problem,
    say: Callable[[str], None],
    grid: np.ndarray,
    metric: str,
    *,
    end_early: bool = False,
    max_coef: int | None = None,
) -> Stage:
    designs = problem.designs
    say(f"Fitting {len(designs)} exact paths of {len(problem.candidates):,} coefficients")
    penalties = [penalty_of(problem, design, problem.study.net.l1_ratio) for design in designs]
    paths = fit_paths(problem, designs, penalties, [grid] * len(designs), end_early=end_early)
    grid = grid[: len(paths[-1].betas)]
    say(f"Scoring {len(grid)} penalizers on each held-out fold")

    def scored(design: Design, path: Path) -> Fit:
        betas, (rows, digest) = np.array(path.betas), problem.table.census(design.folds)
        fit = make_fit(problem, design, betas, rows=rows, digest=digest, converged=path.converged, passes=path.passes)
        if fit.fold is not None:
            fit.loss, fit.held_out = score_fold(problem, design.matrix, fit.fold, betas, metric, path.logliks)
        return fit

    fits = problem.table.engine.each(lambda own: scored(*own), zip(designs, paths))
    stage = make_stage(problem, fits, grid, solver="exact", metric=metric, max_coef=max_coef)
    for fit, path in zip(fits, paths):
        fit.loglik = path.logliks[stage.chosen]
    return stage


def cross_validate_unpenalised(problem: Problem, metric: str) -> Stage:
    fits: list[Fit] = []
    for design, summary in zip(problem.designs, fit_cox(problem, problem.designs)):
        fit = make_fit(problem, design, summary.b[None], **summary_fields(problem, design, summary))
        if fit.fold is not None:
            fit.loss, fit.held_out = score_fold(problem, design.matrix, fit.fold, summary.b[None], metric)
        fits.append(fit)
    return make_stage(problem, fits, np.zeros(1), solver="unpenalised", metric=metric)
