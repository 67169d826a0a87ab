"""The cohort as the model of its competing events sees it."""

from dataclasses import replace

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.folds import recounted


def of_competing(cohort: Cohort) -> Cohort:
    """The same patients and folds, with the event and the competing events in each other's place."""
    rows = cohort.engine.select("cohort/swapped", rows=cohort.rows)
    roles = cohort.roles | {"event": cohort.roles["competing"], "competing": cohort.roles["event"]}
    return recounted(replace(cohort, rows=rows, roles=roles))
