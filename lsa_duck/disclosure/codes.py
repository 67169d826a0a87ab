"""A long table's codes: the patients behind each, from one pass over the entries, and what became of them all."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.disclosure.data import CodeFlow
from lsa_duck.stored.recipe import UNCOMMON, Recipe
from lsa_duck.stored.results import Results


class Carriers(NamedTuple):
    """Those who have a code."""

    patients: int
    events: int
    contributors: float  # to its variance, as in `Tally`; infinite unless it has values and stays rows


def count_carriers(cohort: Cohort, recipe: Recipe) -> dict[str, Carriers]:
    """Of every code of the cohort's table, if it has one."""
    if (codes := cohort.codes) is None:
        return {}
    engine, size = cohort.engine, len(codes.names)
    measured = {column.name: column for column in recipe.columns if column.is_code and column.name in codes.measured}
    valued = np.flatnonzero([name in measured for name in codes.names])
    means, sds, contributors = np.zeros(size), np.ones(size), np.full(size, np.inf)
    for j in valued:
        means[j], sds[j] = measured[codes.names[j]].mean, measured[codes.names[j]].sd
    with engine.scope():
        scales = measured and engine.upload("scales", {"code": np.arange(size), "mean": means, "sd": sds})
        by_patient = "entry" in cohort.roles
        found = engine.fetch(
            "disclosure/by_code", rows=cohort.rows, entries=codes.entries, scales=scales, by_patient=by_patient
        )
    sums = {name: np.bincount(found["code"].astype(int), column, size) for name, column in found.items()}
    if measured:
        others, zero = cohort.census().patients - sums["patients"][valued], (means / sds)[valued]
        squares, fourths = sums["squares"][valued] + others * zero**2, sums["fourths"][valued] + others * zero**4
        contributors[valued] = squares**2 / fourths
    counts = (sums[name].astype(int).tolist() for name in ("patients", "events"))
    return dict(zip(codes.names, map(Carriers, *counts, contributors.tolist())))


def code_flow(names: list[str], results: Results) -> CodeFlow:
    """A code that is a column counts by its own value's column, and not by a product or an indicator."""
    codes, folds = set(names), len(results.stages[0].folds)
    recipes = [stage.full.preprocessing for stage in results.stages]
    reasons = [recipe.reasons.get(name, "") for recipe in recipes for name in recipe.set_aside if name in codes]
    uncommon, copies = reasons.count(UNCOMMON), sum(reason.startswith("a copy of") for reason in reasons)
    fates = Counter(fate for name, fate in _fates(results).items() if name in codes)
    by_folds = {k: sum(n for (size, its), n in fates.items() if size and its == k) for k in range(folds, -1, -1)}
    return CodeFlow(
        delivered=len(names),
        rare=uncommon + sum(recipe.rare_codes for recipe in recipes),
        copies=copies,
        inestimable=len(reasons) - uncommon - copies,
        offered=sum(column.name in codes for recipe in recipes for column in recipe.columns),
        selected=sum(by_folds.values()),
        by_folds=by_folds,
        only_in_folds=sum(n for (size, its), n in fates.items() if its and not size),
    )


def by_effect(names: Iterable[str], results: Results) -> list[str]:
    """An order in which to number rare codes. Their own would say where in the alphabet each one stands."""
    causes = [_fates(cause) for cause in (results, results.competing) if cause]
    return sorted(names, key=lambda name: [fates.get(name, (0, -1)) for fates in causes], reverse=True)


def _fates(results: Results) -> dict[str, tuple[float, int]]:
    """For each candidate, the size of its coefficient and the number of folds that selected it."""
    folds = [np.count_nonzero([fit.path[stage.chosen] for fit in stage.folds], axis=0) for stage in results.stages]
    return dict(zip(results.candidates, zip(np.abs(results.coefficients).tolist(), np.concatenate(folds).tolist())))
