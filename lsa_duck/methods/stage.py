"""Putting fits and their losses together as a stage, with its choice of penalty."""

from typing import Any

import numpy as np

from lsa_duck.design.build import Design
from lsa_duck.errors import OptionError
from lsa_duck.methods.cox import Summary
from lsa_duck.methods.held_out import unseen_levels
from lsa_duck.methods.problem import Problem
from lsa_duck.settings.study import Study
from lsa_duck.solvers.choice import TIE_TOLERANCE, choose
from lsa_duck.stored.results import Choice, Fit, Stage


def make_fit(problem: Problem, design: Design, path: np.ndarray, **found: Any) -> Fit:
    return Fit(
        fold=problem.held_out(design),
        patients=design.census.patients,
        events=design.census.events,
        preprocessing=design.recipe,
        path=problem.widened(design, path),
        **found,
    )


def summary_fields(problem: Problem, design: Design, summary: Summary) -> dict[str, Any]:
    """An unpenalised fit's part of a `Fit`."""
    return {name: getattr(summary, name) for name in ("loglik", "statistic", "passes", "rows", "digest")} | {
        "b": problem.widened(design, summary.b),
        "V": problem.widened(design, problem.widened(design, summary.V).T),
        "converged": True,
    }


def fold_weights(problem: Problem, metric: str) -> np.ndarray:
    """The priority lasso's deviances count each fold by its weight. Every other loss counts folds alike."""
    *folds, full = problem.designs
    return np.array([full.weight - fold.weight if metric.endswith("_deviance") else 1.0 for fold in folds])


def allowed_by(max_coef: int | None, full: Fit) -> np.ndarray | None:
    """The grid values at which the fit to all patients keeps at most `max_coef` coefficients."""
    return None if max_coef is None else np.count_nonzero(full.path, axis=1) <= max_coef


def make_stage(
    problem: Problem,
    fits: list[Fit],
    grid: np.ndarray,
    *,
    solver: Any,
    metric: Any = "deviance",
    max_coef: int | None = None,
) -> Stage:
    *folds, full = fits
    for fit, unseen in zip(folds, unseen_levels(problem).values()):
        fit.unseen = unseen
    weights = fold_weights(problem, metric)
    if max_coef is not None and np.count_nonzero(full.path[0]) > max_coef:
        raise OptionError(f"No penalizer in the grid leaves at most {max_coef} coefficients. Add a larger one.")
    choice = choose(np.array([fit.loss for fit in folds]), weights, allowed_by(max_coef, full))
    chosen = choice.selected(problem.study.choice.select if max_coef is None else "min")
    return Stage(
        solver=solver,
        metric=metric,
        candidates=problem.candidates,
        tie_tolerance=TIE_TOLERANCE,
        fold_weights=weights,
        mean_loss=choice.mean,
        loss_se=choice.se,
        coefficients=full.path[chosen].copy(),
        folds=folds,
        full=full,
        grid=grid,
        choice=Choice(*grid[[chosen, choice.best, choice.one_se]].tolist()),
    )


def studied_at(study: Study, value: float | None) -> Study:
    """The study with a grid of one value, if one is given."""
    if value is None:
        return study
    return study.replace(fractions=[min(value, 1.0)], penalizers=None if study.choice.method == "lsa" else [value])


def held_at(stage: Stage, value: float | None) -> Stage:
    """The stage with that value selected, whatever its losses say."""
    if value is not None and stage.solver == "lsa":
        stage.choice.selected = value
        stage.coefficients = stage.full.path[stage.chosen]
    return stage
