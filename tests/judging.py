"""Fitting a model to one frame and judging it on another."""

import pandas as pd

from lsa_duck.cohort.load import load_cohort
from lsa_duck.evaluate.evaluation import evaluate
from lsa_duck.run.pipeline import open_source
from lsa_duck.run.single import fit_unpenalised
from lsa_duck.settings.study import make_study
from lsa_duck.stored.performance import COLUMNS, performance_rows


def fitted(data, **settings):
    study = make_study(settings)
    with open_source(data, study) as source:
        return fit_unpenalised(source, study).model


def judged(model, data, **settings):
    study = make_study(settings)
    with open_source(data, study) as source:
        patients = load_cohort(source, study, with_folds="folds" in settings)
        return evaluate(model, patients, horizons=study.report.horizons, thresholds=study.report.thresholds)


def table(assessment, group="all"):
    """A group's rows of performance.csv, by measure."""
    rows = pd.DataFrame(performance_rows([assessment]), columns=COLUMNS)
    numbers = dict.fromkeys(["threshold", "estimate", "lower", "upper"], float)
    return rows[rows.group == group].astype(numbers).set_index("measure")
