#!/usr/bin/env python3
"""Write a synthetic claims delivery: a cohort, and a long table of its codes.

    make_codes.py FOLDER [--patients N] [--codes P] [--seed S] [--raw]

cohort.parquet  patient_id, time, event, age, female
codes.parquet   patient_id, code, value

A patient's visits are to three specialties, each with its own favourite codes, and most codes are rare. A group's
code is recorded with each of its 20 members, so it nearly copies the commonest.

--raw is a less tidy delivery: codes such as E11.9, counts for values, rows in no order and untied times.
Its patients have more visits, spread more evenly, so that about a tenth of 200,000 codes pass a prevalence of 0.1%.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

BATCH = 100_000  # patients
SPECIALTIES = 30
GROUP = 20


class Population:
    """The codes are numbered from 0: first the members, then their groups."""

    def __init__(self, codes, raw, rng):
        self.rng, self.raw, self.members = rng, raw, codes * GROUP // (GROUP + 1)
        self.visits, skew = (110, 1.0) if raw else (38, 1.25)
        frequency = rng.permutation((np.arange(self.members) + 5.0) ** -skew)
        favoured = frequency * rng.gamma(0.5, size=(SPECIALTIES, self.members))
        self.cumulative = np.cumsum(favoured / favoured.sum(axis=1, keepdims=True), axis=1)
        commonest = np.argsort(-frequency)[: self.members // 8]
        causes = rng.choice(commonest, min(300, self.members // 16), replace=False)
        self.effects = np.zeros(codes + 1)
        self.effects[causes] = rng.choice([-1, 1, 1], len(causes)) * rng.uniform(0.1, 0.7, len(causes))
        numbers = range(codes + 1)
        spelled = (f"{chr(65 + n % 26)}{n // 260:02d}.{n // 26 % 10}" if raw else 1000 * n + 1102 for n in numbers)
        self.names = pa.array(spelled)

    def entries(self, ages):
        """Each pair of patient and code once, and how often it was recorded."""
        rng, count, width = self.rng, len(ages), len(self.effects)
        visits = rng.poisson(rng.gamma(2, self.visits / 2 * np.exp((ages - 58) / 60)))
        visitor = np.repeat(np.arange(count), visits)
        seen_by = rng.integers(SPECIALTIES, size=(count, 3))[visitor, rng.integers(3, size=len(visitor))]
        member = np.empty(len(visitor), np.int64)
        for specialty, cumulative in enumerate(self.cumulative):
            (theirs,) = np.nonzero(seen_by == specialty)
            member[theirs] = cumulative.searchsorted(rng.random(len(theirs))).clip(max=self.members - 1)
        recorded = visitor * width + np.array([member, self.members + member // GROUP])
        pairs, times = np.unique(recorded, return_counts=True)
        return pairs // width, pairs % width, times

    def draw(self, ids):
        """These patients' rows of the two tables."""
        rng, count = self.rng, len(ids)
        ages = rng.normal(58, 15, count).round().clip(18, 100)
        patient, code, times = self.entries(ages)
        female = rng.integers(2, size=count)
        eta = np.bincount(patient, self.effects[code], count) + (ages - 58) / 40 - 0.2 * female
        failure = 14_000 * (rng.exponential(size=count) / np.exp(eta - np.median(eta))) ** (1 / 1.1)
        leaving = rng.exponential(1100, count).clip(max=1826)
        time, event = np.minimum(failure, leaving), (failure <= leaving).astype(np.int8)
        time, values = (
            (time, times.astype(np.int32)) if self.raw else (np.ceil(time).astype(np.int32), np.ones(len(code)))
        )
        return (
            pa.table({"patient_id": ids, "time": time, "event": event, "age": ages, "female": female}),
            pa.table({"patient_id": ids[patient], "code": self.names.take(code), "value": values}),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--patients", type=int, default=300_000)
    parser.add_argument("--codes", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--raw", action="store_true")
    args = parser.parse_args()

    rng, ids = np.random.default_rng(args.seed), np.arange(1, args.patients + 1)
    population = Population(args.codes, args.raw, rng)
    batches = [population.draw(ids[start : start + BATCH]) for start in range(0, args.patients, BATCH)]
    cohort, codes = map(pa.concat_tables, zip(*batches))
    if args.raw:
        cohort, codes = (table.take(rng.permutation(len(table))) for table in (cohort, codes))
    args.folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(codes, args.folder / "codes.parquet", compression="zstd")
    pq.write_table(cohort, args.folder / "cohort.parquet", compression="zstd")


if __name__ == "__main__":
    main()
