#!/usr/bin/env python3
"""Time lsa_duck beside its peers, as whole processes with a cold cache. Prints a Markdown table.

    python benchmarks/run.py [SUITE ...] [--work DIR] [--only TEXT] [--no-peers]

Suites: headline, methods, sources, scale, spark, sweep; the default is all of them.
The peers need Rscript on PATH, with survival, glmnet 5, jsonlite and nanoparquet, and lifelines.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

from inputs import Cohort

HERE = Path(__file__).parent
ENCODER_PENALTY = 0.0003
LIFELINES = (
    "import lifelines, pandas; lifelines.CoxPHFitter().fit(pandas.read_parquet({!r}).iloc[:, 1:], 'time', 'event')"
)


def cli(*arguments):
    return (sys.executable, "-m", "lsa_duck", *arguments)


def api(call):
    return (sys.executable, "-c", f"import lsa_duck as ld; ld.{call}")


def recipe(cohort):
    return "R recipe", ("Rscript", HERE / "adaptive_lsa.R", cohort.parquet, cohort.path(".r.json"), "--timing")


def r_peer(name, job, path, *rest):
    return name, ("Rscript", HERE / "peers.R", job, path, *map(str, rest))


def headline(work):
    claims = Cohort(work)
    for cohort in (claims, Cohort(work, "common"), Cohort(work, "dense"), Cohort(work, patients=100_000)):
        yield "fit", cohort, cli("fit", cohort.parquet), recipe(cohort)
    yield "report", claims, cli("report", claims.parquet), recipe(claims)


def methods(work):
    cohort = Cohort(work)
    path = str(cohort.parquet)
    cv_glmnet = r_peer("cv.glmnet", "coxnet", path)
    yield "coxnet, deviance", cohort, api(f"cv_coxnet(data={path!r}, metric='deviance')"), cv_glmnet
    yield "coxnet, concordance", cohort, api(f"cv_coxnet(data={path!r})"), cv_glmnet
    priority = cli("fit", path, "--config", cohort.priority_study())
    yield "priority lasso", cohort, priority, r_peer("cv.glmnet steps", "priority", path)
    encoder = api(f"CoxEncoder({ENCODER_PENALTY}).fit('Surv(time, event) ~ code', data={str(cohort.coded())!r})")
    yield "encoder, 2,000 levels", cohort, encoder, r_peer("sparse glmnet", "encoder", cohort.coded(), ENCODER_PENALTY)
    yield (
        "CoxPH",
        cohort,
        api(f"CoxPH().fit(data={path!r})"),
        ("lifelines", (sys.executable, "-c", LIFELINES.format(path))),
    )


def sources(work):
    cohort = Cohort(work)
    plain = "fit from Parquet", cli("fit", cohort.parquet)
    yield "fit from CSV", cohort, cli("fit", cohort.derived(".csv")), plain
    yield (
        "predict",
        cohort,
        cli("predict", "lsa_duck_out/model.json", cohort.parquet, "--horizons", "365,730", "--out", "scores.parquet"),
        plain,
    )
    yield "fit, 10 imputed, 50 levels", cohort, cli("fit", cohort.messy(), "--missing", "median"), plain


def scale(work):
    usual, large, wide = Cohort(work), Cohort(work, patients=12_000_000), Cohort(work, patients=300_000, width=500)
    limited = ("--memory-limit", "2GB")
    yield "fit in 2GB", large, cli("fit", large.parquet, *limited), ("1.2M in 2GB", cli("fit", usual.parquet, *limited))
    yield "fit in 2GB, untied", Cohort(work, "dense"), cli("fit", Cohort(work, "dense").parquet, *limited), None
    yield "fit, wide", wide, cli("fit", wide.parquet), r_peer("one coxph of the recipe's six", "coxph", wide.parquet)


def spark(work):
    cohort = Cohort(work)
    yield "fit on Spark executors", cohort, (sys.executable, HERE / "on_spark.py", cohort.parquet), recipe(cohort)


def sweep(work):
    """Every feature through both interfaces, on seeds, widths and mixes that nothing was tuned to."""
    yield "--help", "", cli("--help"), None
    for cohort in (
        Cohort(work, "common", 1_000, 12, 31),
        Cohort(work, "claims", 100_000, 45, 32),
        Cohort(work, "common", 1_200_000, 27, 33),
    ):
        path, messy = str(cohort.parquet), str(cohort.messy(3, 7))
        lsa, peer = f"cv_lsa(data={path!r})", recipe(cohort)
        jobs = {
            "fit": (cli("fit", path), api(lsa), peer),
            "report": (cli("report", path), api(f"{lsa}.report()"), peer),
            "verify": (cli("verify", "lsa_duck_out", path), None, None),
            "predict": (
                cli("predict", "lsa_duck_out/model.json", path),
                api(f"load_model('lsa_duck_out').predict({path!r})"),
                None,
            ),
            "full audit": (cli("report", path, "--audit", "full"), api(f"{lsa}.report(audit='full')"), None),
            "coxnet": (
                cli("fit", path, "--method", "coxnet"),
                api(f"cv_coxnet(data={path!r})"),
                r_peer("cv.glmnet", "concordance", path),
            ),
            "priority lasso": (
                cli("fit", path, "--config", cohort.priority_study()),
                api(f"PriorityLasso({cohort.blocks()}, nfolds=5).fit(data={path!r})"),
                r_peer("cv.glmnet steps", "priority", path),
            ),
            "impute and encode": (
                cli("fit", messy, "--missing", "median", "--encode", "region"),
                api(f"cv_lsa(data={messy!r}, missing='median', encode=['region'])"),
                None,
            ),
        }
        for suffix, table in ((".csv", None), (".duckdb", "cohort"), (".xpt", None)):
            file = str(cohort.derived(suffix))
            jobs[f"fit from {suffix}"] = (
                cli("fit", file, *(["--table", table] if table else [])),
                api(f"cv_lsa(data={file!r}, table={table!r})"),
                None,
            )
        for name, (*commands, own_peer) in jobs.items():
            for interface, command in zip(("command", "Python"), commands):
                if command:
                    yield f"{name} ({interface})", cohort, command, own_peer


SUITES = {suite.__name__: suite for suite in (headline, methods, sources, scale, spark, sweep)}


def measure(command, work):
    """Seconds, and peak resident gigabytes."""
    shutil.rmtree(work / "lsa_duck_out" / "cache", ignore_errors=True)
    with (work / "output.log").open("ab") as log:
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=work, stdout=log, stderr=log).pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed; see {log.name}")
    return time.perf_counter() - started, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="*", default=list(SUITES))
    parser.add_argument("--work", type=Path, default=Path("benchmark_work"), help="holds about 4 GB of cohorts")
    parser.add_argument("--only", default="", help="run the rows whose job or cohort holds this text")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    work = args.work.resolve()
    work.mkdir(exist_ok=True)
    measure_peer = cache(measure)
    print("| job | cohort | s | GB | peer | s | GB | ratio |\n" + "| --- " * 8 + "|")
    for suite in args.suites:
        for job, cohort, command, peer in SUITES[suite](work):
            if args.only not in f"{job} {cohort}":
                continue
            beside = measure_peer(peer[1], work) if peer and not args.no_peers else None
            seconds, memory = measure(command, work)
            rest = f"{peer[0]} | {beside[0]:.1f} | {beside[1]:.1f} | {beside[0] / seconds:.2f}" if beside else " | | |"
            print(f"| {job} | {cohort} | {seconds:.2f} | {memory:.2f} | {rest} |", flush=True)


if __name__ == "__main__":
    main()
