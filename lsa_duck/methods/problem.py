"""A cohort made ready for fitting: each sample's own preprocessing, over one shared table."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Split
from lsa_duck.design.build import Design, build_designs
from lsa_duck.design.codes import with_codes
from lsa_duck.design.encoder import EncoderSettings
from lsa_duck.design.recipe import learn_drafts
from lsa_duck.design.sifting import set_aside_uncommon
from lsa_duck.errors import FitError
from lsa_duck.risk.first_guess import event_informations
from lsa_duck.risk.information import exacts
from lsa_duck.risk.likelihood import scores
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.table import RiskTable
from lsa_duck.settings.concerns import TermSettings
from lsa_duck.settings.study import Study
from lsa_duck.solvers.curvature import Guess
from lsa_duck.solvers.lockstep import run_together
from lsa_duck.solvers.newton import Asked

WIDE = 150  # columns, from which the solvers' own arithmetic gains by a second core

Result = TypeVar("Result")


@dataclass(frozen=True)
class Problem:
    cohort: Cohort
    terms: TermSettings
    table: RiskTable
    splits: list[Split]
    designs: list[Design]  # one for each split
    candidates: list[str]  # every column that any sample has or set aside, in the terms' order

    @property
    def whole(self) -> Design:
        """The design of all patients."""
        return next(design for split, design in zip(self.splits, self.designs) if split.test is None)

    def solve(self, designs: list[Design], solvers: list[Generator[Asked, Any, Result]]) -> list[Result]:
        """Run a solver for each design, with one pass for a step of all. Each asks about rows of coefficients."""

        def evaluate(asked: dict[int, Asked]) -> list[Any]:
            def points(exact: bool) -> list[tuple[Matrix, np.ndarray]]:
                return [
                    (designs[i].matrix, beta) for i, one in asked.items() if one.exact == exact for beta in one.beta
                ]

            answers = {
                exact: iter(measure(self.table, points(exact)))
                for exact, measure in ((False, scores), (True, exacts))
                if points(exact)
            }
            return [[next(answers[exact]) for _ in betas] for betas, exact in asked.values()]

        wide = max(design.matrix.width for design in designs) > WIDE
        return run_together(solvers, evaluate, self.table.engine.each if wide else map)

    def guesses(self, designs: list[Design]) -> list[Guess]:
        """A first estimate of each design's information, from its own events."""
        return event_informations(self.table, [design.matrix for design in designs], self.whole.events)

    def positions(self, design: Design) -> np.ndarray:
        """The positions of a design's columns among the candidates."""
        position = {name: j for j, name in enumerate(self.candidates)}
        return np.array([position[name] for name in design.recipe.names], dtype=int)

    def widened(self, design: Design, values: np.ndarray) -> np.ndarray:
        """An array whose last axis follows the candidates instead of the design's columns."""
        wide = np.zeros((*values.shape[:-1], len(self.candidates)))
        wide[..., self.positions(design)] = values
        return wide

    def widened_square(self, design: Design, matrix: np.ndarray) -> np.ndarray:
        """The same for both axes of a symmetric matrix."""
        return self.widened(design, self.widened(design, matrix).T)

    def describe(self, design: Design) -> str:
        fold = next(split.test for split in self.splits if split.train == design.folds)
        return "the whole cohort" if fold is None else f"the training patients of fold {fold}"


def prepare(
    cohort: Cohort,
    study: Study,
    splits: list[Split],
    *,
    penalised: bool = False,
    offsets: list[str] | None = None,
) -> Problem:
    """A `penalised` fit sets a constant column aside, where an unpenalised one will refuse it."""
    samples = [split.train for split in splits]
    drafts = learn_drafts(cohort, EncoderSettings(study.terms.encoder_penalty, study.outcome.ties), samples)
    for sample, draft in zip(samples, drafts):
        set_aside_uncommon(cohort, sample, draft, study.terms.min_prevalence)
    table, designs = build_designs(
        cohort, samples, drafts, study.terms, study.outcome.ties, penalised=penalised, offsets=offsets
    )
    order = {term: i for i, term in enumerate(cohort.terms)}
    columns = {c.name: order[tuple(p.variable for p in c.parts)] for draft in drafts[::-1] for c in draft.columns}
    table, designs, codes = with_codes(cohort, table, designs, study.terms)
    candidates = sorted(columns, key=lambda name: columns[name]) + codes
    problem = Problem(cohort, study.terms, table, splits, designs, candidates)
    if empty := [design for design in designs if not design.recipe.columns]:
        raise FitError(
            f"Every candidate is constant, or too rare to estimate, in {problem.describe(empty[-1])}. "
            "Lower --min-events, --min-prevalence or --pool-below, or add candidates."
        )
    return problem
