"""The cross-validated path of a model with codes: traced loosely, ended once the loss has turned, and then polished
around the choice. A study's own grid or tolerance is met in full."""

import numpy as np

from lsa_duck.errors import OptionError
from lsa_duck.methods import progress
from lsa_duck.methods.code_fits import TIGHT, CodeFits
from lsa_duck.methods.coxnet import ElasticNet
from lsa_duck.methods.cross_validation import Judge, PathMethod, SamplePath
from lsa_duck.methods.held_out import score_fold
from lsa_duck.methods.problem import Problem
from lsa_duck.settings.concerns import MAX_COEFFICIENTS
from lsa_duck.solvers.choice import choose
from lsa_duck.solvers.working_set import Point, TooManyError
from lsa_duck.stored.counts import Census

LOOSE, CLOSE = 0.15, 0.02  # the gaps along the path, and beside the choice
# The loss has turned once it has been higher for so many points, and over so long a way.
# The first part of the grid is always traced.
PATIENCE, PATIENT_RATIO, FIRST_RATIO = 2, 0.72, 0.25


def suited(method: PathMethod, problem: Problem) -> PathMethod:
    """The method in the form that a problem with codes needs."""
    if not problem.table.entries:
        return method
    if not isinstance(method, ElasticNet):
        raise too_many_codes(len(problem.candidates), "a block without a penalty, or adaptive LSA,")
    return CodePath(method, problem)


def too_many_codes(count: int, fitter: str) -> OptionError:
    return OptionError(
        f"{count:,} candidates remain with the long table's codes, and {fitter} takes {MAX_COEFFICIENTS:,}. Use the "
        "exact lasso (--method coxnet, or an exact block), or raise --min-prevalence."
    )


class CodePath(PathMethod):
    solver = "exact"
    penalised = True

    def __init__(self, net: ElasticNet, problem: Problem) -> None:
        progress.step(f"Fitting {len(problem.designs)} exact paths of {len(problem.candidates):,} candidates")
        self.net, self.loss, self.problem = net, net.loss, problem
        self.fits = CodeFits(problem, net.settings)
        self.points: list[list[Point]] = []  # by penalizer, and then by design
        self.gaps: list[float] = []
        self.losses: dict[int, np.ndarray] = {}  # by penalizer, of its points as they now are
        self.censuses: list[Census] = []

    def grid(self, problem: Problem) -> np.ndarray:
        return self.net.grid(problem, lambda *_: self.fits.largest())

    def paths(self, problem: Problem, grid: np.ndarray) -> list[SamplePath]:
        """Every point in full."""
        for position in range(len(grid)):
            self._extend(grid, position, TIGHT)
        return self._finished()

    def judged_paths(self, problem: Problem, grid: np.ndarray, judge: Judge) -> list[SamplePath]:
        if self.net.settings.penalizers or len(grid) == 1:
            return self.paths(problem, grid)
        # A loose point must still have moved from the one before.
        loose = TIGHT if self.net.settings.tol else min(LOOSE, 0.7 * (grid[0] / grid[1] - 1))
        while True:
            self._score()
            if self.stopped != "limit" and (wanted := self._wanted(grid, judge.weights)):
                try:
                    for position in wanted:
                        self._extend(grid, position, loose)
                except TooManyError:
                    self.stopped = "limit"
            elif not self._polish(grid, judge):
                self.stopped = self.stopped or ("turned" if len(self.points) < len(grid) else None)
                return self._finished()

    def _wanted(self, grid: np.ndarray, weights: np.ndarray) -> range:
        """The next points, as many as must be traced before the loss could have turned."""
        done = len(self.points)
        needed = int(np.count_nonzero(grid > FIRST_RATIO * grid[0]))
        if done:
            losses = self._all_losses()
            best = choose(losses, weights).best
            rise = choose(losses[:, -1:] - losses[:, [best]], weights)
            needed = max(needed, best + PATIENCE + 1, int(np.count_nonzero(grid > PATIENT_RATIO * grid[best])) + 1)
            needed = max(needed, done + int(rise.mean[0] <= rise.se[0]))
        return range(done, min(max(needed, 1), len(grid)))

    def _extend(self, grid: np.ndarray, position: int, gap: float) -> None:
        own = self.net.settings.penalizers or not position
        solve = self.fits.solve_or_refuse if own else self.fits.solve
        self.points.append(solve(self.points[-1] if position else self.fits.origins, grid[position], gap))
        self.gaps.append(gap)
        progress.advance(position + 1, len(grid), f"{np.count_nonzero(self.points[-1][-1].beta):,} nonzero")

    def _polish(self, grid: np.ndarray, judge: Judge) -> bool:
        """A step towards a tight choice among close neighbours. False if it is that already."""
        choice, chosen = judge.choose(self._all_losses(), np.array([points[-1].beta for points in self.points]))
        near = {position + shift for position in (choice.best, chosen) for shift in (-1, 0, 1)}
        rough = [position for position, gap in enumerate(self.gaps) if position in near and gap > CLOSE]
        gap, positions = (CLOSE, rough) if rough else (TIGHT, [chosen] * (self.gaps[chosen] > TIGHT))
        for position in positions:
            progress.advance(len(self.points), len(grid), f"polishing penalizer {position + 1}")
            del self.losses[position]
            try:
                self.points[position], self.gaps[position] = (
                    self.fits.solve(self.points[position], grid[position], gap),
                    gap,
                )
            except TooManyError:
                if not position:
                    self.fits.solve_or_refuse(self.points[0], grid[0], gap)
                del self.points[position:], self.gaps[position:]
                self.stopped = "limit"
                break
        return bool(positions)

    def _score(self) -> None:
        problem, positions = self.problem, [j for j in range(len(self.points)) if j not in self.losses]

        def score(i: int) -> tuple[np.ndarray, Census]:
            points, fold = [self.points[j][i] for j in positions], problem.splits[i].test or 0
            betas, logliks = np.array([point.beta for point in points]), [point.loglik for point in points]
            return score_fold(problem, problem.designs[i].matrix, fold, betas, self.loss, logliks)

        if positions:
            scored = problem.table.engine.each(score, range(len(problem.designs) - 1))
            self.losses |= zip(positions, np.array([losses for losses, _ in scored]).T)
            self.censuses = [census for _, census in scored]

    def _all_losses(self) -> np.ndarray:
        return np.column_stack([self.losses[position] for position in range(len(self.points))])

    def _finished(self) -> list[SamplePath]:
        self._score()
        self.fits.warn_unless_converged()
        table, scored = self.problem.table, [*zip(self._all_losses(), self.censuses), None]
        counted = table.engine.each(lambda design: table.census(design.folds), self.problem.designs)
        return [
            SamplePath(
                np.array([point.beta for point in points]),
                {"rows": rows, "digest": digest, "tolerances": np.array(self.gaps)}
                | {"converged": tracer.converged, "passes": tracer.passes},
                [point.loglik for point in points],
                held_out,
            )
            for points, tracer, (rows, digest), held_out in zip(zip(*self.points), self.fits.tracers, counted, scored)
        ]
