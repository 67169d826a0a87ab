"""The cohorts whose R results are stored here. Run it to write them as CSV, with a fold column, for make_fits.R."""

import hashlib
import sys
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).parents[2] / "data"


def with_folds(frame, folds=5, seed=1):
    """The documented rule, written without SQL: order by MD5 within events and within censored, and deal."""
    digests = frame["patient_id"].map(lambda id_: hashlib.md5(f"{seed}:{id_}".encode()).hexdigest()[:15])
    return frame.assign(fold=(digests.groupby(frame["event"]).rank().astype(int) - 1) % folds + 1)


def public(name, time, event, candidates):
    frame = pd.read_csv(DATA / f"{name}.csv")
    frame = frame.assign(patient_id=np.arange(len(frame)) + 1, time=frame[time], event=frame.eval(event).astype(int))
    frame = frame[["patient_id", "time", "event", *candidates]].dropna()
    return pd.get_dummies(frame, drop_first=True, dtype=int)


def simulated(patients, seed, tied, make):
    random = np.random.RandomState(seed)
    columns, risk = make(random, patients)
    failure, censoring = 400 * random.standard_exponential(patients) / np.exp(risk), random.uniform(1, 900, patients)
    time = np.minimum(failure, censoring)
    outcome = {"time": np.ceil(time / 10) if tied else time.round(6), "event": (failure <= censoring).astype(int)}
    return pd.DataFrame({"patient_id": 500 + 3 * np.arange(patients)} | outcome | columns)


def claims(random, n):
    frailty = random.standard_normal(n)
    flags = {f"dx{j}": (frailty + random.standard_normal(n) > 2.9 - 0.15 * j).astype(int) for j in range(18)}
    numbers = {"age": np.round(60 + 12 * random.standard_normal(n)), "visits": random.poisson(np.exp(0.5 * frailty))}
    return numbers | flags, 0.02 * (numbers["age"] - 60) + 0.4 * flags["dx3"] - 0.3 * flags["dx12"] - 1


def awkward(random, n):
    """A calendar year, a skewed lab value and a cost in cents."""
    year, lab = random.randint(2008, 2024, n), np.exp(2.2 * random.standard_normal(n)).round(3)
    columns = {"year": year, "lab": lab, "cents": np.round(np.exp(12 + random.standard_normal(n)))}
    return columns | {"male": random.randint(2, size=n)}, 0.06 * (year - 2015) + 0.1 * np.log1p(lab)


def strong(random, n):
    columns = {f"x{j}": random.standard_normal(n).round(4) for j in range(3)}
    return columns, columns["x0"] - columns["x1"] + 0.8 * columns["x2"]


def coded(patients=900, codes=620, seed=7):
    """A cohort, and its patients' codes as a wide frame. Every tenth code is a count, and some are rare or copies."""
    random = np.random.RandomState(seed)
    frailty = random.gamma(3, 1 / 3, (patients, 1))
    matrix = (random.random_sample((patients, codes)) < frailty * 1.5 / (np.arange(codes) + 4) ** 0.8) * 1.0
    matrix[:, ::10] *= 1 + random.poisson(1.5, matrix[:, ::10].shape)
    matrix[:, 31], matrix[:, 42] = matrix[:, 21], np.maximum(matrix[:, 43], matrix[:, 44])
    age = np.round(60 + 12 * random.standard_normal(patients))
    others = {"age": age, "female": random.randint(2, size=patients), "site": random.randint(3, size=patients)}
    others["weight"] = 0.5 + random.randint(4, size=patients) / 2
    risk = 0.02 * (age - 60) + matrix[:, 1:30:4] @ [0.9, -0.7, 0.8, 0.6, -0.8, 1.0, 0.7, 0.9] + 0.2 * matrix[:, 0] - 1
    cohort = with_folds(simulated(patients, seed + 1, True, lambda *_: (others, risk)), folds=3)
    return cohort, pd.DataFrame(matrix, cohort["patient_id"], [f"C{j:03}" for j in range(codes)])


def cohorts():
    lung = ["age", "sex", "ph.ecog", "ph.karno", "pat.karno", "wt.loss"]
    found = {
        "lung": public("lung", "time", "status == 2", lung),
        "veteran": public("veteran", "time", "status", ["trt", "celltype", "karno", "diagtime", "age", "prior"]),
        "flchain": public(
            "flchain", "futime", "death", ["age", "sex", "sample.yr", "kappa", "lambda", "creatinine", "mgus"]
        ),
        "single": public("lung", "time", "status == 2", ["sex"]),
        "claims": simulated(4000, 1, True, claims),
        "awkward": simulated(300, 2, False, awkward),
        "strong": simulated(500, 4, False, strong),
    }
    return {name: with_folds(frame) for name, frame in found.items()}


if __name__ == "__main__":
    for name, frame in cohorts().items():
        frame.to_csv(Path(sys.argv[1]) / f"{name}.csv", index=False)
    for name, frame in zip(("coded", "codes"), coded()):
        frame.to_csv(Path(sys.argv[1]) / f"{name}.csv", index=False)
