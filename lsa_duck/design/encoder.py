"""Encoding a factor's levels by their penalised Cox log hazard ratios against its first level."""

import warnings
from collections.abc import Generator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Sample, Variable
from lsa_duck.design.lookups import Lookup, look_up
from lsa_duck.errors import OptionError
from lsa_duck.risk.likelihood import logliks, residual_sums
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable
from lsa_duck.settings.concerns import Ties
from lsa_duck.solvers.choice import choose
from lsa_duck.solvers.levels import TOLERANCE, level_lasso
from lsa_duck.solvers.lockstep import run_together
from lsa_duck.solvers.newton import Evaluation
from lsa_duck.stored.recipe import Rule

# penalty="cv" tries z * sqrt(events) / patients, at which a level needs a z-score of about z to leave 0.
# The grid is the same for all data, so it carries nothing from one fold to another.
Z_GRID = (8.0, 4.0, 3.0, 2.25, 1.6, 1.1, 0.7, 0.4, 0.2)
SEARCH_TOLERANCE = 1e-3  # enough to compare penalties; the chosen one is then solved fully

Folds = frozenset[int]


class EncoderSettings(NamedTuple):
    penalty: float | Literal["cv"]
    ties: Ties


def learn_encodings(
    cohort: Cohort,
    variable: Variable,
    samples: list[Sample],
    settings: EncoderSettings,
    *,
    cross_fit: bool = True,
) -> list[Rule]:
    """Each sample's encoding and, if `cross_fit`, one for each of its folds that was learned without that fold."""
    sets = [frozenset(cohort.members(sample)) for sample in samples]
    if cross_fit and min(map(len, sets)) < 2:
        raise OptionError(
            f"Encoding {variable.name!r} needs at least 3 folds, so that training rows can be cross-fitted."
        )
    with cohort.engine.scope():
        factor = _Factor(cohort, variable, settings)
        strengths = factor.cross_validate(sets) if settings.penalty == "cv" else [float(settings.penalty)] * len(sets)
        inner = [{fold: folds - {fold} for fold in sorted(folds) if cross_fit} for folds in sets]
        jobs = list({(f, s): None for folds, rests, s in zip(sets, inner, strengths) for f in [folds, *rests.values()]})
        betas = dict(zip(jobs, factor.fit(jobs, TOLERANCE)))
    return [
        Rule(
            encoding=factor.mapping(folds, betas[folds, strength]),
            penalty=factor.penalty(folds, strength),
            cross_fitted={fold: factor.mapping(rest, betas[rest, strength]) for fold, rest in rests.items()} or None,
        )
        for folds, rests, strength in zip(sets, inner, strengths)
    ]


