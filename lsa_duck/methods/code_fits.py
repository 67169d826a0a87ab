"""The exact elastic net of designs whose codes stay rows: every sample's solver, and the passes that they share."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from lsa_duck.errors import OptionError
from lsa_duck.methods.elastic_net import penalty_of, refuse_unpenalised, spreads, warn_unconverged
from lsa_duck.methods.problem import Problem
from lsa_duck.risk.code_curvature import CodeCurvature
from lsa_duck.risk.likelihood import ResidualSums, sums_at
from lsa_duck.settings.concerns import MAX_SELECTED_CODES, NetSettings
from lsa_duck.solvers.lockstep import run_together
from lsa_duck.solvers.working_set import Point, Steps, TooManyError, Tracer

TIGHT = 1e-6  # the gap of a point that is solved in full
LIKELY = 0.75  # of its penalty: a code whose score has reached this in any sample will soon be in a working set


class CodeFits:
    """Each list has an item for each of the problem's designs."""

    def __init__(self, problem: Problem, net: NetSettings) -> None:
        self.problem, self.net, designs, table = problem, net, problem.designs, problem.table
        self._penalties = [penalty_of(problem, design, net.l1_ratio) for design in designs]
        for design, penalty in zip(designs, self._penalties):
            refuse_unpenalised(problem, design, penalty.free)
        self._curvature = CodeCurvature(table, [(d.matrix, d.recipe.sds) for d in designs], problem.cohort.folds)
        self._events = table.engine.each(lambda design: table.only(design.folds).weights()[1], designs)
        self.tracers = [self._tracer(i) for i in range(len(designs))]

    @cached_property
    def origins(self) -> list[Point]:
        """The fits of the forced columns alone. Only that of all patients, which sets the grid, must be tight."""
        return self._run(lambda i: self.tracers[i].origin(0.01 if self.problem.designs[i].folds else TIGHT / 10))

    def largest(self) -> float:
        """The penalizer at which the lasso's first penalised coefficient leaves 0, in the last design."""
        return penalty_of(self.problem, self.problem.designs[-1], 1.0).holding(self.origins[-1].score)

    def solve(self, starts: list[Point], penalizer: float, gap: float) -> list[Point]:
        """Raises TooManyError. The study's own `tol` holds too, for a `gap` that is TIGHT."""
        if not penalizer > 0:
            raise OptionError(
                "Codes that stay rows need a penalizer above 0. Take 0 out of the penalizers, or raise "
                "--min-prevalence until few enough remain for --method lsa."
            )
        self._curvature.likely = np.unique(
            np.concatenate([self._likely(*each, penalizer) for each in enumerate(starts)])
        )
        tol = self.net.tol if self.net.tol and gap <= TIGHT else np.inf
        return self._run(lambda i: self.tracers[i].solve(starts[i], penalizer, gap, tol))

    def solve_or_refuse(self, starts: list[Point], penalizer: float, gap: float) -> list[Point]:
        try:
            return self.solve(starts, penalizer, gap)
        except TooManyError:
            raise OptionError(
                f"At the penalizer {penalizer:.3g} a model has more than {MAX_SELECTED_CODES:,} nonzero coefficients, "
                "which is the limit. Use larger penalizers or a larger l1_ratio, or raise --min-prevalence."
            ) from None

    def warn_unless_converged(self) -> None:
        for design, tracer in zip(self.problem.designs, self.tracers):
            if not tracer.converged:
                warn_unconverged(self.problem, design, self.net)

    def _tracer(self, i: int) -> Tracer:
        design, penalty = self.problem.designs[i], self._penalties[i]
        scale = spreads(design) if self.problem.terms.standardize else np.ones(design.matrix.width)
        for columns, _ in penalty.groups:
            scale[columns] = 1.0
        return Tracer(
            penalty,
            design.weight * scale,
            spreads(design),
            partial(self._curvature.correlations, i),
            events=self._events[i],
            most=MAX_SELECTED_CODES,
            max_iter=self.net.max_iter,
        )

    def _likely(self, i: int, point: Point, penalizer: float) -> np.ndarray:
        if not (codes := self.problem.designs[i].matrix.codes):
            return np.empty(0, int)
        own = slice(-len(codes.places), None)
        nearness = np.abs(point.score[own]) - LIKELY * max(penalizer, point.penalizer) * self._penalties[i].l1[own]
        nearest = np.argsort(-nearness)[: 3 * np.count_nonzero(point.beta) + 200]
        return codes.places[nearest[nearness[nearest] > 0]]

    def _run(self, solver: Callable[[int], Steps]) -> list[Point]:
        designs, table = self.problem.designs, self.problem.table

        def evaluate(betas: dict[int, np.ndarray]) -> list[Point]:
            sums = sums_at(table, [(designs[i].matrix, beta) for i, beta in betas.items()])
            return [self._point(i, beta, summed) for (i, beta), summed in zip(betas.items(), sums)]

        return run_together([solver(i) for i in range(len(designs))], evaluate, table.engine.each)

    def _point(self, i: int, beta: np.ndarray, sums: ResidualSums) -> Point:
        """A code's information is about its variance over the events that the model expects."""
        matrix, entries, events = self.problem.designs[i].matrix, self.problem.table.entries, self._events[i]
        score, diagonal = sums.score(matrix), events * self._curvature.variances(i)
        if entries and (codes := matrix.codes):
            expected = codes.observed - score[len(diagonal) :]
            squares = sums.by_entry[1, codes.places] if entries.valued else expected
            least = 1e-4 * codes.typical * events / self.problem.designs[i].weight
            diagonal = np.append(diagonal, np.fmax(squares - expected**2 / events, least))
        return Point(beta, sums.loglik, score, diagonal)
