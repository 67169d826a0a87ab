"""A run, cleared for release."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.competing import of_competing
from lsa_duck.disclosure.assessment import assessment_view
from lsa_duck.disclosure.codes import by_effect, code_flow
from lsa_duck.disclosure.condition import public_condition
from lsa_duck.disclosure.counts import cleared_check, disclose_counts
from lsa_duck.disclosure.data import QUERY, AuditData, Cause, Counts, ReportData
from lsa_duck.disclosure.drift import drift_view
from lsa_duck.disclosure.equation import equation_of
from lsa_duck.disclosure.exposure import Exposure, find_exposure
from lsa_duck.disclosure.labels import Labels, rare_last
from lsa_duck.disclosure.measures import summarise
from lsa_duck.disclosure.preprocessing import learned_values, moment_rows, moments_of, rule_rows, unseen_rows
from lsa_duck.disclosure.samples import FollowUp, Samples, described, samples_view
from lsa_duck.disclosure.stages import exact_fit, stage_view
from lsa_duck.disclosure.terms import ranked_terms
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.evaluate.characteristics import characteristics
from lsa_duck.extract.expressions import requests
from lsa_duck.settings.study import Study, make_study
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.drift import CODES, Drift
from lsa_duck.stored.model import Model
from lsa_duck.stored.performance import Assessment, Performance
from lsa_duck.stored.results import Provenance, Results, combined
from lsa_duck.stored.stamp import Stamp

TITLES = ("The event", "Competing events")


class Findings(NamedTuple):
    """What a run stores, with the patients that it is of."""

    cohort: Cohort
    results: Results
    performance: Performance
    stamp: Stamp
    model: Model
    test: tuple[Cohort, Assessment] | None = None  # the hold-out
    drift: Drift | None = None


def clear(found: Findings) -> ReportData:
    cohort, results, performance, stamp, model, test, drift = found
    study, threshold = results.settings, Threshold(results.settings.report.suppress_below)
    samples = [-1] if threshold.active else range(len(results.stages[0].fits))
    recipes = [combined(results.stages, index)[0] for index in samples]
    cohorts = [cohort, of_competing(cohort)] if results.competing else [cohort]
    exposures = [find_exposure(its, cause.preprocessing, threshold) for its, cause in zip(cohorts, model.causes)]
    # What either cause's few events hide of a variable is hidden everywhere.
    first, last = exposures[0], exposures[-1]
    exposure = replace(
        first, statistics=first.statistics | last.statistics, sparse_parts=first.sparse_parts | last.sparse_parts
    )
    label = Labels(list(dict.fromkeys(first.rare_levels + last.rare_levels)), by_effect(exposure.rare_codes, results))
    counts = disclose_counts(cohorts, study.folds, threshold, exposure, label)
    patients = counts.total.patients
    causes = [
        _cause(title if results.competing else None, cohort, of_cause, moved, its, counts, threshold, label)
        for title, of_cause, moved, its in zip(
            TITLES,
            (results, results.competing),
            (drift, drift and drift.competing),
            [replace(its, statistics=exposure.statistics) for its in exposures],
        )
        if of_cause
    ]
    assessments = [assessment_view(test[1], threshold, test[0].flow.dropped_rows)] if test else []
    if performance.assessment:
        dropped, hide_counts = cohort.flow.dropped_rows, counts.total.events is None
        assessments.append(assessment_view(performance.assessment, threshold, dropped, hide_counts=hide_counts))
    horizons = list({*performance.horizons, *(test[1].horizons if test else [])})
    return ReportData(
        method=results.title,
        method_reason=results.method_reason,
        labels=label.of_codes(results.labels),
        study=public_study(study, _columns(cohort, "patient", "cluster")),
        threshold=threshold,
        counts=counts,
        roles=set(cohort.roles),
        strata=len(cohort.strata),
        strata_by=_columns(cohort, "stratum"),
        causes=causes,
        assessments=assessments,
        measures=summarise(performance, threshold, hide_folds=counts.folds_hidden),
        samples=_samples(found, exposure, counts, threshold, label),
        equation=equation_of(cohort, model, horizons, patients, exposure, threshold, label),
        rules=rule_rows(cohort, recipes, unseen_rows(results.stages), patients, exposure, threshold, label),
        moments=moment_rows(recipes, patients, exposure, threshold, label),
        stamp=stamp,
    )


def clear_audit(data: ReportData, audit: Audit, provenance: Provenance, results_json: bytes) -> AuditData:
    checks = [cleared_check(check, data.threshold, data.counts) for check in audit.checks]
    return AuditData(
        audit=structs.replace(audit, checks=checks),
        provenance=structs.replace(provenance, extract=data.stamp.extract, seconds=_timings(provenance.seconds)),
        results_digest=hashlib.sha256(results_json).hexdigest(),
    )


def public_study(study: Study, ids: Iterable[str] = ()) -> Study:
    settings = study.public() | ({"query": QUERY} if study.source.query else {})
    if condition := study.folds.test_where:
        settings["test_where"] = public_condition(condition, ids)
    return make_study(settings)


def _columns(cohort: Cohort, *roles: str) -> list[str]:
    expressions = (cohort.roles[role] for role in roles if role in cohort.roles)
    return list(dict.fromkeys(request.name for its in expressions for request in requests(its, "auto")))


def _cause(
    title: str | None,
    cohort: Cohort,
    results: Results,
    drift: Drift | None,
    exposure: Exposure,
    counts: Counts,
    threshold: Threshold,
    label: Labels,
) -> Cause:
    recipe, beta = combined(results.stages, -1)
    patients = counts.total.patients
    sparse = {name for stage in results.stages for name in exposure.sparse_terms(stage, threshold)}
    hide_floor = any(group.patients is None for group in counts.training.values())
    learned = {
        name: learned_values(cohort.variables[name], recipe, patients, exposure, threshold)
        for name, rule in recipe.rules.items()
        if rule.knots
    }
    knots = {
        name: [value for key, value in values.items() if key.startswith("knot")] for name, values in learned.items()
    }
    set_aside = {label(name): label(recipe.reasons.get(name, "")) for name in recipe.set_aside}
    # The codes' part of the linear predictor is held to the rules for the code that moves it most.
    steps = {
        column.name: abs(b) * (column.sd if column.name in exposure.numbers else 1)
        for column, b in zip(recipe.columns, beta.tolist())
        if b and column.is_code
    }
    gaps = exposure.gaps | {CODES: max(steps.values(), default=0)}
    still = sparse | {CODES} if steps.keys() <= sparse else sparse
    return Cause(
        title=title,
        stages=[stage_view(stage, sparse, label, hide_floor=hide_floor) for stage in results.stages],
        terms=ranked_terms(results, sparse, label, knots),
        block_penalty_factors=results.block_penalty_factors,
        comparison=exact_fit(results, sparse, label),
        supplied=results.stages[0].full.supplied,
        set_aside={name: set_aside[name] for name in rare_last(set_aside, str)},
        robust=any(stage.full.robust_V is not None for stage in results.stages),
        drift=drift_view(drift, threshold, still, label, gaps) if drift else None,
        moments={label(column.name): moments_of(column, patients, exposure, threshold) for column in recipe.columns},
        codes=code_flow(cohort.codes.names, results) if cohort.codes else None,
    )


def _samples(found: Findings, exposure: Exposure, counts: Counts, threshold: Threshold, label: Labels) -> Samples:
    levels = described(found.model)
    samples = {"training": found.model.characteristics or characteristics(found.cohort, list(levels))}
    if found.test:
        samples["test"] = characteristics(found.test[0], list(levels))
    hidden = exposure.statistics | {(name, "missing") for name in levels if counts.missing.get(label(name), 0) is None}
    # This table's mean is of the known values alone, so it tells nothing of those who lack one.
    sound = {part for column in found.model.preprocessing.columns for part in column.parts} - exposure.sparse_parts
    hidden -= {(part.variable, "moments") for part in sound if part.kind == "value"}
    if counts.total.patients is None:
        hidden |= {(name, statistic) for name in levels for statistic in ("moments", "missing")}
    view = samples_view(samples, levels, hidden, threshold, label)
    view.follow_up["training"] = FollowUp(*counts.total[:3], *view.follow_up["training"][3:])
    return view


def _timings(seconds: dict[str, float]) -> dict[str, float]:
    """The steps' names are progress messages, which may count patients."""
    counted = re.compile(r"\d (patient|event|row)")
    return {f"{step.split()[0]} the cohort" if counted.search(step) else step: took for step, took in seconds.items()}
