"""Predicted risk against Kaplan–Meier risk, in each tenth of the linear predictor."""

import numpy as np

from lsa_duck.evaluate.subjects import Figures, Forecast, Scored
from lsa_duck.risk.brier import with_hazard_ratios

EMPTY = {"predicted": np.nan, "observed": np.nan, "events": 0.0, "at_risk": 0.0}  # the figures of an empty decile


def deciles(model: Forecast, patients: Scored) -> Figures:
    """Each figure is (horizons, 10)."""
    engine, horizons = patients.table.engine, model.horizons
    rows = engine.select(
        "metrics/deciles", shared=True, scored=with_hazard_ratios(patients.table, [patients.predictor])
    )
    steps = engine.select("metrics/kaplan_meier", rows=rows, weight="weight", subgroup="decile")
    observed = engine.select("metrics/observed", steps=steps, horizons=horizons)
    by_decile = engine.fetch(
        "metrics/calibration", deciles=rows, observed=observed, hazards=model.hazards, horizons=horizons
    )
    figures: Figures = {}
    for name, empty in EMPTY.items():
        figures[f"decile_{name}"] = values = np.full((len(horizons), 10), empty)
        for h in range(len(horizons)):
            values[h, by_decile["decile"]] = by_decile[f"{name}_{h}"]
    return figures
