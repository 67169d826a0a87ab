"""Unpenalised Cox fits, and the refusal of those that have no unique finite estimate."""

from collections.abc import Generator
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from lsa_duck.design.build import Design
from lsa_duck.design.estimable import ABSORBED, COLLINEAR, RARE, Fault
from lsa_duck.design.naming import safe_names
from lsa_duck.design.terms.term import LEAVE_OUT
from lsa_duck.errors import FitError, quoted
from lsa_duck.methods.cache import Cache
from lsa_duck.methods.conditioning import Basis
from lsa_duck.methods.problem import Problem
from lsa_duck.risk.information import exacts
from lsa_duck.risk.likelihood import scores
from lsa_duck.risk.table import RiskTable
from lsa_duck.solvers.curvature import Guess
from lsa_duck.solvers.lockstep import run_together
from lsa_duck.solvers.newton import Asked, CollinearError, DivergenceError

_RARE = f"{LEAVE_OUT} Or set such flags aside with --min-events 1, or pool such levels with --pool-below."
_ONE_OF = "Leave one column of each such set out, with --exclude or from the formula."
_PAIRS = "If factors interact and some pairs of their levels never occur, use one factor with a level for each pair."
_SIMPLER = (
    "Give a spline fewer knots, within the range of its values, or the log of a very skewed number. Or leave it out."
)
_UNFORCE = "Or take it out of --keep."
_FIRST = "It is forced in, so take it out of --keep first."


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
    cached = [cache.get(design, Summary) if cache else None for design in designs]
    new = [design for design, summary in zip(designs, cached) if summary is None]
    solvers = [_solver(problem, design, guess, cache) for design, guess in zip(new, problem.guesses(new))]
    solved = iter(run_together(solvers, partial(_evaluate, problem.table, new)))
    outcomes = [summary or next(solved) for summary in cached]
    if faults := [fault for fault in outcomes if isinstance(fault, str)]:
        # A fault of the whole cohort is every fold's too.
        raise FitError(*(faults[-1:] if designs[-1].folds is None and isinstance(outcomes[-1], str) else faults))
    return [summary for summary in outcomes if isinstance(summary, Summary)]


def _evaluate(table: RiskTable, designs: list[Design], asked: dict[int, Asked]) -> list[Any]:
    """Those who ask for the information get None until all do, since it costs less together."""
    ready = {i: (designs[i].matrix, beta) for i, (beta, exact) in asked.items() if not exact}
    if not ready:
        return exacts(table, [(designs[i].matrix, beta) for i, (beta, _) in asked.items()])
    answers = dict(zip(ready, scores(table, list(ready.values()))))
    return [answers.get(i) for i in asked]


def refuse_inestimable(problem: Problem, designs: list[Design], among: set[str] | None = None) -> None:
    """Constant columns, copies, and columns with all the events at one end show before any fit."""
    # The whole cohort comes last, so a column that is at fault there is refused for that.
    faulty = {
        name: (design, fault)
        for design in designs
        for name, fault in design.faults.items()
        if among is None or {name, (fault.original or fault.column).name} <= among
    }
    faulty |= {n: (design, f) for design in problem.designs for n, f in design.faults.items() if f.despite_penalty}
    if faulty:
        columns = [column for _, fault in faulty.values() for column in (fault.column, fault.original or fault.column)]
        names = iter(safe_names(problem.cohort, columns))
        problems = [
            _described(fault, next(names), next(names), problem.describe(design), design.events, forced)
            for name, (design, fault) in faulty.items()
            for forced in [fault.forced or name in design.recipe.forced]
        ]
        raise FitError(*dict.fromkeys(problems))


def _described(fault: Fault, name: str, original: str, where: str, events: int, forced: bool) -> str:
    if fault.original:
        return f"In {where}, {name!r} is collinear with {original!r}. {_ONE_OF}"
    if fault.reason == ABSORBED:
        return (
            f"{name!r} is constant within every stratum of {where}, so the strata already adjust for it. "
            f"{LEAVE_OUT} Or stratify by something else."
        )
    if fault.reason == COLLINEAR:
        return f"In {where}, {name!r} is collinear with the other columns of its term, or very nearly. {_SIMPLER}"
    if fault.forced and fault.reason == RARE:
        return f"{name!r} is forced in, but its levels are all pooled in {where}. Lower --pool-below. {_UNFORCE}"
    remedy = f"{_RARE if fault.of_flag else LEAVE_OUT}{f' {_FIRST}' * forced}"
    if fault.lacking:
        return f"The coefficient of {name!r} diverges in {where}: 0 of {events:,} events have {fault.lacking}. {remedy}"
    return (
        f"{name!r} is constant in {where}. {_PAIRS if sum(bool(p.level) for p in fault.column.parts) > 1 else remedy}"
    )


def _solver(
    problem: Problem, design: Design, guess: Guess, cache: Cache | None
) -> Generator[Asked, Any, Summary | str]:
    columns, where = design.recipe.columns, problem.describe(design)
    try:
        maximum = yield from Basis(design.recipe, guess.information).maximise(guess, design.matrix.spans)
    except CollinearError as error:
        names = safe_names(problem.cohort, columns)
        described = [
            f"{names[j]!r} is collinear with {quoted([names[i] for i in others])}"
            if others
            else f"{names[j]!r} does not vary among the patients at risk"
            for j, others in error.columns.items()
        ]
        crossed = any(len(columns[j].parts) > 1 for j in error.columns)
        return f"In {where}, {'; '.join(described)}. {_ONE_OF}" + f" {_PAIRS}" * crossed
    except DivergenceError as error:
        names = safe_names(problem.cohort, [columns[j] for j in error.columns])
        return (
            f"The coefficient of {quoted(names)} diverges in {where} "
            f"({design.events:,} events for {len(columns):,} coefficients): the likelihood keeps rising as it grows. "
            f"{_RARE} For extreme values, try --winsorize."
        )
    last = maximum.last
    loglik = last.loglik + maximum.statistic / 2
    summary = Summary(
        maximum.beta, maximum.covariance, loglik, maximum.statistic, maximum.passes, last.rows, last.digest
    )
    if cache:
        cache.put(design, summary)
    return summary
