"""The refit test: scramble one fold, run everything again, and see which fits move."""

from dataclasses import replace
from typing import Any

import numpy as np

from lsa_duck.audit.distance import between_recipes, relative
from lsa_duck.audit.script import COMPETING, Subject
from lsa_duck.audit.set_aside import COPY
from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.competing import of_competing
from lsa_duck.cohort.folds import patient_key
from lsa_duck.errors import LsaDuckError
from lsa_duck.extract.entries import CodeTable
from lsa_duck.methods import progress
from lsa_duck.methods.select import Earlier, select
from lsa_duck.run.method import penalises_codes
from lsa_duck.stored.results import Results, Stage


def refit_figures(cohort: Cohort, results: Results) -> dict[str, dict[str, float]] | None:
    """For each scrambled fold: how far its own training fit moved, and how far the stillest other fit did.

    None if the study does not ask for the test, or if it could not be finished, which the audit then fails.
    """
    if results.settings.report.audit != "full" or len(cohort.folds) != len(results.stages[0].folds):
        return None
    held_out, others = {}, {}
    for index, fold in enumerate(cohort.folds):
        progress.step(f"Refit test: scrambling fold {fold}")
        try:
            with progress.within(None), cohort.engine.scope():
                causes = _again(_scrambled(cohort, fold, results), results)
        except LsaDuckError:
            return None
        for cause, pairs in zip(("", COMPETING), causes):
            moves = [np.max([_moved(*pair, i) for pair in pairs]) for i in range(len(cohort.folds))]
            label = Subject(fold, cause=cause).label
            held_out[label], others[label] = moves.pop(index), min(1e300, np.min(moves))
    return {"refit": held_out, "refit_control": others}


def _again(cohort: Cohort, results: Results) -> list[list[tuple[Stage, Stage]]]:
    """For each cause, each stage as it was and as it comes out of this cohort."""
    pairs = list(zip(results.stages, select(cohort, results.settings, Earlier(choices=results.stages)).stages))
    return [pairs, *(_again(of_competing(cohort), results.competing) if results.competing else [])]


def _scrambled(cohort: Cohort, fold: int, results: Results) -> Cohort:
    variables = {
        name: replace(v, storage="double") if v.kind == "number" else v for name, v in cohort.variables.items()
    }
    roles = ("cluster", "weight", "shift", "stratum", "competing")
    kept = [patient_key(cohort.roles), *(role for role in roles if role in cohort.roles)]
    kept += ["person"] * bool(cohort.codes)
    censored = "event + competing = 0" if "competing" in kept else "event = 0"
    times = ["stop", *["entry"] * ("entry" in cohort.roles)]
    rows = cohort.engine.select(
        "refit/scrambled",
        rows=cohort.rows,
        fold=fold,
        kept=kept,
        times=times,
        censored=censored,
        variables=list(variables.values()),
    )
    if codes := cohort.codes:
        where: dict[str, Any] = {"rows": cohort.rows, "fold": fold, "valued": codes.valued}
        where["spared"] = cohort.engine.upload("spared", {"code": _spared(codes, results)})
        codes = replace(codes, entries=cohort.engine.store("refit/scrambled_codes", entries=codes.entries, **where))
    return replace(cohort, rows=rows, variables=variables, codes=codes)


def _spared(codes: CodeTable, results: Results) -> np.ndarray:
    """Where every code that remains must be a column, those that are none must stay rare, constant or copies."""
    if penalises_codes(results.settings):
        return np.array([-1], np.int32)
    fits = [fit for cause in filter(None, [results, results.competing]) for stage in cause.stages for fit in stage.fits]
    reasons = [fit.preprocessing.reasons.get(name, "") for fit in fits for name in codes.as_rows]
    spared = {reason.removeprefix(COPY) for reason in reasons}.union(codes.as_rows)
    return np.array([-1, *(code for code, name in enumerate(codes.names) if name in spared)], np.int32)


def _moved(before: Stage, after: Stage, index: int) -> float:
    first, second = before.folds[index], after.folds[index]
    if not np.isfinite(apart := between_recipes(first.preprocessing, second.preprocessing)):
        return np.inf
    old, new, sds = first.positions(before.candidates), second.positions(after.candidates), first.preprocessing.sds
    pairs = [(first.path[before.chosen], second.path[after.chosen]), (first.b, second.b)]
    changes = [apart, *(relative(a[old] * sds, b[new] * sds, 1.0) for a, b in pairs if a is not None and b is not None)]
    if first.V is not None and second.V is not None:
        units = np.outer(sds, sds)
        changes.append(relative(first.V[np.ix_(old, old)] * units, second.V[np.ix_(new, new)] * units, 1.0))
    return float(np.max(changes))
