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
    after: tuple[str, tuple] | None = None  # a file that it reads, and the command that writes that if none has


def cli(*arguments):
    return (sys.executable, "-m", "lsa_duck", *arguments)


def api(call, imports="lsa_duck as ld"):
    return (sys.executable, "-c", f"import {imports}; ld.{call}")


def flags(settings):
    for key, value in settings.items():
        yield f"--{key.replace('_', '-')}"
        if value is not True:
            yield ",".join(map(str, value)) if isinstance(value, list) else str(value)


def both(name, cohort, data, peer=None, *, call="cv_lsa", command="fit", shown=(), **settings):
    """One study through both interfaces. `shown` are the settings of a report. Codes choose their own method."""
    method = {"method": "coxnet"} if call == "cv_coxnet" and "long_table" not in settings else {}
    python = f"{call}(data={str(data)!r}, **{settings})" + f".report(**{dict(shown)})" * (command == "report")
    return Job(name, cohort, cli(command, data, *flags(method | settings | dict(shown))), api(python), peer)


def recipe(cohort):
    return Peer("R recipe", ("Rscript", HERE / "adaptive_lsa.R", cohort.parquet, cohort.path(".r.json"), "--timing"))


def r_peer(name, job, path, *rest):
    return Peer(name, ("Rscript", HERE / "peers.R", job, path, *map(str, rest)))


def lifelines(path):
    fit = f"lifelines.CoxPHFitter().fit(pandas.read_parquet({path!r}).iloc[:, 1:], 'time', 'event')"
    return Peer("lifelines", (sys.executable, "-c", f"import lifelines, pandas; {fit}"))
