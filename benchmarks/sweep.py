"""Every feature through both interfaces, on seeds, widths, event rates and factors that differ from the headline's."""

from inputs import Cohort
from jobs import Job, api, cli, r_peer, recipe


def sweep(work):
    yield Job("--help", "", cli("--help"))
    for cohort, levels in (
        (Cohort(work, "common", 1_000, 12, 41, hazard=5), 4),
        (Cohort(work, "claims", 100_000, 45, 42, hazard=2.5, untied=True), 25),
        (Cohort(work, "common", 1_200_000, 27, 43, hazard=0.3), 120),
    ):
        yield from commands(cohort)
        yield from methods(cohort, levels)
        yield from sources(cohort)


def commands(cohort):
    path = str(cohort.parquet)
    lsa = f"cv_lsa(data={path!r})"
    yield Job("fit", cohort, cli("fit", path), api(lsa), recipe(cohort))
    yield Job("report", cohort, cli("report", path), api(f"{lsa}.report()"), recipe(cohort))
    yield Job("verify", cohort, cli("verify", "lsa_duck_out", path))
    scoring = cli("predict", "lsa_duck_out/model.json", path, "--horizons", "365")
    yield Job("predict", cohort, scoring, api(f"load_model('lsa_duck_out').predict({path!r}, times=[365])"))
    yield Job("full audit", cohort, cli("report", path, "--audit", "full"), api(f"{lsa}.report(audit='full')"))


def methods(cohort, levels):
    path, messy, coded = str(cohort.parquet), str(cohort.messy(3, levels)), str(cohort.coded(5 * levels))
    weighted, late = str(cohort.weighted()), str(cohort.late_entry())

    def both(name, data, peer=None, call="cv_lsa", **settings):
        flags = [text for key, value in settings.items() for text in (f"--{key}", value)]
        method = ["--method", "coxnet"] * (call == "cv_coxnet")
        listed = {key: [value] if key == "encode" else value for key, value in settings.items()}
        return Job(name, cohort, cli("fit", data, *method, *flags), api(f"{call}(data={data!r}, **{listed})"), peer)

    yield both("coxnet", path, r_peer("cv.glmnet", "concordance", path), "cv_coxnet")
    yield both("coxnet, weights", weighted, r_peer("cv.glmnet", "concordance", weighted), "cv_coxnet", weights="weight")
    yield both("fit, weights", weighted, weights="weight")
    yield both("fit, late entry", late, entry="entry")
    yield both("fit, imputed, a factor", messy, missing="median")
    yield both("fit, imputed, encoded", messy, missing="median", encode="region")
    yield Job(
        "priority lasso",
        cohort,
        cli("fit", path, "--config", cohort.priority_study()),
        api(f"PriorityLasso({cohort.blocks()}, nfolds=5).fit(data={path!r})"),
        r_peer("cv.glmnet steps", "priority", path),
    )
    yield Job("CoxPH", cohort, python=api(f"CoxPH().fit(data={path!r})"), peer=r_peer("coxph", "coxph", path))
    yield Job(
        "CoxNet", cohort, python=api(f"CoxNet(0.001).fit(data={path!r})"), peer=r_peer("glmnet", "net", path, 0.001)
    )
    encoder = api(f"CoxEncoder(0.0003).fit('Surv(time, event) ~ code', data={coded!r})")
    yield Job("CoxEncoder", cohort, python=encoder, peer=r_peer("sparse glmnet", "encoder", coded, 0.0003))


def sources(cohort):
    def both(name, data, **settings):
        flags = [text for key, value in settings.items() for text in (f"--{key.replace('_', '-')}", value)]
        return Job(f"from {name}", cohort, cli("fit", data, *flags), api(f"cv_lsa(data={str(data)!r}, **{settings})"))

    for suffix in (".csv", ".csv.gz", ".xpt", ".duckdb"):
        yield both(suffix, cohort.derived(suffix))
    yield both("SQLite, through Ibis", f"sqlite:///{cohort.derived('.sqlite')}", table="cohort")
    people, covariates = cohort.long_tables()
    yield both("a long table", people, long_table=str(covariates), absent="zero")
    for library in ("pandas", "polars"):
        fit = api(f"cv_lsa(data={library}.read_parquet({str(cohort.parquet)!r}))", f"{library}, lsa_duck as ld")
        yield Job(f"from {library}", cohort, python=fit)
