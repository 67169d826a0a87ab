"""All that the page shows. A hidden figure is None, be it a small count or a companion that would give one away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lsa_duck.disclosure.measures import Measures
from lsa_duck.disclosure.stages import ExactFit, StageView
from lsa_duck.disclosure.terms import Term
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.settings.study import Study
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.results import Provenance, Supplied
from lsa_duck.stored.stamp import Stamp

QUERY = "YOUR QUERY"  # stands for a query, which may hold ids or dates


class Group(NamedTuple):
    patients: int | None
    events: int | None
    censored: int | None


@dataclass(frozen=True)
class Counts:
    total: Group
    held_out: dict[int, Group]
    training: dict[int, Group]
    extract_rows: int | None
    dropped_rows: int | None
    rows: int | None
    unmatched_rows: int | None
    at_time_zero: int | None
    missing: dict[str, int | None]
    treatments: dict[str, str]  # of the missing values that remain: factor, encoded, zero, mean or median

    @property
    def folds_hidden(self) -> bool:
        return any(group.events is None for group in self.held_out.values())


class Moments(NamedTuple):
    mean: float
    sd: float | None  # None for a share of patients, whose SD would only add digits to it
    places: int
    step: float = 0.0  # to which a share is rounded


class Row(NamedTuple):
    name: str
    label: str
    cells: Sequence[str | int | float | Moments | None]  # by fit, with that of all patients last


@dataclass(frozen=True)
class ReportData:
    method: str
    study: Study
    threshold: Threshold
    audit: Audit
    counts: Counts
    roles: set[str]  # the cohort's, such as patient and entry
    stages: list[StageView]
    terms: list[Term]
    block_penalty_factors: dict[str, float | None] | None
    comparison: ExactFit | None
    supplied: Supplied | None
    measures: Measures
    rules: list[Row]
    moments: list[Row]
    set_aside: dict[str, str]  # by the fit to all patients, with the reason
    provenance: Provenance
    results_digest: str  # the SHA-256 of results.json
    stamp: Stamp
