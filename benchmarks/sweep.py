"""Every feature through both interfaces, on seeds, widths, event rates and factors that differ from the headline's."""

import sys

import codes
import study
from inputs import Cohort, Delivery
from jobs import Job, api, both, cli, r_peer, recipe

COHORTS = ["common,1000,12,41,5", "claims,100000,45,42,2.5,untied", "common,1200000,27,43,0.3"]
DELIVERIES = ["20000,5000,44"]


def sweep(work, asked):
    yield Job("--help", "", cli("--help"))
    defaults = not (asked.cohort or asked.delivery)
    for cohort in (Cohort.parse(work, text) for text in asked.cohort or COHORTS * defaults):
        yield from commands(cohort)
        yield from methods(cohort)
        yield from study.models(cohort, cohort.levels)
        yield study.validation(cohort)
        yield from options(cohort)
        yield from sources(cohort)
    for text in asked.delivery or DELIVERIES * defaults:
        yield from codes.jobs(Delivery.parse(work, text))


def commands(cohort):
    path, run = str(cohort.parquet), cohort.path("_run").name
    yield both("fit", cohort, path, recipe(cohort))
    yield (report := both("report", cohort, path, recipe(cohort), command="report", shown={"out": run}))
    after = (f"{run}/audit.json", report.command)
    yield Job("verify", cohort, cli("verify", run, path), after=after)
    script = f"\"create view source as from '{path}';\" + open('{run}/audit.sql').read()"
    in_duckdb = (
        sys.executable,
        "-c",
        f"import duckdb; assert all(r[-1] == 'PASS' for r in duckdb.sql({script}).fetchall())",
    )
    yield Job("audit.sql in bare DuckDB", cohort, python=in_duckdb, after=after)
    scoring = cli("predict", f"{run}/model.json", path, "--horizons", "365")
    yield Job("predict", cohort, scoring, api(f"load_model({run!r}).predict({path!r}, times=[365])"), after=after)
    exporting = cli("export-sql", f"{run}/model.json", "--horizons", "365")
    yield Job("export-sql", cohort, exporting, api(f"load_model({run!r}).export_sql(horizons=[365])"), after=after)
    yield both("full audit", cohort, path, command="report", shown={"audit": "full"})


def methods(cohort):
    path, weighted, coded = str(cohort.parquet), cohort.weighted(), str(cohort.coded(5 * cohort.levels))
    for name, data, more in (("coxnet", path, {}), ("coxnet, weights", weighted, {"weights": "weight"})):
        yield both(name, cohort, data, r_peer("cv.glmnet", "concordance", data), call="cv_coxnet", **more)
    yield both(
        "coxnet, deviance", cohort, path, r_peer("cv.glmnet", "coxnet", path), call="cv_coxnet", metric="deviance"
    )
    yield both("coxnet, report", cohort, path, call="cv_coxnet", command="report")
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
    search = (
        f"import lsa_duck as ld, pandas, sklearn.model_selection as sk; d = pandas.read_parquet({path!r}); "
        "sk.GridSearchCV(ld.CoxNet(), {'penalizer': [0.01, 0.001]}, cv=3, error_score='raise')"
        ".fit(d.iloc[:, 3:], d[['time', 'event']])"
    )
    yield Job("GridSearchCV", cohort, python=(sys.executable, "-c", search))


def options(cohort):
    messy, (first, *_, other, last) = cohort.messy(3, cohort.levels), cohort.candidates
    yield both("fit, weights", cohort, cohort.weighted(), weights="weight")
    yield both("fit, late entry", cohort, cohort.late_entry(), entry="entry")
    yield both("fit, imputed, a factor", cohort, messy, missing="median")
    yield both("fit, imputed, encoded", cohort, messy, missing="median", encode=["region"])
    yield both("fit, whole factors", cohort, messy, missing="median", whole_factors=True)
    yield both(
        "fit, interactions", cohort, cohort.parquet, formula=f"Surv(time, event) ~ . + {first}:({other} + {last})"
    )
    yield both("fit, dropped and set aside", cohort, cohort.untidy(), missing_outcome="drop")
    yield both("report, clusters", cohort, cohort.households(), command="report", cluster="household", vouch=[first])
    held_out = {"test_where": "index_year >= 2020", "exclude": ["index_year"], "censor_at": 1500}
    subgroups = {"subgroups": ["index_year"]}
    yield both("report, hold-out, subgroups", cohort, cohort.by_year(), command="report", shown=subgroups, **held_out)


def sources(cohort):
    for suffix in (".csv", ".csv.gz", ".xpt", ".sas7bdat", ".duckdb"):
        yield both(f"from {suffix}", cohort, cohort.derived(suffix))
    yield both("from SQLite", cohort, f"sqlite:///{cohort.derived('.sqlite')}", table="cohort")
    people, covariates = cohort.long_tables()
    yield both("from a long table", cohort, people, long_table=str(covariates), absent="zero")
    for library in ("pandas", "polars"):
        fit = api(f"cv_lsa(data={library}.read_parquet({str(cohort.parquet)!r}))", f"{library}, lsa_duck as ld")
        yield Job(f"from {library}", cohort, python=fit)
