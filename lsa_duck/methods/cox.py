"""Unpenalised Cox fits, and the refusal of those that have no unique finite estimate."""

from collections.abc import Generator
from functools import partial

import numpy as np
from msgspec import Struct

from lsa_duck.design.build import Design
from lsa_duck.errors import FitError, quoted
from lsa_duck.methods.cache import Cache
from lsa_duck.methods.problem import Problem
from lsa_duck.risk.information import exact
from lsa_duck.solvers.newton import CollinearError, DivergenceError, Evaluation, maximise

_RARE = "Set such flags aside with --min-events, pool such levels with --pool-below, or --exclude the column."


class Summary(Struct):
    """A converged fit, over the design's own columns."""

    b: np.ndarray
    V: np.ndarray  # the inverse of the information: never a robust covariance
    loglik: float
    statistic: float
    passes: int
    rows: int
    digest: int


def fit_cox(problem: Problem, designs: list[Design], cache: Cache | None = None) -> list[Summary]:
    refuse_inestimable(problem, designs)
    found: list[Summary | str | None] = [cache.get(design, Summary) if cache else None for design in designs]
    new = [design for design, summary in zip(designs, found) if summary is None]
    solved = iter(problem.solve(new, [_solver(problem, *own, cache) for own in zip(new, problem.guesses(new))]))
    found = [summary or next(solved) for summary in found]
    if faults := [fault for fault in found if isinstance(fault, str)]:
        # A fault of the whole cohort is every fold's too.
        raise FitError(*(faults[-1:] if designs[-1].folds is None and isinstance(found[-1], str) else faults))
    return [summary for summary in found if isinstance(summary, Summary)]


def refuse_inestimable(problem: Problem, designs: list[Design], among: set[str] | None = None) -> None:
    """Constant columns, and flags with all the events on one side, show before any fit."""
    faults: dict[str, str] = {}
    for design in designs[::-1]:
        where = problem.describe(design)
        for column in design.recipe.columns:
            ones = design.flag_events.get(column.name)
            if column.name in faults or (among is not None and column.name not in among):
                continue
            if column.sd == 0:
                remedy = "Leave it out with --exclude" + (
                    ", or set it aside with --min-events 1." if ones == 0 else "."
                )
                faults[column.name] = f"{column.name!r} is constant in {where}. {remedy}"
            elif ones in (0, design.events):
                faults[column.name] = (
                    f"The coefficient of {column.name!r} diverges in {where}: 0 of {design.events:,} events "
                    f"have the value {int(ones == 0)}. {_RARE}"
                )
        for name, rule in design.recipe.rules.items():
            if (
                design.folds is None
                and rule.levels is not None
                and len(rule.levels) + rule.pooled == 1
                and among is None
            ):
                faults[name] = f"{name!r} is constant in {where}. Leave it out with --exclude."
    if faults:
        raise FitError(*faults.values())


def _solver(
    problem: Problem, design: Design, guess: np.ndarray, cache: Cache | None
) -> Generator[np.ndarray, Evaluation, Summary | str]:
    table, matrix, names, where = problem.table, design.matrix, design.recipe.names, problem.describe(design)
    try:
        found = yield from maximise(guess, partial(exact, table, matrix), matrix.spans, design.recipe.sds)
    except CollinearError as error:
        described = [
            f"{names[j]!r} is collinear with {quoted([names[i] for i in others])}"
            if others
            else f"{names[j]!r} does not vary among the patients at risk"
            for j, others in error.columns.items()
        ]
        return f"In {where}, {'; '.join(described)}. Leave one column of each such set out with --exclude."
    except DivergenceError as error:
        return (
            f"The coefficient of {quoted([names[j] for j in error.columns])} diverges in {where} "
            f"({design.events:,} events for {len(names):,} coefficients): the likelihood keeps rising as it grows. "
            f"{_RARE} For extreme values, try --winsorize."
        )
    last = found.last
    loglik = last.loglik + found.statistic / 2
    summary = Summary(found.beta, found.covariance, loglik, found.statistic, found.passes, last.rows, last.digest)
    if cache:
        cache.put(design, summary)
    return summary
