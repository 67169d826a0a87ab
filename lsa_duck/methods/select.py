"""The methods by name. Each turns a cohort into one or more cross-validated stages."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.methods.adaptive_lsa import AdaptiveLsa
from lsa_duck.methods.baseline import packed_baseline, plain_baseline
from lsa_duck.methods.code_path import suited
from lsa_duck.methods.compare_exact import compare_exact
from lsa_duck.methods.coxnet import ElasticNet
from lsa_duck.methods.cross_validation import PathMethod, cross_validate
from lsa_duck.methods.held_out import Loss
from lsa_duck.methods.priority import fit_blocks, order_blocks
from lsa_duck.methods.problem import Problem, prepare
from lsa_duck.methods.supplied import OwnFit
from lsa_duck.risk.baseline import Hazard
from lsa_duck.settings.study import Study
from lsa_duck.stored.results import Comparison, Stage, combined


@dataclass(frozen=True)
class Earlier:
    """What a run may take over."""

    cache: Path | None = None  # a folder of finished Cox fits
    full_fit: OwnFit | None = None
    choices: list[Stage] | None = None  # Every tuning choice is that of these stages, as the refit test needs.


@dataclass
class Selection:
    stages: list[Stage]
    baseline: Hazard
    block_penalty_factors: dict[str, float | None] | None = None
    comparison: Comparison | None = None


def select(cohort: Cohort, study: Study, earlier: Earlier) -> Selection:
    with cohort.engine.scope():
        return METHODS[study.choice.method](cohort, study, earlier)


def _lsa(cohort: Cohort, study: Study, earlier: Earlier) -> Selection:
    problem, selection = _one_stage(cohort, study, earlier, AdaptiveLsa(study.lsa, earlier.cache, earlier.full_fit))
    if study.lsa.compare_exact and not earlier.choices:
        selection.comparison = compare_exact(problem, selection.stages[0], study.net)
    return selection


def _coxnet(cohort: Cohort, study: Study, earlier: Earlier) -> Selection:
    return _one_stage(
        cohort, study, earlier, ElasticNet(study.net, Loss(study.net.metric or "concordance", study.net.times))
    )[1]


def _priority(cohort: Cohort, study: Study, earlier: Earlier) -> Selection:
    blocks, factors = order_blocks(cohort, study, earlier.choices)
    stages = fit_blocks(cohort, study, blocks, earlier.choices)
    return Selection(stages, plain_baseline(cohort, study.outcome.ties, *combined(stages, -1)), factors)


def _one_stage(cohort: Cohort, study: Study, earlier: Earlier, method: PathMethod) -> tuple[Problem, Selection]:
    problem = prepare(cohort, study, cohort.splits(), penalised=method.penalised)
    only = earlier.choices[0].choice.selected if earlier.choices else None
    stages = [cross_validate(problem, suited(method, problem), study.choice.select, only=only)]
    return problem, Selection(stages, packed_baseline(problem, combined(stages, -1)[1]))


METHODS: dict[str, Callable[[Cohort, Study, Earlier], Selection]] = {
    "lsa": _lsa,
    "coxnet": _coxnet,
    "priority": _priority,
}
