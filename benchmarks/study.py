"""What a real study adds: strata, forced columns, splines, competing events, robust intervals and validation."""

from inputs import Cohort, written_by
from jobs import Job, api, both, cli, r_peer

COHORTS = {"claims,1200000,100,1": 50, "common,1000,21,51,5": 3, "claims,100000,45,42,2.5,untied": 2000}  # and strata


def study(work, asked):
    for text in asked.cohort or COHORTS:
        cohort = Cohort.parse(work, text)
        yield both("plain fit", cohort, cohort.parquet)
        yield from models(cohort, COHORTS.get(text, cohort.levels))
        yield validation(cohort)


def models(cohort, sites):
    first, *_, last = cohort.candidates
    yield both("strata, keep", cohort, cohort.with_sites(sites), strata=["site"], keep=[first, last])
    yield both("competing", cohort, cohort.competing(), event_value=1, competing=2)
    yield both("spline", cohort, cohort.parquet, formula=f"Surv(time, event) ~ . - {first} + rcs({first}, 4)")
    survey = str(cohort.survey(sites))
    robust = api(f"CoxPH(strata=['site'], weights='weight').fit(data={survey!r}).proportional_hazards()")
    yield Job("robust CoxPH, its test", cohort, python=robust, peer=r_peer("coxph, cox.zph", "robust", survey))


def validation(cohort):
    """Of a model of up to 20 columns, which each side fits to 20,000 of the patients beforehand."""
    path, ours, theirs = str(cohort.parquet), cohort.path("_model"), cohort.path("_coxph.rds")
    training = str(cohort.derived("_training.parquet", rest="limit 20000"))
    written_by(ours, *api(f"CoxPH(covariates={cohort.candidates[:20]}).fit(data={training!r}).save({str(ours)!r})"))
    written_by(theirs, *r_peer("", "model", training, theirs).command)
    return Job(
        "validate",
        cohort,
        cli("validate", ours / "model.json", path, "--horizons", "365,730"),
        api(f"load_model({str(ours)!r}).validate({path!r}, horizons=[365, 730])"),
        r_peer("survival, riskRegression", "validate", path, theirs),
    )
