"""The one fit-and-score loop. A method supplies a grid, each training sample's path over it, and the name of a loss."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lsa_duck.design.build import Design
from lsa_duck.errors import OptionError
from lsa_duck.inference.robust import needs_robust, robust_covariance
from lsa_duck.methods.cox import Summary
from lsa_duck.methods.held_out import Loss, score_fold, unseen_levels
from lsa_duck.methods.problem import Problem
from lsa_duck.methods.progress import step
from lsa_duck.solvers.choice import TIE_TOLERANCE, choose
from lsa_duck.solvers.choice import Choice as Positions
from lsa_duck.stored.counts import Census
from lsa_duck.stored.results import Choice, Fit, Solver, Stage


class SamplePath(NamedTuple):
    betas: np.ndarray  # a row for each grid value, over the design's own columns
    details: dict[str, Any]  # fields of the stored Fit
    logliks: list[float] | None = None  # of the training sample at each row, if the solver has them
    scored: tuple[np.ndarray, Census] | None = None  # as `score_fold` gives it, if the method had to know


class Judge(NamedTuple):
    """How a penalty is chosen. `max_coef` allows only those at which the fit to all patients keeps so many."""

    weights: np.ndarray  # of the folds
    rule: str
    max_coef: int | None

    def choose(self, losses: np.ndarray, whole_path: np.ndarray) -> tuple[Positions, int]:
        """The positions that stand out, and the one that is selected."""
        allowed = np.count_nonzero(whole_path, axis=1) <= (np.inf if self.max_coef is None else self.max_coef)
        if not allowed[0]:
            raise OptionError(
                f"No penalizer in the grid leaves at most {self.max_coef} coefficients. Add a larger one."
            )
        choice = choose(losses, self.weights, allowed)
        return choice, choice.selected(self.rule if self.max_coef is None else "min")


class PathMethod(ABC):
    """A way to fit every training sample along a grid of penalties. An instance serves one problem."""

    solver: ClassVar[Solver]
    penalised: ClassVar[bool] = False  # whether it can fit columns that an unpenalised Cox model could not
    loss: Loss
    stopped: str | None = None  # why the paths ended early, if that was for their losses or their size

    @abstractmethod
    def grid(self, problem: Problem) -> np.ndarray:
        """The penalties, strongest first."""

    @abstractmethod
    def paths(self, problem: Problem, grid: np.ndarray) -> list[SamplePath]:
        """One for each of the problem's designs. All may end early, at the same value."""

    def judged_paths(self, problem: Problem, grid: np.ndarray, judge: Judge) -> list[SamplePath]:
        """The same, for a method whose effort follows the choice."""
        return self.paths(problem, grid)

    def refined(self, grid: np.ndarray, best: int) -> np.ndarray | None:
        """A finer grid, if the best position calls for one."""
        return None


def cross_validate(
    problem: Problem, method: PathMethod, rule: str, *, max_coef: int | None = None, only: float | None = None
) -> Stage:
    """Fit each split's training sample, score its test fold, and select by `rule`; or at the one penalty `only`."""
    weights = method.loss.fold_weights(problem)
    judge = Judge(weights, rule, max_coef if only is None else None)
    grid = method.grid(problem) if only is None else np.array([only])
    paths, folds, full = _fit_and_score(problem, method, grid, judge)
    finer = None if only is not None else method.refined(grid, choose(_losses(folds), weights).best)
    if finer is not None:
        paths, folds, full = _fit_and_score(problem, method, grid := finer, judge)

    choice, chosen = judge.choose(_losses(folds), full.path)
    for fit, unseen in zip(folds, unseen_levels(problem).values()):
        fit.unseen = unseen
    for fit, path in zip([*folds, full], paths):
        fit.loglik = path.logliks[chosen] if path.logliks else fit.loglik
    if full.b is not None and full.V is not None and needs_robust(problem.cohort):
        kept = problem.positions(problem.whole)
        robust = robust_covariance(problem.table, problem.whole, full.b[kept], full.V[np.ix_(kept, kept)])
        full.robust_V = problem.widened_square(problem.whole, robust)
    return Stage(
        solver=method.solver,
        metric=method.loss.metric,
        candidates=problem.candidates,
        grid=grid[: len(full.path)],
        choice=Choice(*grid[[chosen, choice.best, choice.one_se]].tolist()),
        refined=finer is not None,
        stopped=method.stopped,
        tie_tolerance=TIE_TOLERANCE,
        fold_weights=weights,
        mean_loss=choice.mean,
        loss_se=choice.se,
        coefficients=full.path[chosen].copy(),
        folds=folds,
        full=full,
    )


def summary_details(problem: Problem, design: Design, summary: Summary) -> dict[str, Any]:
    """An unpenalised fit's fields of a Fit."""
    return {name: getattr(summary, name) for name in ("loglik", "statistic", "passes", "rows", "digest")} | {
        "b": problem.widened(design, summary.b),
        "V": problem.widened_square(design, summary.V),
        "converged": True,
    }


def _fit_and_score(
    problem: Problem, method: PathMethod, grid: np.ndarray, judge: Judge
) -> tuple[list[SamplePath], list[Fit], Fit]:
    paths = method.judged_paths(problem, grid, judge)
    if not paths[0].scored:
        step(f"Scoring {len(paths[0].betas)} penalties on each held-out fold")

    def scored(test: int | None, design: Design, path: SamplePath) -> Fit:
        counts: dict[str, Any] = {"patients": design.census.patients, "events": design.census.events} | path.details
        fit = Fit(fold=test, preprocessing=design.recipe, path=problem.widened(design, path.betas), **counts)
        if test is not None:
            fit.loss, fit.held_out = path.scored or score_fold(
                problem, design.matrix, test, path.betas, method.loss, path.logliks
            )
        return fit

    jobs = zip([split.test for split in problem.splits], problem.designs, paths)
    *folds, full = problem.table.engine.each(lambda job: scored(*job), jobs)
    return paths, folds, full


def _losses(folds: list[Fit]) -> np.ndarray:
    return np.array([fit.loss for fit in folds])
