"""Each fold's own slope, Brier score and deciles, which the audit derives again."""

import numpy as np

from lsa_duck.evaluate.measures.slope import slopes
from lsa_duck.evaluate.measures.subsets import TENTHS, listed, tallies
from lsa_duck.evaluate.refit import Refit
from lsa_duck.evaluate.subjects import IS_EVENT, SQUARED_ERROR, Layers, Subjects
from lsa_duck.stored.performance import Calibration


def fold_slopes(subjects: Subjects, folds: int) -> np.ndarray:
    """Over all follow-up."""
    columns = {"layer": "fold", "part": "stratum", "status": "outcome"}
    rows = subjects.engine.select(
        "metrics/columns", rows=subjects.rows, kept=["slot", "weight", "eta"], columns=columns
    )
    return slopes(Refit(subjects.engine, rows, ["eta"], folds, subjects.ties))[0]


def fold_risks(subjects: Subjects, folds: int) -> tuple[np.ndarray, np.ndarray, list[Calibration]]:
    """The Brier score and the null model's, each (folds, horizons), and the deciles at each horizon."""
    engine, count = subjects.engine, len(subjects.horizons)
    if not count:
        return np.empty((folds, 0)), np.empty((folds, 0)), []
    deciles = engine.select("metrics/deciles", rows=subjects.rows)
    members = engine.select("metrics/members", rows=deciles, groupings=["fold"], part="decile")
    layers = Layers(subjects, members, folds, range(count)).rows(with_risk=True)
    shape = (folds * count, TENTHS + 1)
    with engine.scope():
        cells = engine.select("metrics/decile_cells", shared=True, layers=layers, error=SQUARED_ERROR)
        sums = tallies(
            engine, cells, listed(engine, np.zeros(shape, bool)), shape, observed=IS_EVENT, error="mean_error"
        )
    sums = {name: values.reshape(folds, count, -1) for name, values in sums.items()}
    sound, reached = np.nan if subjects.changing else 1.0, sums["n_reached"] > 0
    observed = sound * np.where(reached | (sums["known"] > 1 - 1e-12), sums["observed"], np.nan)
    figures = (
        sound * sums["expected"] / sums["patients"],
        observed,
        *np.nan_to_num([sums["n_events"], sums["n_reached"]]),
    )
    calibration = [
        Calibration(t, *(values[:, h, :TENTHS] for values in figures)) for h, t in enumerate(subjects.horizons)
    ]
    brier, null = np.where(reached, [sound * sums["error"], observed * (1 - observed)], np.nan)[..., TENTHS]
    return brier, null, calibration
