"""A cohort made ready for fitting: each sample's own preprocessing, over one shared table."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Sample, Split
from lsa_duck.design.build import Design, build_designs
from lsa_duck.design.recipe import learn_drafts
from lsa_duck.errors import FitError
from lsa_duck.risk.information import event_informations
from lsa_duck.risk.likelihood import scores
from lsa_duck.risk.table import RiskTable
from lsa_duck.settings.concerns import TermSettings
from lsa_duck.settings.study import Study
from lsa_duck.solvers.lockstep import run_together
from lsa_duck.solvers.newton import Evaluation

LARGE_COPY = 50_000_000

Result = TypeVar("Result")


@dataclass(frozen=True)
class Problem:
    cohort: Cohort
    study: Study
    table: RiskTable
    designs: list[Design]
    candidates: list[str]  # every column that any sample has or set aside, in the terms' order

    @property
    def splits(self) -> list[Split]:
        return [Split(design.folds, self.held_out(design)) for design in self.designs]

    @property
    def terms(self) -> TermSettings:
        return self.study.terms

    @property
    def whole(self) -> Design:
        """The design of all patients."""
        return next(design for split, design in zip(self.splits, self.designs) if split.test is None)

    def solve(self, designs: list[Design], solvers: list[Generator[np.ndarray, Evaluation, Result]]) -> list[Result]:
        """Run a solver for each design, with one scan for a step of all."""

        def evaluate(points: dict[int, np.ndarray]) -> list[Evaluation]:
            return scores(self.table, [(designs[i].matrix, beta) for i, beta in points.items()])

        # An exact information matrix copies its sample's numeric columns, so large ones are taken one at a time.
        values = self.table.size * max((len(design.matrix.numerics) for design in designs), default=0)
        return run_together(solvers, evaluate, self.table.engine.each if values < LARGE_COPY else map)

    def guesses(self, designs: list[Design]) -> list[np.ndarray]:
        """A first estimate of each design's information, from its own events."""
        return event_informations(self.table, [design.matrix for design in designs], self.designs[-1].events)

    def positions(self, design: Design) -> np.ndarray:
        """The positions of a design's columns among the candidates."""
        position = {name: j for j, name in enumerate(self.candidates)}
        return np.array([position[name] for name in design.recipe.names], dtype=int)

    def widened(self, design: Design, values: np.ndarray) -> np.ndarray:
        """An array whose last axis follows the candidates instead of the design's columns."""
        wide = np.zeros((*values.shape[:-1], len(self.candidates)))
        wide[..., self.positions(design)] = values
        return wide

    def held_out(self, design: Design) -> int | None:
        return next((fold for fold in self.cohort.folds if design.folds is not None and fold not in design.folds), None)

    def describe(self, design: Design) -> str:
        fold = self.held_out(design)
        return "the whole cohort" if fold is None else f"the training patients of fold {fold}"


def cross_validation_samples(cohort: Cohort) -> list[Sample]:
    """Each fold's training folds, then every row."""
    return [*map(cohort.training, cohort.folds), None]


def prepare(
    cohort: Cohort,
    study: Study,
    samples: list[Sample],
    *,
    penalised: bool = False,
    offsets: list[str] | None = None,
    packed: bool = True,
) -> Problem:
    """A `penalised` fit sets a constant column aside, where an unpenalised one will refuse it."""
    drafts = learn_drafts(cohort, study, samples)
    table, designs = build_designs(cohort, samples, drafts, study, penalised=penalised, offsets=offsets, packed=packed)
    order = {term: i for i, term in enumerate(cohort.terms)}
    columns = {c.name: order[tuple(p.variable for p in c.parts)] for draft in drafts[::-1] for c in draft.columns}
    problem = Problem(cohort, study, table, designs, sorted(columns, key=lambda name: columns[name]))
    if empty := [design for design in designs if not design.recipe.columns]:
        raise FitError(
            f"Every candidate is constant, or too rare to estimate, in {problem.describe(empty[-1])}. "
            "Lower --min-events or --pool-below, or add candidates."
        )
    return problem
