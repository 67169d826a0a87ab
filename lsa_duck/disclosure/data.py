"""All that the page shows. A hidden figure is None, be it a small count or a companion that would give one away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lsa_duck.disclosure.assessment import AssessmentView
from lsa_duck.disclosure.drift import DriftView
from lsa_duck.disclosure.measures import Measures
from lsa_duck.disclosure.rounding import Moments
from lsa_duck.disclosure.samples import Samples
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
    competing: int | None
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


class Row(NamedTuple):
    name: str
    label: str
    cells: Sequence[str | int | float | Moments | None]  # by fit, with that of all patients last


def learned_name(statistic: str) -> str:
    names = {"fill": "missing values become", "low": "lower limit", "high": "upper limit"}
    return names.get(statistic) or f"knot {int(statistic.split()[1]) + 1}"


class Summand(NamedTuple):
    name: str
    coefficient: float
    centre: float


class Learned(NamedTuple):
    variable: str
    statistic: str  # fill, low, high, knot 0, knot 1, ...
    value: float | None


class Predictor(NamedTuple):
    summands: list[Summand]
    learned: list[Learned]
    encoded: list[str]  # the factors whose levels' values are not shown


class BaselineRow(NamedTuple):
    stratum: str | None
    time: float
    hazards: list[float] | None  # cumulative, of each cause; None if hidden


@dataclass(frozen=True)
class Equation:
    predictors: list[Predictor]  # of the event, and of the competing events if there are any
    baselines: list[BaselineRow]
    hidden_strata: int


@dataclass(frozen=True)
class CodeFlow:
    """Counts of codes, and not of patients, in the fit to all patients."""

    delivered: int
    rare: int
    copies: int
    inestimable: int  # set aside for any other reason
    offered: int
    selected: int
    by_folds: dict[int, int]  # the selected ones, by how many folds selected them too: all folds first
    only_in_folds: int

    @property
    def left_out(self) -> int:
        """By the study's own settings."""
        return self.delivered - self.rare - self.copies - self.inestimable - self.offered


@dataclass(frozen=True)
class Cause:
    """The model of the event, or that of all competing events together."""

    title: str | None  # None if it is the only one
    stages: list[StageView]
    terms: list[Term]
    block_penalty_factors: dict[str, float | None] | None
    comparison: ExactFit | None
    supplied: Supplied | None
    set_aside: dict[str, str]  # by the fit to all patients, with the reason
    robust: bool  # whether its intervals are
    drift: DriftView | None
    moments: dict[str, Moments | None]  # of each column of the fit to all patients
    codes: CodeFlow | None


@dataclass(frozen=True)
class ReportData:
    method: str
    method_reason: str | None
    labels: dict[str, str]  # of the codes that may be named
    study: Study
    threshold: Threshold
    counts: Counts
    roles: set[str]  # the cohort's, such as patient and entry
    strata: int
    strata_by: list[str]  # the columns
    causes: list[Cause]
    assessments: list[AssessmentView]  # the hold-out's first
    measures: Measures
    samples: Samples
    equation: Equation
    rules: list[Row]
    moments: list[Row]
    stamp: Stamp


@dataclass(frozen=True)
class AuditData:
    """What the page shows beside its `ReportData`, and is known only once the audit has ended."""

    audit: Audit
    provenance: Provenance
    results_digest: str  # the SHA-256 of results.json


@dataclass(frozen=True)
class ValidationData:
    """All that the page of `validate` shows."""

    method: str
    study: Study
    threshold: Threshold
    roles: set[str]
    strata: int  # of the model
    labels: dict[str, str]  # of the codes that may be named
    codes: int  # with a coefficient
    absent_codes: int  # of those, how many none of the new patients has
    assessments: list[AssessmentView]
    samples: Samples
    model_digest: str  # the SHA-256 of model.json
    stamp: Stamp
