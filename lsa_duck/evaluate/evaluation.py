"""Judging one model on some patients who had no part in fitting it."""

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.evaluate.measures.brier import brier
from lsa_duck.evaluate.measures.concordance import concordance
from lsa_duck.evaluate.measures.deciles import deciles
from lsa_duck.evaluate.measures.slope import slope
from lsa_duck.evaluate.subjects import Figures, Forecast, Scored

MEASURES = (concordance, slope, brier, deciles)


def evaluate(model: Forecast, patients: Cohort | Scored) -> Figures:
    """The figures of every measure. Patients who are `Scored` by this model already are not read again."""
    engine = patients.table.engine if isinstance(patients, Scored) else patients.engine
    with engine.scope():
        scored = patients if isinstance(patients, Scored) else Scored.by(model, patients)
        return {name: figure for measure in MEASURES for name, figure in measure(model, scored).items()}
