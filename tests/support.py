"""Cohorts and shortcuts that the tests share."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from lsa_duck.methods.select import Earlier
from lsa_duck.run.pipeline import open_source, run_study
from lsa_duck.run.verify import verify
from lsa_duck.settings.study import make_study

ROOT = Path(__file__).parent.parent
DATA = ROOT / "data"
REFERENCE = Path(__file__).parent / "reference"


def public(name):
    """One of R's public cohorts: lung, veteran, flchain or heart."""
    return pd.read_csv(DATA / f"{name}.csv")


def reference(name):
    return json.loads((REFERENCE / f"{name}.json").read_text())


def synthetic(patients=600, seed=0, flags=4, numbers=2, tied=True):
    """patient_id, time, event, then n0, n1, ... and f0, f1, ...; every second candidate matters."""
    random = np.random.RandomState(seed)
    columns = {f"n{j}": random.standard_normal(patients).round(3) for j in range(numbers)}
    columns |= {f"f{j}": (random.random_sample(patients) < 0.2 + 0.05 * (j % 6)).astype(int) for j in range(flags)}
    risk = sum(0.5 * values for values in list(columns.values())[::2])
    failure, censoring = 100 * random.standard_exponential(patients) / np.exp(risk), random.uniform(5, 150, patients)
    time = np.minimum(failure, censoring)
    outcome = {"time": np.ceil(time) if tied else time, "event": (failure <= censoring).astype(int)}
    return pd.DataFrame({"patient_id": 7_100_000 + 13 * np.arange(patients)} | outcome | columns)


def run(data, cache=None, **settings):
    """The `Run` (results and model) of a study."""
    study = make_study(settings)
    with open_source(data, study) as source:
        return run_study(source, study, earlier=Earlier(cache))


def audit_of(data, found):
    """What `verify` finds."""
    with open_source(data, found.results.settings) as source:
        return verify(source, found.results, found.model)


def failures(audit):
    return {check.key for check in audit.checks if check.status == "FAIL"}


def cli(*arguments, cwd=None):
    command = [sys.executable, "-m", "lsa_duck", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)
