"""The exact elastic-net Cox model, for several samples at once.

It minimises −loglik / n + lambda * sum(factor * (l1_ratio * |b| + (1 − l1_ratio) * b² / 2)), where n is the
total weight and b belongs to columns over their standard deviation (weighted, over n). A whole term of k
columns counts once, with the standard deviation of their sum for |b|, and its lasso part times the root of k.
"""

import warnings
from collections.abc import Callable, Generator
from typing import Any

import numpy as np

from lsa_duck.design.build import Design
from lsa_duck.errors import OptionError
from lsa_duck.methods.conditioning import Basis
from lsa_duck.methods.cox import refuse_inestimable
from lsa_duck.methods.problem import Problem
from lsa_duck.methods.whole_terms import groups_of, is_forced
from lsa_duck.risk.likelihood import scores
from lsa_duck.settings.concerns import NetSettings
from lsa_duck.solvers.curvature import Guess
from lsa_duck.solvers.group_lasso import shares
from lsa_duck.solvers.newton import Asked
from lsa_duck.solvers.proximal import Path, Penalty

LONG_PATH = 20  # penalties, which lie near enough to share passes, and repay an exact information matrix
MOST_ABREAST = 12


def spreads(design: Design) -> np.ndarray:
    return design.recipe.sds * np.sqrt(1 - 1 / design.census.rows)


def penalty_of(problem: Problem, design: Design, l1_ratio: float) -> Penalty:
    scale = spreads(design) if problem.terms.standardize else np.ones(design.matrix.width)
    variables = problem.cohort.variables
    factors = np.array(
        [
            1.0 if c.is_code else np.prod([variables[v].settings.penalty_factor for v in c.term])
            for c in design.recipe.columns
        ]
    )
    factors[is_forced(design.recipe)] = 0
    if not factors.any():
        raise OptionError("Every candidate is forced in, so nothing is penalised. Use CoxPH for that model.")
    groups = groups_of(design.recipe, np.full(len(scale), (1 - 1 / design.census.rows) ** -0.5))
    for columns, _ in groups:
        scale[columns], factors[columns] = 1.0, factors[columns].mean()
    # As in glmnet, the factors are scaled to a mean of 1.
    weights = design.weight * factors / factors.mean()
    l1 = l1_ratio * weights * scale / np.sqrt(shares(len(scale), groups))
    return Penalty(l1, (1 - l1_ratio) * weights * scale**2, groups)


def largest_penalizer(problem: Problem, design: Design, net: NetSettings) -> float:
    """The penalizer at which the lasso's first penalised coefficient leaves 0."""
    lasso = penalty_of(problem, design, 1.0)
    beta = np.zeros(design.matrix.width)
    if not lasso.l1.all():
        beta = fit_paths(problem, [design], [lasso], [np.array([1e100])], net)[0].betas[0]
    ((_, score),) = scores(problem.table, [(design.matrix, beta)])
    return lasso.holding(score)


def refuse_unpenalised(problem: Problem, design: Design, free: np.ndarray) -> None:
    """The columns that are `free` of any penalty must be estimable."""
    refuse_inestimable(problem, [design], {design.recipe.columns[j].name for j in np.flatnonzero(free)})


def warn_unconverged(problem: Problem, design: Design, net: NetSettings) -> None:
    warnings.warn(
        f"The fit to {problem.describe(design)} did not converge in {net.max_iter:,} passes. "
        "Raise max_iter or tol, or use a larger penalizer.",
        stacklevel=3,
    )


def fit_paths(
    problem: Problem,
    designs: list[Design],
    penalties: list[Penalty],
    grids: list[np.ndarray],
    net: NetSettings,
    *,
    end_early: bool = False,
) -> list[Path]:
    """With `end_early`, all paths end where the last design's stops gaining likelihood, as glmnet's do."""
    for design, penalty, grid in zip(designs, penalties, grids):
        refuse_unpenalised(problem, design, penalty.free | (grid[-1] == 0))
    length = len(grids[-1])

    def leads(path: Path) -> bool:
        nonlocal length
        gains = np.array(path.logliks) - path.logliks[0]
        if end_early and len(gains) > 5 and gains[-1] - gains[-5] < 1e-3 * gains[-1]:
            length = len(gains)
        return follows(path)

    def follows(path: Path) -> bool:
        return len(path.betas) >= length

    ends = [follows] * (len(designs) - 1) + [leads]
    jobs, abreast = zip(designs, problem.guesses(designs), penalties, grids, ends), _abreast(problem, len(designs))
    paths = problem.solve(designs, [_solver(problem, net, abreast, *job) for job in jobs])
    for design, path in zip(designs, paths):
        del path.betas[length:], path.logliks[length:]
        if not path.converged:
            warn_unconverged(problem, design, net)
    return paths


def _abreast(problem: Problem, samples: int) -> int:
    """How many penalties of each sample a pass takes. More need fewer passes, but each needs a few more steps."""
    shape, rows = problem.table.engine.shape, problem.table.size
    if rows <= shape.few_rows:
        return MOST_ABREAST
    if rows >= shape.rows_per_core and not shape.in_layers:  # Scanning is the cost, and not the number of passes.
        return 1
    return max(1, min(4, shape.models_per_scan // samples))


def _solver(
    problem: Problem,
    net: NetSettings,
    abreast: int,
    design: Design,
    guess: Guess,
    penalty: Penalty,
    grid: np.ndarray,
    finished: Callable[[Path], bool],
) -> Generator[Asked, Any, Path]:
    # Along a path, `tol` need only hold for the optimality conditions. With rare events those move less than
    # the coefficients do, by about the events' share of the rows.
    slack = min(10.0, design.census.rows / design.events) if len(grid) > 1 else 1.0
    return Basis(design.recipe, guess.information).penalised_path(
        guess,
        penalty,
        grid,
        spreads(design),
        tol=slack * net.tolerance,
        max_iter=net.max_iter,
        abreast=abreast if len(grid) >= LONG_PATH else 1,
        look_ahead=len(grid) >= LONG_PATH and abreast < MOST_ABREAST,
        finished=finished,
    )
