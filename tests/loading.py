"""A study's cohort, with its rows fetched for the tests to look at."""

from lsa_duck.cohort.load import load_cohort
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import make_study


def cohort_of(data, with_folds=True, **settings):
    study = make_study(settings)
    with open_source(data, study) as source:
        cohort = load_cohort(source, study, with_folds=with_folds)
        rows = cohort.engine.arrow(cohort.rows).to_pandas()
    return cohort, rows.sort_values("patient" if "patient" in rows else "row_id", ignore_index=True)
