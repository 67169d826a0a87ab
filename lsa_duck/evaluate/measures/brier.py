"""The squared error of predicted survival, and that of giving everyone the same."""

from lsa_duck.evaluate.subjects import Figures, Forecast, Scored
from lsa_duck.risk.brier import brier_and_null


def brier(model: Forecast, patients: Scored) -> Figures:
    (scores,), null = brier_and_null(patients.table, [patients.predictor], model.hazards[None], model.horizons)
    return {"brier": scores, "null_brier": null}
