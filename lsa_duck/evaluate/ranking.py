"""The patients of each layer in the order of their risk, which all the measures of that risk share."""

from dataclasses import dataclass

import numpy as np

from lsa_duck.engine.base import Columns, Relation
from lsa_duck.evaluate.findings import NO_RISK, NOT_REACHED, unless
from lsa_duck.evaluate.subjects import IS_EVENT, SQUARED_ERROR, Layers, curve, placed

VALUES = {"observed": IS_EVENT, "error": SQUARED_ERROR, "ordering": "ordered"}
RANKED = {
    "cases": "case when status = 1 then weight * mass else 0e0 end",
    "controls": "case when status > 1 then weight * mass else 0e0 end",
    "patients": "weight * stands_for",
}
QUANTILES = {"least": 0.01, "low": 0.1, "middle": 0.5, "high": 0.9, "most": 0.99}
WHOLE = 1 - 1e-9  # of the outcomes' mass: a curve that falls no further has ended before the horizon


@dataclass(frozen=True)
class Ranking:
    layers: Layers
    rows: Relation  # stored: see sql/metrics/ranked.sql
    totals: Columns  # see sql/metrics/totals.sql

    @classmethod
    def of(cls, layers: Layers) -> "Ranking":
        engine, rows = layers.engine, layers.rows(with_risk=True)
        steps = engine.store(curve(engine, rows, ["layer"]))
        massed = engine.select("metrics/massed", rows=rows, curve=steps, late_entry=layers.subjects.has("entry"))
        ranked = engine.store("metrics/ranked", rows=massed, sums=RANKED)
        totals = engine.fetch("metrics/totals", ranked=ranked, values=VALUES, quantiles=QUANTILES)
        return cls(layers, ranked, placed(totals, layer=len(layers)))

    @property
    def reason(self) -> np.ndarray:
        """Why a layer's observed risk is unknown, if it is."""
        reason = unless("", np.isnan(self.totals["patients"]), NO_RISK)
        return unless(reason, ~(self.totals["known"] > WHOLE), NOT_REACHED)

    @property
    def observed(self) -> np.ndarray:
        return np.where(self.reason == "", self.totals["observed"], np.nan)

    @property
    def expected(self) -> np.ndarray:
        return self.totals["expected"] / self.totals["patients"]