class _Factor:
    """One factor's codes in a risk table. Code 0 is a missing value, and code i the i-th level."""

    def __init__(self, cohort: Cohort, variable: Variable, settings: EncoderSettings) -> None:
        self.variable, self.by_z, self.size = variable, settings.penalty == "cv", len(variable.levels) + 1
        self.all = frozenset(cohort.folds)
        codes = {
            "level": np.array(variable.levels, dtype=object),
            "level_code": np.arange(1, self.size, dtype=np.int32),
        }
        rows = look_up(cohort.engine, cohort.rows, [Lookup(variable.column, codes)])
        self.table = RiskTable.build(replace(cohort, rows=rows), {"b0": "level_code"}, settings.ties)
        self.counts = cohort.engine.fetch(
            "design/code_counts", rows=self.table.rows, starts={"b0": 0}, weighted=self.table.weighted
        )
        self.starts: dict[tuple[Folds, float], np.ndarray] = {}

    def tally(self, folds: Folds, name: str) -> np.ndarray:
        within = np.isin(self.counts["fold"], list(folds))
        return np.bincount(self.counts["cell"][within], self.counts[name][within], self.size)

    def reference(self, folds: Folds) -> int:
        return 1 + int(np.argmax(self.tally(folds, "weight")[1:] > 0))

    def penalty(self, folds: Folds, strength: float) -> float:
        if not self.by_z:
            return strength
        return float(strength * np.sqrt(self.tally(folds, "event_weight").sum()) / self.tally(folds, "weight").sum())

    def mapping(self, folds: Folds, beta: np.ndarray) -> dict[str, float]:
        """The levels that the sample saw, where they are not 0."""
        values = beta - beta[self.reference(folds)]
        seen = zip(self.variable.levels, values[1:].tolist(), self.tally(folds, "weight")[1:])
        return {level: value for level, value, weight in seen if weight and value}

    def fit(self, jobs: list[tuple[Folds, float]], tolerance: float) -> list[np.ndarray]:
        def evaluate(points: dict[int, np.ndarray]) -> list[Evaluation]:
            models = [
                self._predictor(None if jobs[i][0] == self.all else jobs[i][0], beta) for i, beta in points.items()
            ]
            summed = residual_sums(self.table, models, {"b0": self.size}, [[]] * len(models))
            return [(sums.loglik, sums.by_code["b0"]) for sums in summed]

        return run_together([self._solver(*job, tolerance) for job in jobs], evaluate)

    def cross_validate(self, sets: list[Folds]) -> list[float]:
        """Each sample's z, by the held-out deviance of its own folds."""
        rests = list({folds - {fold}: None for folds in sets for fold in sorted(folds)})
        # Each penalty starts from the last one's fit, unless the rows are so few that queries are the cost.
        abreast = len(Z_GRID) if self.table.size <= self.table.engine.shape.few_rows else 1
        for first in range(0, len(Z_GRID), abreast):
            jobs = [(rest, z) for z in Z_GRID[first : first + abreast] for rest in rests]
            self.starts |= {(rest, z): self.starts[rest, Z_GRID[first - 1]] for rest, z in jobs if first}
            self.starts |= zip(jobs, self.fit(jobs, SEARCH_TOLERANCE))
        losses: dict[tuple[Folds, int], np.ndarray] = {}
        for fold in sorted(self.all):
            scored = [folds for folds in sets if fold in folds]
            with self.table.engine.scope():
                models = [self._predictor(None, self.starts[folds - {fold}, z]) for folds in scored for z in Z_GRID]
                by_set = logliks(self.table.subset(frozenset({fold})), models).reshape(len(scored), len(Z_GRID))
            losses |= {(folds, fold): -2 * (row - row[0]) for folds, row in zip(scored, by_set)}
        return [Z_GRID[choose(np.array([losses[f, k] for k in sorted(f)])).best] for f in sets]

    def _predictor(self, folds: Sample, beta: np.ndarray) -> Predictor:
        return Predictor(folds, {"b0": beta} if beta.any() else {}, bounded=True)

    def _solver(self, folds: Folds, strength: float, tolerance: float) -> Generator[np.ndarray, Evaluation, np.ndarray]:
        # Missing values join the reference level.
        level_of = np.arange(self.size)
        level_of[0] = self.reference(folds)
        weight, events = (
            np.bincount(level_of, self.tally(folds, name), self.size) for name in ("weight", "event_weight")
        )
        beta = None
        if events.any() and np.count_nonzero(weight) > 1:
            # Indicators are standardised, so a rare level is penalised least.
            penalty = self.penalty(folds, strength) * np.sqrt(weight * (weight.sum() - weight))
            solver = level_lasso(events, penalty, self.starts.get((folds, strength), np.zeros(self.size)), tolerance)
            try:
                point = next(solver)
                while True:
                    loglik, score = yield point[level_of]
                    point = solver.send((loglik, np.bincount(level_of, score, self.size)))
            except StopIteration as finished:
                beta = finished.value
        if beta is None:
            warnings.warn(
                f"{self.variable.name!r} cannot be fitted: it has one level or no events, or the fit did not "
                "converge. All its levels are encoded as 0.",
                stacklevel=2,
            )
        return np.zeros(self.size) if beta is None else beta[level_of]
