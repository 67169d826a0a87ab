"""What every measure is given: a model, and patients with its linear predictor."""

from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.linear_predictor import with_predictors
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable
from lsa_duck.settings.concerns import Ties
from lsa_duck.stored.recipe import Recipe

Figures = dict[str, float | np.ndarray]  # by name; NaN where undefined. An array's first axis is the horizons.


class Forecast(NamedTuple):
    """All that a model's training patients determined."""

    recipe: Recipe
    beta: np.ndarray  # follows the recipe's columns
    ties: Ties
    horizons: list[float]
    hazards: np.ndarray  # the baseline cumulative hazard at each horizon


class Scored(NamedTuple):
    """Patients, stored with a model's linear predictor in the column `eta` names."""

    table: RiskTable
    eta: str

    @classmethod
    def by(cls, model: Forecast, patients: Cohort) -> "Scored":
        """They are new to the model, so their folds have no bearing on their encodings."""
        scored, (eta,) = with_predictors(patients, [(model.recipe, model.beta)], "eta", cross_fitted=False)
        return cls(RiskTable.build(scored, {eta: eta}, model.ties), eta)

    @property
    def predictor(self) -> Predictor:
        return Predictor(None, slopes={self.eta: 1.0})
