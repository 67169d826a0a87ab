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
        mean = known.mean() if len(known) else np.nan
        # Two values follow from their mean and SD.
        sd = known.std(ddof=1) if len(known) > (2 if hidden else 1) else np.nan
        return cls(float(mean), float(sd), None if hidden else values.tolist())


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


def summarise(performance: Performance, threshold: Threshold, *, hide_folds: bool) -> Measures:
    """Two horizons give the events between them, so each is judged by what it adds to the last that is shown."""
    calibrations = {calibration.horizon: calibration for calibration in performance.calibration}
    horizons, earlier = [], np.zeros(1)
    for j, time in sorted(enumerate(performance.horizons), key=lambda numbered: numbered[1]):
        by_fold, groups = hide_folds, []
        if (calibration := calibrations.get(time)) is not None:
            events, at_risk = np.nan_to_num(calibration.events), np.nansum(calibration.at_risk, axis=1)
            added = events - earlier
            if threshold.small(added.sum()) or (threshold.active and at_risk.sum() < threshold.below):
                continue
            by_fold |= threshold.small(events.sum(axis=1), added.sum(axis=1), at_risk)
            groups, earlier = _groups(calibration, added, threshold), events
        elif threshold.active:
            continue
        brier, null = (Spread.of(scores[:, j], by_fold) for scores in (performance.brier, performance.null_brier))
        horizons.append(Horizon(time, brier, null, groups))
    concordance, slope = (Spread.of(values, hide_folds) for values in (performance.concordance, performance.slope))
    return Measures(concordance, slope, horizons, len(performance.horizons) - len(horizons))


def risk_groups(calibration: Calibration, added_events: np.ndarray, threshold: Threshold) -> list[list[int]]:
    """The deciles, with neighbours merged until each group has enough new events and enough survivors."""
    events, at_risk = added_events.sum(axis=0), np.nansum(calibration.at_risk, axis=0)
    groups: list[list[int]] = []
    waiting: list[int] = []
    for decile in np.flatnonzero(np.isfinite(calibration.observed).any(axis=0)).tolist():
        waiting.append(decile)
        if not threshold.active or min(events[waiting].sum(), at_risk[waiting].sum()) >= threshold.below:
            groups.append(waiting)
            waiting = []
    if groups:
        groups[-1] += waiting
    return groups


def _groups(calibration: Calibration, added_events: np.ndarray, threshold: Threshold) -> list[RiskGroup]:
    def by_fold(values: np.ndarray, deciles: list[int]) -> np.ndarray:
        known = np.isfinite(calibration.observed[:, deciles])
        with np.errstate(invalid="ignore"):
            return np.where(known, values[:, deciles], 0).sum(axis=1) / known.sum(axis=1)

    return [
        RiskGroup(
            f"{deciles[0] + 1}" + (f"–{deciles[-1] + 1}" if len(deciles) > 1 else ""),
            Spread.of(by_fold(calibration.predicted, deciles)).mean,
            Spread.of(by_fold(calibration.observed, deciles), hidden=threshold.active),
        )
        for deciles in risk_groups(calibration, added_events, threshold)
    ]
