"""Each cross-validated path, and its fits."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsa_duck.disclosure.terms import steps_of
from lsa_duck.stored.results import Comparison, Results, Stage


class FitRow(NamedTuple):
    name: str
    converged: bool
    passes: int
    columns: int
    selected: int
    loss: float | None
    statistic: float | None
    lambda_max: float | None
    floor: float | None  # None if hidden, or if the solver has none
    floored: list[str]


class Path(NamedTuple):
    name: str
    selected: bool
    effects: np.ndarray  # along the grid: the log hazard ratio of the term's step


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
    paths: list[Path]
    fits: list[FitRow]


class ExactFit(NamedTuple):
    exact: Comparison
    coefficients: dict[str, float]
    losses: dict[str, list[float]]  # LSA's and the exact fit's, by fold and then their means


def stage_view(stage: Stage, *, hide_floor: bool = False) -> StageView:
    chosen = stage.chosen
    fits = [
        FitRow(
            name="all patients" if fit.fold is None else f"fold {fit.fold}",
            converged=fit.converged,
            passes=fit.passes,
            columns=len(fit.preprocessing.columns),
            selected=int(np.count_nonzero(stage.coefficients if fit.fold is None else fit.path[chosen])),
            loss=None if fit.loss is None else float(fit.loss[chosen]),
            statistic=fit.statistic,
            lambda_max=fit.lambda_max,
            floor=None if hide_floor else fit.floor,
            floored=fit.floored or [],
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
        sizes=np.count_nonzero(stage.full.path, axis=1),
        candidates=len(stage.candidates),
        paths=list(map(Path, stage.candidates, stage.coefficients != 0, (stage.full.path * steps_of(stage)).T)),
        fits=fits,
    )


def exact_fit(results: Results) -> ExactFit | None:
    if (exact := results.comparison) is None:
        return None
    stage = results.stages[0]
    losses = np.column_stack([stage.losses[:, stage.chosen], exact.loss])
    names = [*(f"fold {fit.fold}" for fit in stage.folds), "mean"]
    by_name = dict(zip(names, np.vstack([losses, losses.mean(axis=0)]).tolist()))
    return ExactFit(exact, dict(zip(stage.candidates, exact.coefficients.tolist())), by_name)
