"""The patients whom the screen looks at: the same on every engine and in any row order."""

from dataclasses import dataclass

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.folds import patient_key
from lsa_duck.cohort.screen.outcomes import Outcome
from lsa_duck.engine.base import Relation

MOST = 2_000  # patients with an event, and as many others
BUCKET = 24  # patients who are compared with each other
ONE_BUCKET = 150  # up to this many, all are


@dataclass(frozen=True)
class Drawn:
    """`rows` is sql/cohort/screen/sample.sql. Each pair of numbers is for the censored, and then for the events."""

    rows: Relation
    counts: tuple[float, float]
    weights: tuple[float, float]  # how many patients each stands for
    repeated: bool  # whether some patients have several rows
    one_cause: bool = False  # see Outcome

    @property
    def is_whole(self) -> bool:
        return self.weights == (1, 1)


def draw(cohort: Cohort, outcome: Outcome, most: float = MOST) -> Drawn:
    census = cohort.census()
    patients, events, n_rows = census.patients, census.events, census.rows
    if not outcome.is_cohort:  # Those whom a missing candidate drops are looked at too.
        totals = cohort.engine.fetch("cohort/fold_counts", folds=outcome.patients)
        patients, events, n_rows = (int(totals[name].sum()) for name in ("patients", "events", "n_rows"))
    others, events = max(patients - events, 1), max(events, 1)
    counts = min(others, most), min(events, most)
    weights, repeated = (others / counts[0], events / counts[1]), n_rows > patients
    rows = cohort.engine.select(
        "cohort/screen/sample",
        shared=True,
        rows=outcome.rows,
        patients=outcome.patients,
        key=patient_key(cohort.roles),
        entry="cohort.entry" if "entry" in cohort.roles else "0",
        buckets=1 if sum(counts) <= ONE_BUCKET else round(sum(counts) / BUCKET),
        other_share=1 / weights[0],
        event_share=1 / weights[1],
        repeated=repeated,
    )
    return Drawn(rows if weights == (1, 1) else cohort.engine.store(rows), counts, weights, repeated, outcome.one_cause)
