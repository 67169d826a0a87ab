"""The priority lasso: blocks of candidates in order, each fitted with the earlier ones as an offset."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.errors import FitError, OptionError, did_you_mean, quoted
from lsa_duck.extract.expressions import requests
from lsa_duck.methods.adaptive_lsa import select_by_lsa
from lsa_duck.methods.coxnet import cross_validate_unpenalised, penalizer_grid, select_exactly
from lsa_duck.methods.offsets import with_offsets, without_part
from lsa_duck.methods.problem import cross_validation_samples, prepare
from lsa_duck.methods.stage import held_at, studied_at
from lsa_duck.settings.concerns import Block
from lsa_duck.settings.study import Study
from lsa_duck.stored.results import OffsetFit, Stage, combined

GRID_LENGTH = 100
FEWEST_UNGROUPED = 10  # rows a fold; with fewer, a fold's own deviance says too little

Say = Callable[[str], None]


def block_terms(cohort: Cohort, study: Study) -> dict[str, list[tuple[str, ...]]]:
    """Each block's terms. A block names a term as the formula does, or names the one column that it reads."""
    owners: dict[str, list[str]] = {}
    for block in study.priority.blocks:
        for name in block.columns:
            owners.setdefault(name.casefold(), []).append(block.name)
    terms: dict[str, list[tuple[str, ...]]] = {block.name: [] for block in study.priority.blocks}
    used, loose = set(), list[tuple[str, ...]]()
    for term in cohort.terms:
        read = {r.name.casefold() for name in term for r in requests(cohort.variables[name].expression, "auto")}
        key = label if (label := ":".join(term).casefold()) in owners or len(read) != 1 else read.pop()
        used.add(key)
        (terms[owners[key][0]] if key in owners else loose).append(term)
    problems = [f"{name!r} is in more than one block." for name, blocks in owners.items() if len(blocks) > 1]
    problems += [
        f"A block names {name!r}, which is not a candidate.{did_you_mean(name, cohort.variables)}"
        for name in owners
        if name not in used
    ]
    if loose:
        problems.append(f"{quoted([':'.join(term) for term in loose])}: in no block. Add each to one, or leave it out.")
    if len(terms) < len(study.priority.blocks):
        problems.append("Two blocks have the same name.")
    if problems:
        raise OptionError(*problems)
    return terms


def select_by_priority(
    cohort: Cohort, study: Study, say: Say, frozen: list[Stage] | None = None
) -> tuple[list[Stage], dict[str, float | None] | None]:
    """The stages, and the block penalty factors if the order is adaptive. `frozen` fixes the order and penalties."""
    terms, blocks, factors = block_terms(cohort, study), {block.name: block for block in study.priority.blocks}, None
    order = [str(stage.block) for stage in frozen] if frozen else list(blocks)
    if study.priority.adaptive_order and len(blocks) > 1 and not frozen:
        say("Ordering the blocks by ridge fits")
        found = {name: _penalty_factor(cohort.with_terms(terms[name]), study) for name in order}
        order.sort(key=lambda name: found[name])
        factors = {name: value if np.isfinite(value) else None for name, value in found.items()}
    if study.choice.select == "1se" and any(block.max_coef is not None for block in study.priority.blocks):
        warnings.warn("A block with max_coef takes its best penalty, not the one-standard-error one.", stacklevel=2)

    stages: list[Stage] = []
    for position, name in enumerate(order):
        block, fixed = blocks[name], frozen[position] if frozen else None
        solver = "unpenalised" if position == 0 and not study.priority.block1_penalization else block.solver
        with cohort.engine.scope():
            own, offsets = with_offsets(cohort, stages, study)
            own = own.with_terms(terms[name])
            value = None if fixed is None else float(fixed.grid[fixed.chosen])
            stage = _fit_block(own, study, block, solver, offsets, value, partial(_about, say, name))
            for part in range(study.priority.cvoffset_folds if study.priority.cvoffset and name != order[-1] else 0):
                say(f"Block {name}: fitting without part {part + 1} of {study.priority.cvoffset_folds}")
                value = None if fixed is None else (fixed.full.parts or [])[part].penalty
                rest = _fit_block(
                    without_part(own, position, part, study.priority.cvoffset_folds),
                    study,
                    block,
                    solver,
                    offsets,
                    value,
                    _quiet,
                )
                for i, fit in enumerate(stage.fits):
                    fit.parts = [*(fit.parts or []), OffsetFit(*combined([rest], i), float(rest.grid[rest.chosen]))]
        stages.append(stage)
    return stages, factors


def _fit_block(
    cohort: Cohort, study: Study, block: Block, solver: str, offsets: list[str] | None, value: float | None, say: Say
) -> Stage:
    with cohort.engine.scope():
        problem = prepare(
            cohort,
            studied_at(study, value),
            cross_validation_samples(cohort),
            penalised=solver == "exact",
            offsets=offsets,
        )
        max_coef = block.max_coef if value is None else None
        if solver == "lsa":
            stage = select_by_lsa(problem, say, max_coef=max_coef)
        elif solver == "unpenalised":
            stage = cross_validate_unpenalised(problem, _metric(cohort, study))
        else:
            grid = penalizer_grid(problem, GRID_LENGTH, _grid_ratio(cohort, len(problem.candidates)))
            stage = select_exactly(
                problem, say, grid, _metric(cohort, study), end_early=not study.net.penalizers, max_coef=max_coef
            )
    stage.block = block.name
    return held_at(stage, value)


def _penalty_factor(cohort: Cohort, study: Study) -> float:
    """1 over the mean absolute coefficient, in original units, of the block's own cross-validated ridge fit."""
    ridge = study.replace(l1_ratio=0.0, penalizers=None, select="min")
    try:
        with cohort.engine.scope():
            problem = prepare(cohort, ridge, cross_validation_samples(cohort), penalised=True)
            grid = penalizer_grid(
                problem, GRID_LENGTH, _grid_ratio(cohort, len(problem.candidates)), least_l1_ratio=0.001
            )
            size = np.abs(select_exactly(problem, _quiet, grid, _metric(cohort, study)).coefficients).mean()
    except FitError:
        return np.inf
    return float(1 / size) if size > 1e-12 else np.inf


def _metric(cohort: Cohort, study: Study) -> str:
    few = cohort.census().rows < FEWEST_UNGROUPED * len(cohort.folds)
    return "grouped_deviance" if study.priority.grouped or few else "fold_deviance"


def _grid_ratio(cohort: Cohort, width: int) -> float:
    return 0.01 if cohort.census().rows < width else 1e-4


def _about(say: Say, block: str, step: str) -> None:
    say(f"Block {block}: {step}")


def _quiet(step: str) -> None:
    """Nested fits announce nothing."""
