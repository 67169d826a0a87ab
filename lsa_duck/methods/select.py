"""Running the study's method on a cohort."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.linear_predictor import with_predictors
from lsa_duck.methods.adaptive_lsa import select_by_lsa
from lsa_duck.methods.cache import Cache
from lsa_duck.methods.compare_exact import compare_exact
from lsa_duck.methods.coxnet import penalizer_grid, select_exactly
from lsa_duck.methods.priority import select_by_priority
from lsa_duck.methods.problem import cross_validation_samples, prepare
from lsa_duck.methods.stage import held_at, studied_at
from lsa_duck.methods.supplied import OwnFit
from lsa_duck.risk.baseline import baselines
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable
from lsa_duck.settings.study import Study
from lsa_duck.stored.recipe import Recipe
from lsa_duck.stored.results import Comparison, Stage, combined


@dataclass(frozen=True)
class Selection:
    stages: list[Stage]
    baseline: tuple[np.ndarray, np.ndarray]  # of the final model
    block_penalty_factors: dict[str, float | None] | None = None
    comparison: Comparison | None = None


def select(
    cohort: Cohort,
    study: Study,
    say: Callable[[str], None],
    *,
    cache: Path | None = None,
    own_fit: OwnFit | None = None,
    frozen: list[Stage] | None = None,
) -> Selection:
    """With `frozen`, every tuning choice is that of those stages, as the refit test needs."""
    with cohort.engine.scope():
        if study.choice.method == "priority":
            stages, factors = select_by_priority(cohort, study, say, frozen)
            return Selection(stages, plain_baseline(cohort, study, *combined(stages, -1)), factors)
        value = float(frozen[0].grid[frozen[0].chosen]) if frozen else None
        study = studied_at(study, value)
        problem = prepare(cohort, study, cross_validation_samples(cohort), penalised=study.choice.method == "coxnet")
        if study.choice.method == "coxnet":
            stage = select_exactly(
                problem, say, penalizer_grid(problem, study.net.n_penalizers, study.net.eps), study.net.metric
            )
        else:
            stage = select_by_lsa(problem, say, cache=Cache(cache, problem) if cache else None, own_fit=own_fit)
        stages, comparison = [held_at(stage, value)], None
        if study.lsa.compare_exact and not frozen:
            say("Fitting the exact likelihood with the same penalty")
            comparison = compare_exact(problem, stage)
        (baseline,) = baselines(problem.table, [problem.designs[-1].matrix.predictor(combined(stages, -1)[1], None)])
        return Selection(stages, baseline, comparison=comparison)


def plain_baseline(cohort: Cohort, study: Study, recipe: Recipe, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A model's baseline hazard, straight from the cohort's columns."""
    with cohort.engine.scope():
        scored, (column,) = with_predictors(cohort, [(recipe, beta)], "final")
        return baselines(
            RiskTable.build(scored, {"lp": column}, study.outcome.ties), [Predictor(None, slopes={"lp": 1.0})]
        )[0]
