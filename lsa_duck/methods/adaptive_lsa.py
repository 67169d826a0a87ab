"""Cross-validated adaptive LSA: a Cox fit for each sample, a path from each, and the fraction that predicts best."""

from collections.abc import Callable

import numpy as np

from lsa_duck.methods.approximation import Approximation
from lsa_duck.methods.cache import Cache
from lsa_duck.methods.cox import fit_cox, refuse_inestimable
from lsa_duck.methods.held_out import score_fold
from lsa_duck.methods.problem import Problem
from lsa_duck.methods.stage import make_fit, make_stage, summary_fields
from lsa_duck.methods.supplied import OwnFit, accept
from lsa_duck.solvers.choice import choose
from lsa_duck.stored.results import Stage

FRACTIONS = np.append(np.logspace(0, -6, 100), 0.0)


def select_by_lsa(
    problem: Problem,
    say: Callable[[str], None],
    *,
    cache: Cache | None = None,
    own_fit: OwnFit | None = None,
    max_coef: int | None = None,
) -> Stage:
    """`problem` has a design for each fold and then one for all patients. `own_fit` can replace only the last."""
    study, designs, folds = problem.study, problem.designs, list(problem.cohort.folds)
    refuse_inestimable(problem, designs)
    accepted = accept(problem, designs[-1], own_fit) if own_fit else None
    say(f"Fitting {len(designs) - bool(accepted)} Cox models of {len(problem.candidates):,} coefficients")
    summaries = [*fit_cox(problem, designs[:-1], cache), accepted[0]] if accepted else fit_cox(problem, designs, cache)
    approximations = [
        Approximation.of(summary.b, summary.V, design.census.patients, design.recipe.sds, study.terms.standardize)
        for summary, design in zip(summaries, designs)
    ]

    each = problem.table.engine.each

    def cross_validate(fractions: np.ndarray) -> tuple[list[np.ndarray], list]:
        say(f"Scoring {len(fractions)} fractions on each held-out fold")
        paths = each(lambda approximation: approximation.path(fractions, study.lsa.solver), approximations)
        jobs = [(design.matrix, fold, path) for design, fold, path in zip(designs, folds, paths)]
        return paths, each(lambda job: score_fold(problem, *job, "deviance"), jobs)

    fractions = np.unique([*study.lsa.fractions, 0.0])[::-1] if study.lsa.fractions else FRACTIONS
    paths, scored = cross_validate(fractions)
    refined = len(fractions) > 1 and choose(np.array([loss for loss, _ in scored])).best == len(fractions) - 2
    if refined:
        fractions = refine(fractions)
        paths, scored = cross_validate(fractions)

    fits = [
        make_fit(
            problem,
            design,
            path,
            q=problem.widened(design, own.q),
            lambda_max=own.lambda_max,
            floor=own.floor,
            floored=[name for name, size in zip(design.recipe.names, np.abs(own.b)) if size < own.floor],
            **summary_fields(problem, design, summary),
        )
        for design, summary, own, path in zip(designs, summaries, approximations, paths)
    ]
    for fit, (loss, census) in zip(fits, scored):
        fit.loss, fit.held_out = loss, census
    fits[-1].supplied = accepted[1] if accepted else None
    stage = make_stage(problem, fits, fractions, solver="lsa", max_coef=max_coef)
    stage.refined = refined
    return stage


def refine(fractions: np.ndarray) -> np.ndarray:
    """The grid with 4 more values just above its smallest positive one, and 20 over the two decades below."""
    smallest = fractions[-2]
    above = np.geomspace(fractions[-3], smallest, 6)[1:-1] if len(fractions) > 2 else np.empty(0)
    return np.unique([*fractions, *above, *smallest * np.logspace(0, -2, 21)])[::-1]
