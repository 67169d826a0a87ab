"""Out-of-fold performance fold by fold, cleared for the page."""

from dataclasses import dataclass

import numpy as np

from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.stored.performance import Performance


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
class Horizon:
    time: float
    brier: Spread
    null_brier: Spread


@dataclass(frozen=True)
class Measures:
    concordance: Spread
    slope: Spread
    horizons: list[Horizon]
    withheld: int  # horizons with too few patients on one side


def summarise(performance: Performance, threshold: Threshold, *, hide_folds: bool) -> Measures:
    """Two horizons give the events between them, so each is judged by what it adds to the last that is shown."""
    calibrations = {calibration.horizon: calibration for calibration in performance.calibration}
    horizons, earlier = [], np.zeros(1)
    for j, time in sorted(enumerate(performance.horizons), key=lambda numbered: numbered[1]):
        by_fold = hide_folds
        if (calibration := calibrations.get(time)) is not None:
            events, at_risk = np.nansum(calibration.events, axis=1), np.nansum(calibration.at_risk, axis=1)
            added = events - earlier
            if threshold.small(added.sum()) or (threshold.active and at_risk.sum() < threshold.below):
                continue
            by_fold, earlier = by_fold or threshold.small(events, added, at_risk), events
        elif threshold.active:
            continue
        brier, null = (Spread.of(scores[:, j], by_fold) for scores in (performance.brier, performance.null_brier))
        horizons.append(Horizon(time, brier, null))
    concordance, slope = (Spread.of(values, hide_folds) for values in (performance.concordance, performance.slope))
    return Measures(concordance, slope, horizons, len(performance.horizons) - len(horizons))
