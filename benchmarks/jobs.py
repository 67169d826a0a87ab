"""The processes that are timed: ours, through either interface, and the peers."""

import sys
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent


class Peer(NamedTuple):
    name: str
    command: tuple


class Job(NamedTuple):
    name: str
    cohort: object
    command: tuple | None = None
    python: tuple | None = None
    peer: Peer | None = None


def cli(*arguments):
    return (sys.executable, "-m", "lsa_duck", *arguments)


def api(call, imports="lsa_duck as ld"):
    return (sys.executable, "-c", f"import {imports}; ld.{call}")


def recipe(cohort):
    return Peer("R recipe", ("Rscript", HERE / "adaptive_lsa.R", cohort.parquet, cohort.path(".r.json"), "--timing"))


def r_peer(name, job, path, *rest):
    return Peer(name, ("Rscript", HERE / "peers.R", job, path, *map(str, rest)))


def lifelines(path):
    fit = f"lifelines.CoxPHFitter().fit(pandas.read_parquet({path!r}).iloc[:, 1:], 'time', 'event')"
    return Peer("lifelines", (sys.executable, "-c", f"import lifelines, pandas; {fit}"))
