"""Whether the model puts patients in the right order."""

from lsa_duck.evaluate.subjects import Figures, Forecast, Scored
from lsa_duck.risk.concordance import concordances


def concordance(model: Forecast, patients: Scored) -> Figures:
    return {"concordance": concordances(patients.table, [patients.predictor])[0]}
