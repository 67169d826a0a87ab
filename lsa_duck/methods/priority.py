"""The priority lasso: blocks of candidates in order, each cross-validated with the earlier ones as an offset."""

import warnings

import numpy as np
from msgspec import structs

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.errors import FitError
from lsa_duck.methods.adaptive_lsa import AdaptiveLsa
from lsa_duck.methods.code_path import suited
from lsa_duck.methods.coxnet import ElasticNet, Largest, Unpenalised
from lsa_duck.methods.cross_validation import PathMethod, cross_validate
from lsa_duck.methods.elastic_net import largest_penalizer
from lsa_duck.methods.held_out import Loss
from lsa_duck.methods.offsets import with_offsets, without_part
from lsa_duck.methods.problem import Problem, prepare
from lsa_duck.methods.progress import step, within
from lsa_duck.settings.concerns import Block, NetSettings
from lsa_duck.settings.study import Study
from lsa_duck.stored.results import OffsetFit, Stage, combined

GRID_LENGTH = 100
FEWEST_UNGROUPED = 10  # rows a fold; with fewer, a fold's own deviance says too little


def order_blocks(
    cohort: Cohort, study: Study, choices: list[Stage] | None
) -> tuple[list[Block], dict[str, float | None] | None]:
    """The blocks in order of priority, and their penalty factors if that order is adaptive."""
    blocks = study.priority.blocks
    if choices:
        return [block for stage in choices for block in blocks if block.name == stage.block], None
    if not study.priority.adaptive_order or len(blocks) == 1:
        return blocks, None
    step("Ordering the blocks by ridge fits")
    factors = {
        block.name: _penalty_factor(cohort.with_terms(cohort.blocks[block.name], offers_codes=block.codes), study)
        for block in blocks
    }
    ordered = sorted(blocks, key=lambda block: factors[block.name])
    return ordered, {name: factor if np.isfinite(factor) else None for name, factor in factors.items()}


def fit_blocks(cohort: Cohort, study: Study, blocks: list[Block], choices: list[Stage] | None) -> list[Stage]:
    """`choices` fixes the penalties."""
    priority, terms, stages = study.priority, cohort.blocks, list[Stage]()
    if study.choice.select == "1se" and any(block.max_coef is not None for block in blocks):
        warnings.warn("A block with max_coef takes its best penalty, not the one-standard-error one.", stacklevel=2)
    for position, block in enumerate(blocks):
        fixed, penalised = choices[position] if choices else None, position > 0 or priority.block1_penalization
        penalised &= block.codes or not cohort.forced.issuperset(terms[block.name])
        with cohort.engine.scope(), within(f"Block {block.name}: "):
            offset, names = with_offsets(cohort, stages, study)
            offset = offset.with_terms(terms[block.name], offers_codes=block.codes)
            stage = _fit_block(offset, study, block, penalised, names, fixed.choice.selected if fixed else None)
            parts = priority.cvoffset_folds if priority.cvoffset and block is not blocks[-1] else 0
            for part in range(parts):
                step(f"Fitting without part {part + 1} of {parts}")
                only = fixed.full.parts[part].penalty if fixed and fixed.full.parts else None
                with within(None):
                    rest = _fit_block(without_part(offset, position, part, parts), study, block, penalised, names, only)
                for i, fit in enumerate(stage.fits):
                    fit.parts = [*(fit.parts or []), _offset_fit(rest, i)]
        stages.append(stage)
    return stages


def _fit_block(
    cohort: Cohort, study: Study, block: Block, penalised: bool, offsets: list[str] | None, only: float | None
) -> Stage:
    method: PathMethod = Unpenalised(_loss(cohort, study))
    if penalised and block.solver == "lsa":
        method = AdaptiveLsa(study.lsa)
    elif penalised:
        method = _GlmnetPath(study.net, method.loss, end_early=not study.net.penalizers)
    with cohort.engine.scope():
        problem = prepare(cohort, study, cohort.splits(), penalised=method.penalised, offsets=offsets)
        max_coef = block.max_coef if penalised else None
        stage = cross_validate(problem, suited(method, problem), study.choice.select, max_coef=max_coef, only=only)
    return structs.replace(stage, block=block.name)


def _offset_fit(stage: Stage, index: int) -> OffsetFit:
    part, fit = OffsetFit(*combined([stage], index), stage.choice.selected), stage.fits[index]
    if fit.b is not None and fit.V is not None:
        kept = fit.positions(stage.candidates)
        part.b, part.V, part.patients = fit.b[kept], fit.V[np.ix_(kept, kept)], fit.patients
    return part


def _penalty_factor(cohort: Cohort, study: Study) -> float:
    """1 over the mean absolute coefficient, in original units, of the block's own cross-validated ridge fit."""
    net = NetSettings(l1_ratio=0.0, max_iter=study.net.max_iter, tol=study.net.tol)
    try:
        with cohort.engine.scope(), within(None):
            problem = prepare(cohort, study, cohort.splits(), penalised=True)
            ridge = _GlmnetPath(net, _loss(cohort, study), least_l1_ratio=0.001)
            size = np.abs(cross_validate(problem, suited(ridge, problem), "min").coefficients).mean()
    except FitError:
        return np.inf
    return float(1 / size) if size > 1e-12 else np.inf


class _GlmnetPath(ElasticNet):
    """With glmnet's default grid."""

    def grid(self, problem: Problem, largest: Largest = largest_penalizer) -> np.ndarray:
        eps = 0.01 if problem.cohort.census().rows < len(problem.candidates) else 1e-4
        self.settings = structs.replace(self.settings, n_penalizers=GRID_LENGTH, eps=eps)
        return super().grid(problem, largest)


def _loss(cohort: Cohort, study: Study) -> Loss:
    few = cohort.census().rows < FEWEST_UNGROUPED * len(cohort.folds)
    return Loss("grouped_deviance" if study.priority.grouped or few else "fold_deviance")
