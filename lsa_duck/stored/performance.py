"""How well a model predicts patients who had no part in fitting it. docs/metrics.md has the definitions."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from msgspec import Struct

SampleName = Literal["out_of_fold", "test", "external"]
Measure = Literal["harrell_c", "uno_c", "auc", "brier", "ipa", "observed_expected", "slope", "ici", "net_benefit"]
EVERYONE = "all"
COLUMNS = ("sample", "group", "measure", "horizon", "threshold", "estimate", "lower", "upper", "reason")


class Figure(Struct, omit_defaults=True):
    """An estimate with its 95% interval, or the reason that there is none."""

    measure: Measure
    horizon: float | None = None
    threshold: float | None = None
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    reason: str = ""  # never a count or a value of patients


class Tally(Struct):
    """Unweighted counts of patients in each of some sets. The rest of a set were censored before the horizon."""

    patients: np.ndarray
    events: np.ndarray  # by the horizon
    competing: np.ndarray  # by the horizon
    reached: np.ndarray  # the horizon, without either


class SmoothCalibration(Struct):
    """On an even grid of round risks, within about the 1st and 99th centiles of the predicted ones."""

    predicted: np.ndarray
    observed: np.ndarray


class DecisionCurve(Struct):
    """At rising thresholds, which include the tabulated ones. NaN where the observed risk is unknown."""

    thresholds: np.ndarray
    net_benefit: np.ndarray
    treat_all: np.ndarray
    above: Tally  # those whose risk is above each threshold


class RiskGroups(Struct):
    """By rising tenth of predicted risk, less the empty ones. NaN where the observed risk is unknown."""

    predicted: np.ndarray
    observed: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    tally: Tally


class AtHorizon(Struct):
    """A group's unweighted counts of patients at one horizon, and those curves that can be given."""

    horizon: float
    events: int  # by the horizon
    competing: int  # by the horizon
    reached: int  # the horizon, without either
    without_risk: int = 0  # patients who count in the concordances and the slope alone
    observed: float | None = None  # risk
    expected: float | None = None  # the mean predicted risk
    calibration: SmoothCalibration | None = None
    decisions: DecisionCurve | None = None
    risk_groups: RiskGroups | None = None


class Group(Struct):
    """All of a sample's patients who have a risk, or those of them with one value of a subgroup's column."""

    column: str | None  # None for everyone
    level: str | None
    patients: int
    events: int  # over all follow-up
    competing: int
    figures: list[Figure]
    horizons: list[AtHorizon]

    @property
    def name(self) -> str:
        return EVERYONE if self.column is None else f"{self.column}={self.level}"


class Assessment(Struct):
    """Every measure of one sample. Nothing in it has passed disclosure control."""

    sample: SampleName
    horizons: list[float]
    groups: list[Group]  # everyone first
    unscored: dict[str, int] = {}  # the rows that have no risk, by the reason


def performance_rows(assessments: Iterable[Assessment]) -> list[tuple[str | float | None, ...]]:
    """The rows of performance.csv, under `COLUMNS`. None is an empty cell."""
    return [
        (assessment.sample, group.name, *(getattr(figure, name) for name in COLUMNS[2:]))
        for assessment in assessments
        for group in assessment.groups
        for figure in group.figures
    ]


class Calibration(Struct):
    """At one horizon. Arrays are (folds, 10), by decile of each fold's own predicted risk; NaN where undefined."""

    horizon: float
    predicted: np.ndarray  # mean predicted risk
    observed: np.ndarray  # 1 − Kaplan–Meier
    events: np.ndarray  # by the horizon
    at_risk: np.ndarray  # still followed after it


class Performance(Struct):
    """Each fold's selected model on its held-out patients. Arrays have a row a fold; NaN where undefined."""

    concordance: np.ndarray  # Harrell's C
    slope: np.ndarray  # calibration slope
    horizons: list[float]
    brier: np.ndarray  # (folds, horizons)
    null_brier: np.ndarray  # of a model that gives everyone the held-out Kaplan–Meier risk
    calibration: list[Calibration]
    assessment: Assessment | None = None  # of all folds together; format version 1 has none
