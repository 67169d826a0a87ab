#!/usr/bin/env python3
"""Time lsa_duck beside its peers, as whole processes with a cold cache. Prints a Markdown table.

    python benchmarks/run.py [SUITE ...] [--work DIR] [--only PATTERN] [--no-peers]

Suites: headline, methods, study, sources, scale, spark, sweep; the default is all of them.
The peers need Rscript on PATH, with survival, glmnet 5, riskRegression, jsonlite and nanoparquet, and lifelines.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

from inputs import Cohort
from jobs import HERE, Job, api, cli, lifelines, r_peer, recipe
from study import study
from sweep import sweep

ENCODER_PENALTY = 0.0003


def headline(work):
    claims = Cohort(work)
    for cohort in (claims, Cohort(work, "common"), Cohort(work, "dense"), Cohort(work, patients=100_000)):
        yield Job("fit", cohort, cli("fit", cohort.parquet), peer=recipe(cohort))
    yield Job("report", claims, cli("report", claims.parquet), peer=recipe(claims))


def methods(work):
    cohort = Cohort(work)
    path, coded = str(cohort.parquet), str(cohort.coded())
    cv_glmnet = r_peer("cv.glmnet", "coxnet", path)
    yield Job("coxnet, deviance", cohort, python=api(f"cv_coxnet(data={path!r}, metric='deviance')"), peer=cv_glmnet)
    yield Job("coxnet, concordance", cohort, python=api(f"cv_coxnet(data={path!r})"), peer=cv_glmnet)
    priority = cli("fit", path, "--config", cohort.priority_study())
    yield Job("priority lasso", cohort, priority, peer=r_peer("cv.glmnet steps", "priority", path))
    encoder = api(f"CoxEncoder({ENCODER_PENALTY}).fit('Surv(time, event) ~ code', data={coded!r})")
    sparse = r_peer("sparse glmnet", "encoder", coded, ENCODER_PENALTY)
    yield Job("encoder, 2,000 levels", cohort, python=encoder, peer=sparse)
    yield Job("CoxPH", cohort, python=api(f"CoxPH().fit(data={path!r})"), peer=lifelines(path))


def sources(work):
    cohort = Cohort(work)
    yield Job("fit from CSV", cohort, cli("fit", cohort.derived(".csv")))
    scores = ("--horizons", "365,730", "--out", "scores.parquet")
    yield Job("predict", cohort, cli("predict", "lsa_duck_out/model.json", cohort.parquet, *scores))
    yield Job("fit, 10 imputed, 50 levels", cohort, cli("fit", cohort.messy(), "--missing", "median"))


def scale(work):
    for cohort in (Cohort(work), Cohort(work, patients=12_000_000), Cohort(work, "dense")):
        yield Job("fit in 2GB", cohort, cli("fit", cohort.parquet, "--memory-limit", "2GB"))
    wide = Cohort(work, patients=300_000, width=500)
    yield Job("fit, wide", wide, cli("fit", wide.parquet), peer=recipe(wide))


def spark(work):
    cohort = Cohort(work)
    on_spark = (sys.executable, HERE / "on_spark.py", cohort.parquet)
    yield Job("fit on Spark executors", cohort, python=on_spark, peer=recipe(cohort))


SUITES = {suite.__name__: suite for suite in (headline, methods, study, sources, scale, spark, sweep)}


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
    parser.add_argument("--only", default="", help="run the rows whose job and cohort match this pattern")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    work = args.work.resolve()
    work.mkdir(exist_ok=True)
    measure_peer = cache(measure)
    print("| job | cohort | command, s | Python, s | GB | peer | s | GB | times as fast |\n" + "| --- " * 9 + "|")
    for suite in args.suites:
        for job in SUITES[suite](work):
            if not re.search(args.only, f"{job.name} {job.cohort}"):
                continue
            beside = measure_peer(job.peer.command, work) if job.peer and not args.no_peers else None
            runs = [command and measure(command, work) for command in (job.command, job.python)]
            seconds, memory = map(max, zip(*filter(None, runs)))
            cells = [job.name, job.cohort, *(f"{run[0]:.2f}" if run else "" for run in runs), f"{memory:.2f}"]
            if beside:
                cells += [job.peer.name, f"{beside[0]:.1f}", f"{beside[1]:.1f}", f"{beside[0] / seconds:.1f}"]
            print("|", " | ".join(map(str, cells + [""] * (9 - len(cells)))), "|", flush=True)


if __name__ == "__main__":
    main()
