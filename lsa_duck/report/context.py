"""Everything that the page's templates print. Counts and statistics of patients arrive already cleared."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.report import provenance
from lsa_duck.report.cells import Showable, inspect_variables
from lsa_duck.report.disclosure import Counts, Threshold, check_is_hidden, disclose_counts, without_hidden_figures
from lsa_duck.report.figures import CHARTED_TERMS, SUMMARY_TERMS, draw_figures
from lsa_duck.report.measures import summarise
from lsa_duck.report.preprocessing import moment_rows, rule_rows
from lsa_duck.report.terms import ranked_terms
from lsa_duck.stored import assets
from lsa_duck.stored.checks import Audit, Check
from lsa_duck.stored.performance import Performance
from lsa_duck.stored.results import Results, Stage, combined
from lsa_duck.stored.stamp import Stamp

METHODS = {"lsa": "adaptive LSA", "coxnet": "the exact elastic net", "priority": "the priority lasso"}


@dataclass(frozen=True)
class FitRow:
    name: str
    converged: bool
    passes: int
    columns: int
    selected: int
    loss: float | None
    statistic: float | None
    lambda_max: float | None
    floor: float | None  # None if hidden, or if the solver has none
    floored: list[str]


@dataclass(frozen=True)
class StageView:
    block: str | None
    solver: str
    metric: str
    refined: bool
    grid_size: int
    candidates: int
    selected: int
    marks: list[tuple[float, float, float, int]]  # selected, best, one SE: value, mean loss, its SE, terms
    fits: list[FitRow]


def build_context(
    cohort: Cohort, results: Results, audit: Audit, performance: Performance, stamp: Stamp
) -> dict[str, Any]:
    study, threshold = results.settings, Threshold(results.settings.report.suppress_below)
    recipes = [combined(results.stages, index)[0] for index in range(len(results.stages[0].fits))]
    showable, analysed_missing = inspect_variables(cohort, recipes, threshold)
    counts = disclose_counts(cohort, study, analysed_missing)
    if counts.total.patients is None:  # A mean's digits would give away its denominator.
        showable = dict.fromkeys(showable, Showable(False, False, False, False, False))
    terms, measures = ranked_terms(results), summarise(performance, threshold)
    stages = [_stage_view(stage, counts) for stage in results.stages]
    checks = [without_hidden_figures(c) if check_is_hidden(c, threshold, counts) else c for c in audit.checks]
    return {
        "study": study,
        "method": METHODS[study.choice.method],
        "threshold": threshold,
        "checks": checks,
        "failures": [check for check in checks if check.status == "FAIL"],
        "tally": Counter(check.status for check in checks),
        "shared_choices": audit.shared_choices,
        "sql_files": _sql_files(checks, audit.statements),
        "counts": counts,
        "intervals": "entry" in cohort.roles,
        "identified": "patient" in cohort.roles,
        "kept_missing": {name: cohort.variables[name] for name in analysed_missing},
        "stages": stages,
        "unconverged": [(stage.block, fit.name) for stage in stages for fit in stage.fits if not fit.converged],
        "fit_names": [fit.name for fit in stages[0].fits],
        "terms": terms,
        "selected": len(results.selected()),
        "summary_terms": min(SUMMARY_TERMS, len(terms)),
        "charted_terms": min(CHARTED_TERMS, len(terms)),
        "block_penalty_factors": results.block_penalty_factors,
        "comparison": _comparison(results),
        "supplied": results.stages[0].full.supplied,
        "measures": measures,
        "figures": draw_figures(results, terms, measures),
        "rules": rule_rows(cohort, results, recipes, showable, threshold),
        "moments": moment_rows(recipes, showable, threshold),
        "set_aside": list(dict.fromkeys(name for recipe in recipes for name in recipe.set_aside)),
        "final_set_aside": set(recipes[-1].set_aside),
        "source": stamp.extract,
        "checksum": results.provenance.checksum,
        "versions": results.provenance.versions,
        "queries": results.provenance.queries,
        "digests": stamp.digests,
        "settings": provenance.settings(study),
        "repeat": provenance.repeat(stamp.command, study),
        "timings": provenance.timings(results.provenance.seconds),
    }


def _stage_view(stage: Stage, counts: Counts) -> StageView:
    chosen, sizes = stage.chosen, [group.patients for group in (*counts.training.values(), counts.total)]
    fits = [
        FitRow(
            name="all patients" if fit.fold is None else f"fold {fit.fold}",
            converged=fit.converged,
            passes=fit.passes,
            columns=len(fit.preprocessing.columns),
            selected=int(np.count_nonzero(stage.coefficients if fit.fold is None else fit.path[chosen])),
            loss=None if fit.loss is None else float(fit.loss[chosen]),
            statistic=fit.statistic,
            lambda_max=fit.lambda_max,
            floor=None if patients is None else fit.floor,
            floored=fit.floored or [],
        )
        for fit, patients in zip(stage.fits, sizes)
    ]
    marks = [
        (stage.grid[i], stage.mean_loss[i], stage.loss_se[i], int(np.count_nonzero(stage.full.path[i])))
        for i in stage.marks
    ]
    sized = (len(stage.grid), len(stage.candidates), fits[-1].selected)
    return StageView(stage.block, stage.solver, stage.metric, stage.refined, *sized, marks, fits)


def _comparison(results: Results) -> dict[str, Any] | None:
    if (exact := results.comparison) is None:
        return None
    stage = results.stages[0]
    losses = np.column_stack([stage.losses[:, stage.chosen], exact.loss])
    names = [*(f"fold {fit.fold}" for fit in stage.folds), "mean"]
    return {
        "exact": exact,
        "coefficients": dict(zip(stage.candidates, exact.coefficients.tolist())),
        "losses": dict(zip(names, np.vstack([losses, losses.mean(axis=0)]).tolist())),
    }


def _sql_files(checks: list[Check], statements: dict[str, str]) -> dict[str, str]:
    """The text of each file behind a check, then of the macros that those import."""

    def read(name: str) -> str:
        return statements.get(name) or (assets.SQL / f"{name}.sql").read_text(encoding="utf-8").strip()

    files = {name: read(name) for name in sorted({name for check in checks for name in check.sql})}
    macros = {name for text in files.values() for name in re.findall(r'{% from "(\S+)\.sql"', text)}
    return files | {name: read(name) for name in sorted(macros)}
