"""The exact elastic net over one grid for all samples, and the unpenalised model as a grid of one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lsa_duck.design.build import Design
from lsa_duck.methods.cox import fit_cox
from lsa_duck.methods.cross_validation import PathMethod, SamplePath, summary_details
from lsa_duck.methods.elastic_net import fit_paths, largest_penalizer, penalty_of
from lsa_duck.methods.held_out import Loss
from lsa_duck.methods.problem import Problem
from lsa_duck.methods.progress import step
from lsa_duck.settings.concerns import NetSettings

Largest = Callable[[Problem, Design, NetSettings], float]  # finds lambda_max


@dataclass
class ElasticNet(PathMethod):
    settings: NetSettings
    loss: Loss
    end_early: bool = False  # once the fit to all patients stops gaining likelihood, as glmnet's path does
    least_l1_ratio: float = 0.01  # stands in for a smaller one in lambda_max

    solver = "exact"
    penalised = True

    def grid(self, problem: Problem, largest: Largest = largest_penalizer) -> np.ndarray:
        """The study's own or, from all patients, `n_penalizers` values from lambda_max down to `eps` times it."""
        net = self.settings
        if net.penalizers:
            return np.unique(net.penalizers)[::-1]
        first = largest(problem, problem.whole, net) / max(net.l1_ratio, self.least_l1_ratio)
        # Nudged up, so that rounding cannot leave a coefficient of 1e-17 in the null model.
        return (1 + 1e-12) * first * np.geomspace(1, net.eps, net.grid_length)

    def paths(self, problem: Problem, grid: np.ndarray) -> list[SamplePath]:
        designs, table = problem.designs, problem.table
        step(f"Fitting {len(designs)} exact paths of {len(problem.candidates):,} coefficients")
        penalties = [penalty_of(problem, design, self.settings.l1_ratio) for design in designs]
        paths = fit_paths(problem, designs, penalties, [grid] * len(designs), self.settings, end_early=self.end_early)
        return [
            SamplePath(
                np.array(path.betas),
                {"rows": rows, "digest": digest, "converged": path.converged, "passes": path.passes},
                path.logliks,
            )
            for path, (rows, digest) in zip(
                paths, table.engine.each(lambda design: table.census(design.folds), designs)
            )
        ]


@dataclass
class Unpenalised(PathMethod):
    loss: Loss

    solver = "unpenalised"

    def grid(self, problem: Problem) -> np.ndarray:
        return np.zeros(1)

    def paths(self, problem: Problem, grid: np.ndarray) -> list[SamplePath]:
        fitted = zip(problem.designs, fit_cox(problem, problem.designs))
        return [SamplePath(summary.b[None], summary_details(problem, design, summary)) for design, summary in fitted]
