#!/usr/bin/env python3
"""Time lsa_duck beside its peers, as whole processes with a cold cache. Prints a Markdown table.

    python benchmarks/run.py [SUITE ...] [--work DIR] [--only PATTERN] [--time ours]
    python benchmarks/run.py sweep --cohort common,2000,15,7,5 --cohort claims,80000,30,8,untied

Suites: headline, methods, study, codes, sources, scale, spark, sweep; the default is all of them.
The peers need Rscript on PATH, with survival, glmnet 5, riskRegression, jsonlite and nanoparquet, and lifelines.
Their times are kept in the working folder, and one from an earlier run is marked *.
"""

import argparse
import compileall
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

from codes import codes
from inputs import Cohort, prepare
from jobs import HERE, Job, api, cli, lifelines, r_peer, recipe
from study import study
from sweep import sweep

ENCODER_PENALTY = 0.0003


def headline(work, asked):
    claims = Cohort(work)
    for cohort in (claims, Cohort(work, "common"), Cohort(work, "dense"), Cohort(work, patients=100_000)):
        yield Job("fit", cohort, cli("fit", cohort.parquet), peer=recipe(cohort))
    yield Job("report", claims, cli("report", claims.parquet), peer=recipe(claims))


def methods(work, asked):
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


def sources(work, asked):
    cohort = Cohort(work)
    yield Job("fit from CSV", cohort, cli("fit", cohort.derived(".csv")))
    model, scores = f"{cohort.path('_fit').name}/model.json", ("--horizons", "365,730", "--out", "scores.parquet")
    fit = cli("fit", cohort.parquet, "--out", Path(model).parent)
    yield Job("predict", cohort, cli("predict", model, cohort.parquet, *scores), after=(model, fit))
    yield Job("fit, 10 imputed, 50 levels", cohort, cli("fit", cohort.messy(), "--missing", "median"))


def scale(work, asked):
    for cohort in (Cohort(work), Cohort(work, patients=12_000_000), Cohort(work, "dense")):
        yield Job("fit in 2GB", cohort, cli("fit", cohort.parquet, "--memory-limit", "2GB"))
    wide = Cohort(work, patients=300_000, width=500)
    yield Job("fit, wide", wide, cli("fit", wide.parquet), peer=recipe(wide))


def spark(work, asked):
    cohort = Cohort.parse(work, asked.cohort[0]) if asked.cohort else Cohort(work)
    on_spark = (sys.executable, HERE / "on_spark.py", cohort.parquet)
    yield Job("fit on Spark executors", cohort, python=on_spark, peer=recipe(cohort))


SUITES = {suite.__name__: suite for suite in (headline, methods, study, codes, sources, scale, spark, sweep)}


def measure(command, work):
    """Seconds, and peak resident gigabytes. None if it fails."""
    with (work / "output.log").open("ab") as log:
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=work, stdout=log, stderr=log).pid, 0)
    if status:
        print(f"{' '.join(map(str, command))} failed; see {log.name}", file=sys.stderr)
        return None
    return time.perf_counter() - started, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def measure_ours(job, command, work):
    if job.after and not (work / job.after[0]).exists():
        measure(job.after[1], work)
    for fits in work.glob("*/cache"):
        shutil.rmtree(fits)
    return measure(command, work)


@cache
def peer_cells(peer, work, anew):
    """Its seconds, and its cells of the table."""
    named = " ".join(str(part).removeprefix(str(HERE)) for part in peer.command)
    kept = work / f"peer_{hashlib.sha256(named.encode()).hexdigest()[:16]}.json"
    if anew:
        kept.write_text(json.dumps(measure(peer.command, work)))
    if not (run := kept.exists() and json.loads(kept.read_text())):
        return None, [peer.name, "failed" * anew, ""]
    return run[0], [peer.name, f"{run[0]:.2f}{'' if anew else '*'}", f"{run[1]:.2f}"]


def row(job, work, asked):
    commands = {"command": job.command, "python": job.python}
    if asked.interface and commands[asked.interface]:
        commands = {asked.interface: commands[asked.interface]}
    for command in filter(None, [*commands.values(), job.peer and job.peer.command, job.after and job.after[1]]):
        prepare(command)
    theirs, peer = peer_cells(job.peer, work, asked.time in ("both", "peers")) if job.peer else (None, [""] * 3)
    timed = {name: command for name, command in commands.items() if command and asked.time in ("both", "ours")}
    runs = {name: measure_ours(job, command, work) for name, command in timed.items()}
    shown = {name: f"{run[0]:.2f}" if run else "failed" for name, run in runs.items()}
    seconds, memory = map(max, zip(*runs.values())) if runs and all(runs.values()) else (None, None)
    ours = [shown.get("command", ""), shown.get("python", ""), f"{memory:.2f}" if memory else ""]
    return [job.name, str(job.cohort), *ours, *peer, f"{theirs / seconds:.1f}" if theirs and seconds else ""]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="*", default=list(SUITES))
    parser.add_argument("--work", type=Path, default=Path("benchmark_work"), help="holds about 5 GB of cohorts")
    parser.add_argument("--only", default="", help="run the rows whose 'job; cohort' matches this pattern")
    parser.add_argument("--time", choices=["both", "ours", "peers", "none"], default="both", help="none makes the data")
    parser.add_argument("--interface", choices=["command", "python"], help="time just this one, where a job has it")
    parser.add_argument(
        "--cohort", action="append", help="SHAPE,PATIENTS,WIDTH,SEED[,HAZARD][,untied]: for sweep, study, spark"
    )
    parser.add_argument("--delivery", action="append", help="PATIENTS,CODES,SEED[,raw]: for codes and sweep")
    asked = parser.parse_args()
    work, failed = asked.work.resolve(), False
    work.mkdir(exist_ok=True)
    compileall.compile_dir(HERE.parent / "lsa_duck", quiet=1)  # as installing does
    print("| job | cohort | command, s | Python, s | GB | peer | s | GB | times as fast |\n" + "| --- " * 9 + "|")
    for suite in asked.suites:
        for job in SUITES[suite](work, asked):
            if re.search(asked.only, f"{job.name}; {job.cohort}"):
                cells = row(job, work, asked)
                failed |= "failed" in cells
                print("|", " | ".join(cells), "|", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
