"""The whole script that audits one run."""

from lsa_duck.audit.columns import terms_of
from lsa_duck.audit.effort import Effort
from lsa_duck.audit.encodings import check_encodings
from lsa_duck.audit.fits import Fits
from lsa_duck.audit.held_out import HeldOut
from lsa_duck.audit.likelihood import Likelihoods, Rows
from lsa_duck.audit.patients import check_patients
from lsa_duck.audit.preprocessing import check_moments, check_rules
from lsa_duck.audit.samples import Designs, samples_of
from lsa_duck.audit.script import ALL_PATIENTS, Script, Subject, Test
from lsa_duck.audit.set_aside import check_set_aside
from lsa_duck.extract.plan import Plan
from lsa_duck.stored.model import Baseline
from lsa_duck.stored.performance import Performance
from lsa_duck.stored.results import Fit, Results, combined


def write_script(
    plan: Plan,
    texts: set[str],
    results: Results,
    baseline: Baseline | None,
    performance: Performance | None,
    effort: Effort,
) -> Script:
    """It reads no patient: the same run always gives the same script."""
    script, study, stages = Script(), results.settings, results.stages
    patients = check_patients(script, plan, texts, results, baseline.last_time if baseline else 1.0)
    groups = samples_of(script, patients, stages)
    designs = Designs(script, patients, stages, [sample for samples in groups for sample in samples])
    likelihoods = Likelihoods(script, designs, study.outcome.ties)
    fits, held_out = Fits(likelihoods, study, effort), HeldOut(likelihoods, study, effort)
    blocks = {block.name: block for block in study.priority.blocks}

    for samples in groups:
        stage = stages[samples[0].position]
        block = blocks.get(stage.block or "")
        terms = terms_of(block, plan.terms, patients.variables, study.priority.blocks) if block else plan.terms
        variables = [patients.variables[name] for name in dict.fromkeys(name for term in terms for name in term)]
        check_rules(script, patients, samples, variables)
        check_moments(script, designs, samples)
        check_set_aside(script, designs, samples, terms, study.terms.min_events)
        for variable in variables:
            if variable.is_encoded:
                check_encodings(script, designs, samples, variable, study)
        for sample in samples:
            fits.check(sample, stage)
            if isinstance(sample.fit, Fit) and sample.subject.fold:
                held_out.check_loss(sample, stage, sample.fit)
        if samples[-1].fit is stage.full:
            held_out.check_choice(stage, block.max_coef if block and stage.solver != "unpenalised" else None)
    if study.priority.shared_offsets:
        for stage in stages[1:]:
            for fold in patients.folds:
                script.refute(Test("offsets", Subject(fold, stage.block or "")))
    if performance:
        held_out.check_performance(stages, performance)
    if baseline:
        recipe, beta = combined(stages, -1)
        final = likelihoods.model(Rows(patients.rows, designs.plain(recipe), 0), beta)
        final.baseline, test = baseline, Test("final", ALL_PATIENTS)
        script.claim(test, "baseline_error", final.item)
        script.claim(test, "last_time", final.item, baseline.last_time, scale=baseline.last_time)

    everything = likelihoods.finish()
    totals = script.view("totals", likelihoods=everything)
    fits.finish(everything, totals)
    held_out.finish(everything, totals)
    return script
