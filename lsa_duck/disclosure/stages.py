"""Each cross-validated path, and its fits."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from lsa_duck.disclosure.labels import rare_last
from lsa_duck.disclosure.splines import splines_of
from lsa_duck.disclosure.terms import steps_of
from lsa_duck.stored.results import Results, Stage

MOST_PATHS = 60  # more lines than these would be a blot


class FitRow(NamedTuple):
    name: str
    converged: bool
    passes: int
    selected: int
    loss: float | None
    statistic: float | None
    lambda_max: float | None  # this and the floor are None if hidden, or if the solver has none
    floor: float | None
    floored: list[str]


class Path(NamedTuple):
    name: str
    selected: bool
    effects: np.ndarray  # along the grid: the log hazard ratio of the term's step, or a spline's size


@dataclass(frozen=True)
class StageView:
    block: str | None
    solver: str
    metric: str
    refined: bool
    grid_name: str
    grid: np.ndarray
    marks: tuple[int, int, int]  # the positions of the selected value, the best and the one-standard-error one
    losses: np.ndarray  # a row for each fold
    mean_loss: np.ndarray
    loss_se: np.ndarray
    sizes: np.ndarray  # the terms that the fit to all patients keeps, along the grid
    candidates: int
    paths: list[Path]  # the largest, of those that ever leave 0
    hidden_paths: int
    more_paths: int
    stopped: str | None  # as in `Stage`
    tolerances: np.ndarray | None  # along the grid: the loosest of the folds', and that of the fit to all patients
    fits: list[FitRow]

    @property
    def at_end(self) -> Literal["weaker", "limit", "unpenalised", "stronger", "empty"] | None:
        """If the best value ends the grid: which penalty is untried, or that there is nothing beyond it."""
        best, last = self.marks[1], len(self.grid) - 1
        if last and best == last:
            return "limit" if self.stopped == "limit" else "weaker" if self.grid[last] else "unpenalised"
        if last and best == 0:
            return "stronger" if self.sizes[0] else "empty"
        return None


class ExactFit(NamedTuple):
    converged: bool
    largest_difference: float  # in standard errors
    only_lsa: list[str]
    only_exact: list[str]
    coefficients: dict[str, float]  # of the terms that are not sparse
    losses: dict[str, list[float]]  # LSA's and the exact fit's, by fold and then their means


def stage_view(
    stage: Stage, sparse: Collection[str] = (), label: Callable[[str], str] = str, *, hide_floor: bool = False
) -> StageView:
    """A `sparse` term has no path, whose slope would give its standard error. So could the penalty that lets it in."""
    chosen, hide_largest = stage.chosen, any(name in sparse for name in stage.candidates)
    paths, wholes = _paths(stage, sparse, label), _terms_of_columns(stage)
    shown = sorted(filter(None, paths), key=lambda path: (-abs(path.effects[chosen]), -abs(path.effects[-1])))
    bounds = np.array([fit.tolerances for fit in stage.fits if fit.tolerances is not None])

    def size(coefficients: np.ndarray) -> int:
        return len(set(wholes[coefficients != 0]))

    fits = [
        FitRow(
            name="all patients" if fit.fold is None else f"fold {fit.fold}",
            converged=fit.converged,
            passes=fit.passes,
            selected=size(stage.coefficients if fit.fold is None else fit.path[chosen]),
            loss=None if fit.loss is None else float(fit.loss[chosen]),
            statistic=fit.statistic,
            lambda_max=None if hide_largest else fit.lambda_max,
            floor=None if hide_floor else fit.floor,
            floored=rare_last(map(label, fit.floored or []), str),
        )
        for fit in stage.fits
    ]
    return StageView(
        block=stage.block,
        solver=stage.solver,
        metric=stage.metric,
        refined=stage.refined,
        grid_name=stage.grid_name,
        grid=stage.grid,
        marks=stage.marks,
        losses=stage.losses,
        mean_loss=stage.mean_loss,
        loss_se=stage.loss_se,
        sizes=np.array(list(map(size, stage.full.path))),
        candidates=len(set(wholes)),
        paths=shown[:MOST_PATHS],
        hidden_paths=len(paths) - len(shown),
        more_paths=len(shown[MOST_PATHS:]),
        stopped=stage.stopped,
        tolerances=np.array([bounds[:-1].max(axis=0), bounds[-1]]) if len(bounds) > 1 else None,
        fits=fits,
    )


def _paths(stage: Stage, sparse: Collection[str], label: Callable[[str], str]) -> list[Path | None]:
    path, steps = stage.full.path, steps_of(stage, sparse)
    paths = {
        name: None if name in sparse else Path(label(name), bool(stage.coefficients[j]), path[:, j] * steps[j])
        for j in np.flatnonzero(path.any(axis=0)).tolist()
        for name in [stage.candidates[j]]
    }
    for spline in splines_of(stage.full.preprocessing, stage.candidates):
        if [paths.pop(column.name) for column in spline.columns if column.name in paths]:
            whole = Path(label(spline.name), bool(spline.size(stage.coefficients)), spline.size(path))
            paths[spline.name] = None if any(column.name in sparse for column in spline.columns) else whole
    return list(paths.values())


def _terms_of_columns(stage: Stage) -> np.ndarray:
    """For each candidate, the term that it counts as."""
    recipe = stage.full.preprocessing
    wholes = {column.name: spline.name for spline in splines_of(recipe, stage.candidates) for column in spline.columns}
    wholes |= {name: term.name for term in recipe.whole_terms for name in term.columns}
    return np.array([wholes.get(name, name) for name in stage.candidates], dtype=object)


def exact_fit(results: Results, sparse: Collection[str], label: Callable[[str], str]) -> ExactFit | None:
    if (exact := results.comparison) is None:
        return None
    stage = results.stages[0]
    losses = np.column_stack([stage.losses[:, stage.chosen], exact.loss])
    names = [*(f"fold {fit.fold}" for fit in stage.folds), "mean"]
    return ExactFit(
        converged=exact.converged,
        largest_difference=exact.largest_difference,
        only_lsa=rare_last(map(label, exact.only_lsa), str),
        only_exact=rare_last(map(label, exact.only_exact), str),
        coefficients={label(n): b for n, b in zip(stage.candidates, exact.coefficients.tolist()) if n not in sparse},
        losses=dict(zip(names, np.vstack([losses, losses.mean(axis=0)]).tolist())),
    )
