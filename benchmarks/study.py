"""What a real study adds: strata, forced columns, splines, competing events, robust intervals and validation."""

import subprocess

from inputs import Cohort
from jobs import Job, api, cli, r_peer


def study(work):
    for cohort, sites in (
        (Cohort(work), 50),
        (Cohort(work, "common", 1_000, 21, 51, hazard=5), 3),
        (Cohort(work, "claims", 100_000, 45, 42, hazard=2.5, untied=True), 2000),
    ):
        yield from models(cohort, sites)
        yield validation(cohort)


def models(cohort, sites):
    path, by_site, competing = str(cohort.parquet), str(cohort.with_sites(sites)), str(cohort.competing())
    yield Job("plain fit", cohort, cli("fit", path), api(f"cv_lsa(data={path!r})"))
    kept = ["age", cohort.candidates[-1]]
    stratified = cli("fit", by_site, "--strata", "site", "--keep", ",".join(kept))
    yield Job("strata, keep", cohort, stratified, api(f"cv_lsa(data={by_site!r}, strata=['site'], keep={kept})"))
    both = cli("fit", competing, "--event-value", "1", "--competing", "2")
    yield Job("competing", cohort, both, api(f"cv_lsa(data={competing!r}, event_value=1, competing=2)"))
    formula = "Surv(time, event) ~ . - age + rcs(age, 4)"
    yield Job("spline", cohort, cli("fit", path, "--formula", formula), api(f"cv_lsa({formula!r}, data={path!r})"))
    survey = str(cohort.survey(sites))
    robust = api(f"CoxPH(strata=['site'], weights='weight').fit(data={survey!r}).proportional_hazards()")
    yield Job("robust CoxPH, its test", cohort, python=robust, peer=r_peer("coxph, cox.zph", "robust", survey))


def validation(cohort):
    """Of a model of 20 columns, which each side fits to 20,000 of the patients beforehand."""
    path, ours, theirs = str(cohort.parquet), cohort.path("_model"), cohort.path("_model.rds")
    training = str(cohort.derived("_training.parquet", rest="limit 20000"))
    if not ours.exists():
        fit = f"CoxPH(covariates={cohort.candidates[:20]}).fit(data={training!r}).save({str(ours)!r})"
        subprocess.run(api(fit), check=True)
    if not theirs.exists():
        subprocess.run(r_peer("", "model", training, theirs).command, check=True)
    return Job(
        "validate",
        cohort,
        cli("validate", ours / "model.json", path, "--horizons", "365,730"),
        api(f"load_model({str(ours)!r}).validate({path!r}, horizons=[365, 730])"),
        r_peer("survival, riskRegression", "validate", path, theirs),
    )
