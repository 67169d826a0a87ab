"""The whole script that audits one run."""

from dataclasses import replace

import numpy as np

from lsa_duck.audit.codes import Codes
from lsa_duck.audit.columns import terms_of
from lsa_duck.audit.drift import check_drift
from lsa_duck.audit.effort import Effort
from lsa_duck.audit.encodings import check_encodings
from lsa_duck.audit.fits import Fits
from lsa_duck.audit.held_out import HeldOut
from lsa_duck.audit.likelihood import Likelihoods, Rows
from lsa_duck.audit.patients import Patients, check_patients, of_competing
from lsa_duck.audit.performance import check_performance
from lsa_duck.audit.preprocessing import check_moments, check_rules
from lsa_duck.audit.robust import check_robust
from lsa_duck.audit.samples import Designs, samples_of
from lsa_duck.audit.script import ALL_PATIENTS, COMPETING, Script, Subject, Test
from lsa_duck.audit.set_aside import check_set_aside
from lsa_duck.audit.sifting import check_codes
from lsa_duck.audit.whole_terms import check_terms
from lsa_duck.extract.entries import CodeTable
from lsa_duck.extract.plan import Plan
from lsa_duck.stored.drift import Drift
from lsa_duck.stored.model import Model
from lsa_duck.stored.performance import Performance
from lsa_duck.stored.results import Fit, Results, combined


def write_script(
    plan: Plan,
    texts: set[str],
    table: CodeTable | None,
    results: Results,
    model: Model | None,
    performance: Performance | None,
    effort: Effort,
    drift: Drift | None,
) -> Script:
    """It reads no patient: the same run always gives the same script."""
    script = Script()
    codes = Codes(script, table, results) if table else None
    patients = check_patients(script, plan, texts, results, model.baseline.last_time if model else 1.0, codes)
    causes = [_check_cause(script, patients, plan, results, model, effort)]
    if competing := results.competing:
        second = replace(script, cause=COMPETING)
        swapped = of_competing(second, patients, competing)
        causes.append(_check_cause(second, swapped, plan, competing, model.competing if model else None, effort))
    for likelihoods, of_cause in zip(causes, [drift, drift.competing] if drift else []):
        if of_cause:
            check_drift(likelihoods, of_cause)
    if performance:
        check_performance(causes, performance, incidences=effort.affords_incidences(model))
    if codes:
        codes.finish()
    return script


def _check_cause(
    script: Script, patients: Patients, plan: Plan, results: Results, model: Model | None, effort: Effort
) -> Likelihoods:
    study, stages = results.settings, results.stages
    groups = samples_of(script, patients, stages, study.priority.blocks)
    designs = Designs(script, patients, stages, [sample for samples in groups for sample in samples])
    likelihoods = Likelihoods(script, designs, study.outcome.ties)
    fits, held_out = Fits(likelihoods, study, effort), HeldOut(likelihoods, study, effort)
    blocks, sifted = {block.name: block for block in study.priority.blocks}, []

    for samples in groups:
        stage = stages[samples[0].position]
        block = blocks.get(stage.block or "")
        terms = terms_of(block, plan.terms, patients.variables, study.priority.blocks) if block else plan.terms
        variables = [patients.variables[name] for name in dict.fromkeys(name for term in terms for name in term)]
        check_rules(script, patients, samples, variables)
        check_moments(script, designs, samples)
        check_set_aside(script, designs, samples, terms, list(plan.forced), study.terms.min_events)
        sifted.append(check_codes(script, patients, samples, terms, study.terms))
        for variable in variables:
            if variable.is_encoded:
                check_encodings(script, designs, samples, variable, study)
        for sample in samples:
            check_terms(likelihoods, sample, plan.forced, study.terms.whole_factors)
            fits.check(sample, stage)
            if isinstance(sample.fit, Fit) and sample.subject.fold:
                held_out.check_loss(sample, stage, sample.fit)
        if samples[-1].fit is stage.full:
            check_robust(likelihoods, samples[-1], stage)
            held_out.check_choice(stage, block.max_coef if block and stage.solver != "unpenalised" else None)
    if study.priority.shared_offsets:
        for stage in stages[1:]:
            for fold in patients.folds:
                script.refute(Test("offsets", Subject(fold, stage.block or "")))
    if model:
        _check_baseline(likelihoods, model)

    everything = likelihoods.finish()
    totals = script.view("totals", likelihoods=everything)
    fits.finish(everything, totals, list(filter(None, sifted)))
    held_out.finish(totals)
    return likelihoods


def _check_baseline(likelihoods: Likelihoods, model: Model) -> None:
    script, patients, baseline = likelihoods.script, likelihoods.patients, model.baseline
    (recipe, beta), test = combined(likelihoods.designs.stages, -1), Test("final", ALL_PATIENTS)
    final = likelihoods.model(Rows(patients.rows, likelihoods.designs.plain(recipe), 0), beta)
    strata = np.zeros(len(baseline.times), int) if baseline.strata is None else baseline.strata.astype(int)
    steps = {
        "label": np.array(model.strata.labels if model.strata else [""], object)[strata],
        "place": (np.arange(len(strata)) - np.searchsorted(strata, strata) + 1).astype(np.int32),
        "time": baseline.times.astype(float),
        "cumulative": baseline.cumulative_hazard.astype(float),
    }
    final.baseline = script.arrays("stored_baseline", steps)
    script.claim(test, "baseline_error", final.item)
    script.claim(test, "last_time", final.item, baseline.last_time, scale=baseline.last_time)
    if model.strata and patients.strata:
        ends = list(zip(model.strata.labels, model.strata.last_times.tolist()))
        stored = script.stored("stored_strata", ends, label=str, last_time=float)
        script.derive("last_times", strata=patients.strata, stored=stored, item=final.item)
    if model.strata or patients.strata:
        script.claim(test, "last_times_error", final.item)
