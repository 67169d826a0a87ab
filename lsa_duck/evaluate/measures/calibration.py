"""The smooth calibration curve, and its mean distance from the diagonal: the ICI."""

import math

import numpy as np

from lsa_duck.evaluate.findings import NO_ESTIMATE, NO_EVENTS, Estimates, around, unless
from lsa_duck.evaluate.ranking import Ranking
from lsa_duck.evaluate.refit import Refit
from lsa_duck.stored.performance import SmoothCalibration

KNOTS = ("low", "middle", "high")
POINTS = 40  # of a curve, at least


def calibration(ranking: Ranking) -> tuple[Estimates, list[SmoothCalibration | None]]:
    layers, engine, totals = ranking.layers, ranking.layers.engine, ranking.totals
    low, middle, high = knots = np.nan_to_num([totals[name] for name in KNOTS])
    # Harrell's basis. Knots that all but coincide leave a straight line.
    cubes = np.array([np.ones(len(layers)), (low - high) / (high - middle), (middle - low) / (high - middle)])
    cubes = np.where(np.diff(knots, axis=0).min(axis=0) > 1e-3 * (high - low), cubes / (high - low) ** 2, 0)
    columns = {"layer": np.arange(len(layers), dtype=np.int32)} | dict(zip(KNOTS, knots))
    with engine.scope():
        table = engine.upload("knots", columns | {f"of_{name}": factor for name, factor in zip(KNOTS, cubes)})
        rows = engine.select("metrics/splined", ranked=ranking.rows, knots=table)
        subjects = layers.subjects
        refit = Refit(engine, rows, ["line", "bend"], len(layers), subjects.ties, subjects.has("competing"))
        fits = refit.maximise()
        reason = unless(unless(ranking.reason, ranking.observed == 0, NO_EVENTS), np.isnan(fits.hazard), NO_ESTIMATE)
        ici = np.full(len(layers), np.nan)
        if (reason == "").any():
            gaps = engine.fetch("metrics/gaps", rows=refit.at(fits.beta, reason == "", hazard=fits.hazard))
            ici[gaps["layer"]] = gaps["gap"] / totals["patients"][gaps["layer"]]

    def smooth(layer: int) -> SmoothCalibration | None:
        predicted = _grid(*(-math.expm1(-math.exp(totals[end][layer])) for end in ("least", "most")))
        cloglog = np.log(-np.log1p(-predicted))
        bend = np.maximum(cloglog[:, None] - knots[:, layer], 0) ** 3 @ cubes[:, layer]
        ratios = np.exp(fits.beta[layer] @ [cloglog - middle[layer], bend])
        return SmoothCalibration(predicted, -np.expm1(-fits.hazard[layer] * ratios)) if predicted.size else None

    curves = [None if fault else smooth(layer) for layer, fault in enumerate(reason)]
    return around("ici", ici, ici * np.nan, reason), curves


def _grid(least: float, most: float) -> np.ndarray:
    """Round risks between these two, which are single patients'."""
    if most - least < 1e-6:
        return np.empty(0)
    power = 10.0 ** math.floor(math.log10((most - least) / POINTS))
    step = max(digit * power for digit in (1, 2, 5) if digit == 1 or digit * power <= (most - least) / POINTS)
    return (step * np.arange(math.floor(least / step) + 1, math.ceil(most / step))).round(12)
