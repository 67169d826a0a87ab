"""The cohort of a cross-validated run, or every reason to stop before anything is fitted."""

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.load import load_cohort
from lsa_duck.extract.source import Source
from lsa_duck.predict.horizons import checked_horizons
from lsa_duck.settings.study import Study


def screened_cohort(source: Source, study: Study) -> Cohort:
    cohort = load_cohort(source, study)
    checked_horizons(study.report.horizons or [], cohort.last_time)
    return cohort
