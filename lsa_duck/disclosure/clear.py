"""A run, cleared for release."""

import re

from msgspec import structs

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.disclosure.cells import Showable, inspect_variables
from lsa_duck.disclosure.counts import cleared_check, disclose_counts
from lsa_duck.disclosure.data import QUERY, ReportData
from lsa_duck.disclosure.measures import summarise
from lsa_duck.disclosure.preprocessing import moment_rows, rule_rows
from lsa_duck.disclosure.stages import exact_fit, stage_view
from lsa_duck.disclosure.terms import ranked_terms
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.settings.study import Study, make_study
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.performance import Performance
from lsa_duck.stored.results import Results, combined
from lsa_duck.stored.stamp import Stamp


def clear(cohort: Cohort, results: Results, audit: Audit, performance: Performance, stamp: Stamp) -> ReportData:
    study, threshold = results.settings, Threshold(results.settings.report.suppress_below)
    recipes = [combined(results.stages, index)[0] for index in range(len(results.stages[0].fits))]
    showable, analysed_missing = inspect_variables(cohort, recipes, threshold)
    counts = disclose_counts(cohort, study.folds, threshold, analysed_missing)
    if counts.total.patients is None:  # A mean's digits would give away its denominator.
        showable = dict.fromkeys(showable, Showable(False, False, False, False, False))
    hide_floor = any(group.patients is None for group in counts.training.values())
    return ReportData(
        method=results.title,
        study=public_study(study),
        threshold=threshold,
        audit=structs.replace(audit, checks=[cleared_check(check, threshold, counts) for check in audit.checks]),
        counts=counts,
        roles=set(cohort.roles),
        stages=[stage_view(stage, hide_floor=hide_floor) for stage in results.stages],
        terms=ranked_terms(results),
        block_penalty_factors=results.block_penalty_factors,
        comparison=exact_fit(results),
        supplied=results.stages[0].full.supplied,
        measures=summarise(performance, threshold),
        rules=rule_rows(cohort, results, recipes, showable, threshold),
        moments=moment_rows(recipes, showable, threshold),
        set_aside=list(dict.fromkeys(name for recipe in recipes for name in recipe.set_aside)),
        provenance=structs.replace(
            results.provenance, extract=stamp.extract, seconds=_timings(results.provenance.seconds)
        ),
        stamp=stamp,
    )


def public_study(study: Study) -> Study:
    return make_study(study.public() | ({"query": QUERY} if study.source.query else {}))


def _timings(seconds: dict[str, float]) -> dict[str, float]:
    """The steps' names are progress messages, which may count patients."""
    counted = re.compile(r"\d (patient|event|row)")
    return {f"{step.split()[0]} the cohort" if counted.search(step) else step: took for step, took in seconds.items()}
