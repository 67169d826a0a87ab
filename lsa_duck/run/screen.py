"""The cohort of a cross-validated run, or every reason to stop before anything is fitted."""

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.load import examine
from lsa_duck.cohort.screen.candidates import screen
from lsa_duck.errors import OptionError
from lsa_duck.extract.source import Source
from lsa_duck.predict.horizons import checked_horizons
from lsa_duck.settings.study import Study


def screened_cohort(source: Source, study: Study) -> Cohort:
    if source.plan.columns:
        raise OptionError(
            "Names such as sex[M] or log(cost) among the covariates refit a chosen model, with CoxPH or CoxNet. "
            "Cross-validation would not see that choice: give it whole columns, or a formula."
        )
    examined = examine(source, study)
    problems = examined.problems + screen(examined.draft).problems
    try:
        checked_horizons(study.report.horizons or [], examined.last_time)
    except OptionError as error:
        raise source.refusal(*problems, *error.problems) if source.problems or problems else error from None
    if source.problems or problems or not examined.draft:
        raise source.refusal(*problems)
    return examined.draft.cohort
