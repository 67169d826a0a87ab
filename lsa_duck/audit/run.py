"""The whole audit of a run. It trusts no stored verdict and no cache."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lsa_duck.audit.arithmetic import check_approximation, selection_discrepancies
from lsa_duck.audit.catalogue import CATALOGUE, judge
from lsa_duck.audit.certificate import certify
from lsa_duck.audit.distance import between_recipes, relative
from lsa_duck.audit.refit import refit_each_fold
from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.folds import recount
from lsa_duck.errors import FitError
from lsa_duck.methods.offsets import with_offsets
from lsa_duck.methods.priority import block_terms
from lsa_duck.methods.select import plain_baseline
from lsa_duck.settings.study import Study
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.model import Model
from lsa_duck.stored.results import Results, combined

ALL = "all patients"


def run_audit(
    cohort: Cohort, results: Results, model: Model | None, say: Callable[[str], None], *, everywhere: bool
) -> Audit:
    """`cohort` must be derived afresh from the source."""
    study = results.settings
    figures: dict[str, dict[str, float]] = defaultdict(dict)
    options: dict[str, dict[str, Any]] = defaultdict(dict)
    cohort, split = recount(cohort)
    events = [fold.events for fold in cohort.folds.values()]
    figures["one_fold"][ALL], figures["balance"][ALL] = split + _unaccounted(cohort, results), max(events) - min(events)
    if study.folds.fold_column or not study.folds.stratified:
        options["balance"] = {
            "status": "SHOWN",
            "note": "These folds were not dealt to balance events, so this is not judged.",
        }
    if cohort.checksum.split(":")[0] == results.provenance.checksum.split(":")[0]:
        figures["extract"][ALL] = float(cohort.checksum != results.provenance.checksum)
    else:
        options["extract"]["note"] = "The run used another engine or version, whose checksums cannot be compared."

    if _well_formed(cohort, results):
        _check_stages(cohort, results, figures, everywhere)
        figures["ties"]["the stated method"] = float(
            results.ties != study.outcome.ties or bool(model and model.ties != study.outcome.ties)
        )
        figures["final"][ALL] = _final_model(cohort, results, model)
        if study.report.audit == "full":
            try:
                figures["refit"], figures["refit_control"] = refit_each_fold(cohort, results, say)
            except FitError:
                options["refit"]["note"] = "The scrambled cohort could not be fitted."
    else:
        figures["final"][ALL] = np.inf
        options["final"]["note"] = "The stored folds, grids or columns do not belong together, or not to this cohort."
    if study.report.audit != "full":
        options["refit"]["note"] = options["refit_control"]["note"] = "Ask for it with --audit full."

    solvers = {stage.solver for stage in results.stages}
    if "exact" in solvers:
        options["optimality"]["threshold"] = max(10 * study.net.tol, CATALOGUE["optimality"].threshold)
        options["refit"]["threshold"] = 100 * max(study.net.tol, 1e-7)
    needs = {
        "optimality": {"exact"},
        "score": {"lsa", "unpenalised"},
        "covariance": {"lsa", "unpenalised"},
        "weights": {"lsa"},
        "path": {"lsa"},
    }
    keys = [
        key
        for key in CATALOGUE
        if figures[key] or (solvers & needs.get(key, solvers) and not key.startswith("supplied"))
    ]
    return Audit([judge(key, figures[key], **options[key]) for key in keys], shared_choices(study))


def _unaccounted(cohort: Cohort, results: Results) -> int:
    """How many fits' training and held-out rows fail to add up to the cohort, and stages' held-out rows likewise."""
    whole, count = (cohort.census().rows, cohort.census().digest), 0
    for stage in results.stages:
        held = np.array([(f.held_out.rows, f.held_out.digest) if f.held_out else (0, 0) for f in stage.folds])
        count += sum((fit.rows + rows, fit.digest + digest) != whole for fit, (rows, digest) in zip(stage.folds, held))
        count += tuple(held.sum(axis=0)) != whole
    return count


def _well_formed(cohort: Cohort, results: Results) -> bool:
    names = sorted(block.name for block in results.settings.priority.blocks)
    return sorted(stage.block for stage in results.stages if stage.block) == names and all(
        [fit.fold for fit in stage.fits] == [*cohort.folds, None]
        and all(
            fit.path.shape == (len(stage.grid), len(stage.candidates))
            and set(fit.preprocessing.names) <= set(stage.candidates)
            and {part.variable for column in fit.preprocessing.columns for part in column.parts}
            <= set(cohort.variables)
            for fit in stage.fits
        )
        and all(fit.loss is not None and fit.loss.shape == stage.grid.shape for fit in stage.folds)
        and stage.coefficients.shape == (len(stage.candidates),)
        for stage in results.stages
    )


def _check_stages(cohort: Cohort, results: Results, figures: dict[str, dict[str, float]], everywhere: bool) -> None:
    study = results.settings
    for position, stage in enumerate(results.stages):
        prefix = f"{stage.block}, " if stage.block else ""
        figures["selection"][prefix + "all folds"] = selection_discrepancies(stage, study)
        with cohort.engine.scope():
            own, offsets = with_offsets(cohort, results.stages[:position], study)
            own = own.with_terms(block_terms(cohort, study)[stage.block]) if stage.block else own
            jobs = [
                partial(certify, own, study, stage, fit, offsets[i] if offsets else None, everywhere=everywhere)
                for i, fit in enumerate(stage.fits)
            ]
            for fit, found in zip(stage.fits, cohort.engine.each(lambda job: job(), jobs)):
                found |= check_approximation(stage, fit, study) if stage.solver == "lsa" else {}
                for key, value in found.items():
                    figures[key][prefix + (ALL if fit.fold is None else f"fold {fit.fold}")] = value


def _final_model(cohort: Cohort, results: Results, model: Model | None) -> float:
    found = [relative(stage.coefficients, stage.full.path[stage.chosen]) for stage in results.stages]
    found += [relative(s.coefficients, s.full.b) for s in results.stages if s.solver == "unpenalised"]
    if model is not None:
        recipe, beta = combined(results.stages, -1)
        times, hazard = plain_baseline(cohort, results.settings, recipe, beta)
        found += [
            0.0 if model.candidates == results.candidates else np.inf,
            relative(model.coefficients, results.coefficients),
            between_recipes(model.preprocessing, recipe),
            relative(model.baseline.times, times),
            relative(model.baseline.cumulative_hazard, hazard),
        ]
    return float(np.max(found))


def shared_choices(study: Study) -> list[str]:
    """The tuning choices that see every fold by their definition. The refit test holds them fixed."""
    priority = study.choice.method == "priority"
    exact = study.choice.method == "coxnet" or any(block.solver == "exact" for block in study.priority.blocks)
    choices = {
        "The grid of penalizers is common to all folds, and was made from all patients.": exact
        and not study.net.penalizers,
        "An earlier block's penalty was chosen over all folds before later blocks were fitted.": len(
            study.priority.blocks
        )
        > 1,
        "The limit on a block's coefficients is judged on the fit to all patients.": any(
            b.max_coef is not None for b in study.priority.blocks
        ),
        "The order of the blocks comes from ridge fits to all patients.": priority and study.priority.adaptive_order,
        "Every fold shares one offset, fitted to all patients, as in R's prioritylasso. Held-out patients therefore "
        "helped to fit their own offsets: later blocks' losses are optimistic, the certificate holds only given that "
        "offset, and the refit test will fail.": priority
        and study.priority.shared_offsets
        and len(study.priority.blocks) > 1,
        "Offsets are cross-validated. The certificate takes the stored fits behind them as given; the refit test "
        "covers those too.": priority and study.priority.cvoffset,
    }
    return [sentence for sentence, applies in choices.items() if applies]
