"""How many points of a grid get the dearest checks. `verify` affords them all."""

from dataclasses import dataclass

import numpy as np

from lsa_duck.stored.model import Model
from lsa_duck.stored.results import Stage

VALUES = 30_000_000  # rows × columns × points, for one check of one stage
SUMS = 1_500  # columns × points, which a small cohort's queries take long to plan
PAIRS = 30_000_000  # rows × event times, for the cumulative incidences; `verify` affords a hundred times as many
# What a loss costs a row beyond its linear predictor, in columns.
LOSS_COST = {"concordance": 1_500, "brier": 200, "grouped_deviance": 200}


@dataclass(frozen=True)
class Effort:
    rows: int
    everywhere: bool

    def scored_points(self, stage: Stage) -> list[int]:
        """Where an exact path is held to every one of its optimality conditions."""
        if stage.full.tolerances is not None:  # a path over codes
            return self.loss_points(stage)
        width = len(stage.candidates)
        return self._points(stage, {stage.chosen}, min(SUMS // width, VALUES // (self.rows * width)))

    def loss_points(self, stage: Stage) -> list[int]:
        chosen, best, _ = stage.marks
        needed = {chosen - 1, chosen, chosen + 1, best, len(stage.grid) - 1}
        return self._points(
            stage, needed, VALUES // (self.rows * (len(stage.candidates) + LOSS_COST.get(stage.metric, 0)))
        )

    def affords_incidences(self, model: Model | None) -> bool:
        """With competing events, each patient's risk is a plain sum over their stratum's event times."""
        if model is None or model.competing is None:
            return True
        strata = model.baseline.strata
        times = len(model.baseline.times) if strata is None else int(np.bincount(strata.astype(int)).max())
        return self.rows * times <= PAIRS * (100 if self.everywhere else 1)

    def _points(self, stage: Stage, needed: set[int], afforded: int) -> list[int]:
        size = len(stage.grid)
        spread = size if self.everywhere else min(size, afforded)
        return sorted(
            needed.union((np.arange(1, spread + 1) * size // spread - 1).tolist() if spread else []) & set(range(size))
        )
