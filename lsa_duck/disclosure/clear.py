"""A run, cleared for release."""

import hashlib
import re

from msgspec import structs

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.disclosure.counts import cleared_check, disclose_counts
from lsa_duck.disclosure.data import QUERY, ReportData
from lsa_duck.disclosure.exposure import find_exposure
from lsa_duck.disclosure.labels import Labels
from lsa_duck.disclosure.measures import summarise
from lsa_duck.disclosure.preprocessing import moment_rows, rule_rows, unseen_rows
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
    samples = [-1] if threshold.active else range(len(results.stages[0].fits))
    recipes = [combined(results.stages, index)[0] for index in samples]
    exposure = find_exposure(cohort, recipes[-1], threshold)
    label = Labels(exposure.rare_levels, exposure.rare_codes)
    sparse = {name for stage in results.stages for name in exposure.sparse_terms(stage, threshold)}
    counts = disclose_counts(cohort, study.folds, threshold, exposure, label)
    hide_floor = any(group.patients is None for group in counts.training.values())
    checks = [cleared_check(check, threshold, counts, label) for check in audit.checks]
    return ReportData(
        method=results.title,
        study=public_study(study),
        threshold=threshold,
        audit=structs.replace(audit, checks=checks),
        counts=counts,
        roles=set(cohort.roles),
        stages=[stage_view(stage, sparse, label, hide_floor=hide_floor) for stage in results.stages],
        terms=ranked_terms(results, sparse, label),
        block_penalty_factors=results.block_penalty_factors,
        comparison=exact_fit(results, sparse, label),
        supplied=results.stages[0].full.supplied,
        measures=summarise(performance, threshold, hide_folds=counts.folds_hidden),
        rules=rule_rows(cohort, recipes, unseen_rows(results.stages), exposure, threshold, label),
        moments=moment_rows(recipes, counts.total.patients, exposure, threshold, label),
        set_aside={label(name): label(recipes[-1].reasons.get(name, "")) for name in recipes[-1].set_aside},
        provenance=structs.replace(
            results.provenance, extract=stamp.extract, seconds=_timings(results.provenance.seconds)
        ),
        results_digest=hashlib.sha256(results.to_json()).hexdigest(),
        stamp=stamp,
    )


def public_study(study: Study) -> Study:
    return make_study(study.public() | ({"query": QUERY} if study.source.query else {}))


def _timings(seconds: dict[str, float]) -> dict[str, float]:
    """The steps' names are progress messages, which may count patients."""
    counted = re.compile(r"\d (patient|event|row)")
    return {f"{step.split()[0]} the cohort" if counted.search(step) else step: took for step, took in seconds.items()}
