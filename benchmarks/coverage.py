#!/usr/bin/env python3
"""How often each 95% interval holds its true value, in seeded samples of new patients.

    coverage.py [--samples 500] [--patients 400] [--scenarios plain,weights,...]

One model is judged on many samples, which are the subgroups of one cohort. The truth is the same measure in 200,000
patients who are never censored. Harrell's C depends on the censoring, so its truth comes from as many who are.
"""

import argparse

import numpy as np
import pandas as pd

from lsa_duck.cohort.load import load_cohort
from lsa_duck.evaluate.evaluation import evaluate
from lsa_duck.run.pipeline import open_source
from lsa_duck.run.single import fit_unpenalised
from lsa_duck.settings.study import make_study
from lsa_duck.stored.performance import COLUMNS, performance_rows

HORIZON, THRESHOLD, CLUSTER, AT_ONCE = 2.0, 0.3, 5, 50
SCENARIOS = {
    "plain": {},
    "weights": {"weights": "w"},
    "clusters": {"cluster": "family"},
    "strata": {"strata": ["site"]},
    "competing": {"event_value": 1, "competing": [2]},
    "late entry": {"entry": "entry"},
}


def draw(random, patients, scenario, *, censored=True):
    """About a third have the event by the horizon, and a quarter are censored before it."""
    count = 2 * patients  # Some die before they would enter.
    family = np.arange(count) // (CLUSTER if scenario == "clusters" else 1)
    x, z, site = random.normal(size=count)[family], random.normal(size=count), random.integers(2, size=count)
    hazard = 0.2 * np.exp(0.7 * x + 0.4 * z + (site - 0.5) * (scenario == "strata"))
    if scenario == "clusters":
        hazard *= random.gamma(2, 0.5, count)[family]
    times = random.exponential(size=(3, count))
    times /= [
        np.full(count, 0.2 if censored else 1e-9),
        hazard,
        0.15 * np.exp(0.5 * z) if scenario == "competing" else 1e-12 + 0 * z,
    ]
    entry = random.uniform(-1, 1.5, count).clip(0) * (censored and scenario == "late entry")
    data = {"time": times.min(axis=0), "event": times.argmin(axis=0), "entry": entry, "x": x, "z": z, "site": site}
    frame = pd.DataFrame(data | {"family": family, "w": random.uniform(0.2, 3, count)})
    return frame.query("entry < time").head(patients)


def figures(model, data, settings):
    study = make_study(settings)
    with open_source(data, study) as source:
        cohort = load_cohort(source, study, with_folds=False)
        assessment = evaluate(model, cohort, horizons=[HORIZON], thresholds=[THRESHOLD])
    return pd.DataFrame(performance_rows([assessment]), columns=COLUMNS).set_index("measure").drop("ici")


def coverage(scenario, samples, patients, many=200_000):
    """By measure, the share of the samples whose interval holds the truth."""
    random, settings = np.random.default_rng(0), SCENARIOS[scenario] | {"covariates": ["x", "z"]}
    study = make_study(settings)
    with open_source(draw(random, 1000, scenario), study) as source:
        model = fit_unpenalised(source, study).model
    truth = figures(model, draw(random, many, scenario, censored=False), settings).estimate
    truth["harrell_c"] = figures(model, draw(random, many, scenario), settings).estimate["harrell_c"]
    covered = []
    for start in range(0, samples, AT_ONCE):
        drawn = [draw(random, patients, scenario).assign(sample=s) for s in range(start, min(start + AT_ONCE, samples))]
        data = pd.concat(drawn).eval(f"family = family + sample * {2 * patients}")
        rows = figures(model, data, settings | {"subgroups": ["sample"]}).query("group != 'all'")
        covered.append((rows.lower <= truth[rows.index]) & (truth[rows.index] <= rows.upper))
    return pd.concat(covered).groupby("measure", sort=False).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=500)
    parser.add_argument("--patients", type=int, default=400)
    parser.add_argument("--scenarios", default=",".join(SCENARIOS))
    given = parser.parse_args()
    for scenario in given.scenarios.split(","):
        shares = coverage(scenario, given.samples, given.patients)
        print(f"{scenario:>10}:", *(f"{measure} {share:.3f}" for measure, share in shares.items()), flush=True)


if __name__ == "__main__":
    main()
