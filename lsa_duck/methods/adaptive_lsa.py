"""Adaptive LSA: one Cox fit for each sample, and a path from its quadratic approximation."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lsa_duck.methods.approximation import Approximation
from lsa_duck.methods.cache import Cache
from lsa_duck.methods.cox import Summary, fit_cox, refuse_inestimable
from lsa_duck.methods.cross_validation import PathMethod, SamplePath, summary_details
from lsa_duck.methods.held_out import Loss
from lsa_duck.methods.problem import Problem
from lsa_duck.methods.progress import step
from lsa_duck.methods.supplied import OwnFit, accept
from lsa_duck.settings.concerns import LsaSettings
from lsa_duck.stored.results import Supplied

FRACTIONS = np.append(np.logspace(0, -6, 100), 0.0)


@dataclass
class AdaptiveLsa(PathMethod):
    settings: LsaSettings
    cache: Path | None = None
    full_fit: OwnFit | None = None  # replaces the fit to all patients, and no other
    _summaries: list[Summary] = field(default_factory=list)  # A finer grid repeats no Cox fit.
    _supplied: Supplied | None = None

    solver = "lsa"
    loss = Loss("deviance")

    def grid(self, problem: Problem) -> np.ndarray:
        return np.unique([*self.settings.fractions, 0.0])[::-1] if self.settings.fractions else FRACTIONS

    def paths(self, problem: Problem, grid: np.ndarray) -> list[SamplePath]:
        self._summaries = self._summaries or self._fit(problem)

        def path(index: int) -> SamplePath:
            design, summary = problem.designs[index], self._summaries[index]
            lsa = Approximation.of(
                summary.b, summary.V, design.census.patients, design.recipe, problem.terms.standardize
            )
            details = summary_details(problem, design, summary) | {
                "q": problem.widened(design, lsa.q),
                "lambda_max": lsa.lambda_max,
                "floor": lsa.floor,
                "floored": [
                    name
                    for name, size in zip(design.recipe.names, lsa.sizes)
                    if size < lsa.floor and name not in design.recipe.forced
                ],
                "supplied": self._supplied if design is problem.whole else None,
            }
            return SamplePath(lsa.path(grid, self.settings.solver), details)

        return problem.table.engine.each(path, range(len(problem.designs)))

    def refined(self, grid: np.ndarray, best: int) -> np.ndarray | None:
        """If the smallest positive fraction is best: 4 more just above it, and 20 over the two decades below."""
        if best != len(grid) - 2:
            return None
        above = np.geomspace(grid[-3], grid[-2], 6)[1:-1] if len(grid) > 2 else np.empty(0)
        return np.unique([*grid, *above, *grid[-2] * np.logspace(0, -2, 21)])[::-1]

    def _fit(self, problem: Problem) -> list[Summary]:
        designs, accepted = problem.designs, []
        refuse_inestimable(problem, designs)
        if self.full_fit:
            summary, self._supplied = accept(problem, problem.whole, self.full_fit)
            designs, accepted = [design for design in designs if design is not problem.whole], [summary]
        step(f"Fitting {len(designs)} Cox models of {len(problem.candidates):,} coefficients")
        return fit_cox(problem, designs, Cache(self.cache, problem) if self.cache else None) + accepted
