"""Out-of-fold performance, summarised over the folds and cleared for the page."""

from dataclasses import dataclass

import numpy as np

from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.stored.performance import Calibration, Performance


@dataclass(frozen=True)
class Spread:
    """Over the folds in which a figure is defined; NaN if there are too few."""

    mean: float
    sd: float
    folds: list[float] | None  # None if hidden

    @classmethod
    def of(cls, values: np.ndarray, hidden: bool = False) -> "Spread":
        known = values[np.isfinite(values)]
        mean = float(known.mean()) if len(known) else np.nan
        return cls(mean, float(known.std(ddof=1)) if len(known) > 1 else np.nan, None if hidden else values.tolist())


@dataclass(frozen=True)
class RiskGroup:
    deciles: str
    predicted: float
    observed: Spread


@dataclass(frozen=True)
class Horizon:
    time: float
    brier: Spread
    null_brier: Spread
    groups: list[RiskGroup]


@dataclass(frozen=True)
class Measures:
    concordance: Spread
    slope: Spread
    horizons: list[Horizon]
    withheld: int  # horizons with too few patients on one side

    @property
    def calibrated(self) -> list[Horizon]:
        return [horizon for horizon in self.horizons if horizon.groups]

    @property
    def headline(self) -> Horizon | None:
        horizons = self.calibrated or self.horizons
        return horizons[len(horizons) // 2] if horizons else None


def summarise(performance: Performance, threshold: Threshold) -> Measures:
    calibrations, horizons = {own.horizon: own for own in performance.calibration}, []
    for j, time in enumerate(performance.horizons):
        withheld, by_fold = sparse_horizon(calibrations.get(time), threshold)
        if not withheld:
            brier, null = (Spread.of(scores[:, j], by_fold) for scores in (performance.brier, performance.null_brier))
            groups = _groups(calibrations[time], threshold) if time in calibrations else []
            horizons.append(Horizon(time, brier, null, groups))
    withheld_count = len(performance.horizons) - len(horizons)
    return Measures(Spread.of(performance.concordance), Spread.of(performance.slope), horizons, withheld_count)


def _groups(calibration: Calibration, threshold: Threshold) -> list[RiskGroup]:
    def by_fold(values: np.ndarray, deciles: list[int]) -> np.ndarray:
        known = np.isfinite(calibration.observed[:, deciles])
        with np.errstate(invalid="ignore"):
            return np.where(known, values[:, deciles], 0).sum(axis=1) / known.sum(axis=1)

    return [
        RiskGroup(
            f"{deciles[0] + 1}" + (f"–{deciles[-1] + 1}" if len(deciles) > 1 else ""),
            Spread.of(by_fold(calibration.predicted, deciles)).mean,
            Spread.of(by_fold(calibration.observed, deciles), hidden=True),
        )
        for deciles in risk_groups(calibration, threshold)
    ]


def risk_groups(calibration: Calibration, threshold: Threshold) -> list[list[int]]:
    """The deciles, with neighbours merged until each group has enough events and enough survivors."""
    events, at_risk = np.nansum(calibration.events, axis=0), np.nansum(calibration.at_risk, axis=0)
    fewest = threshold.below if threshold.active else 0
    groups: list[list[int]] = []
    waiting: list[int] = []
    for decile in np.flatnonzero(np.isfinite(calibration.observed).any(axis=0)).tolist():
        waiting.append(decile)
        if min(events[waiting].sum(), at_risk[waiting].sum()) >= fewest:
            groups.append(waiting)
            waiting = []
    if groups:
        groups[-1] += waiting
    return groups


def sparse_horizon(calibration: Calibration | None, threshold: Threshold) -> tuple[bool, bool]:
    """Whether too few had the event by this horizon, or outlived it: among all patients, and in some fold."""
    if calibration is None or not threshold.active:
        return threshold.active, threshold.active
    events, at_risk = np.nansum(calibration.events, axis=1), np.nansum(calibration.at_risk, axis=1)
    overall = threshold.small(events.sum()) or bool(at_risk.sum() < threshold.below)
    return overall, overall or threshold.small(events, at_risk)
