"""The cohort as the model of its competing events sees it."""

from dataclasses import replace

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.folds import MIN_FOLD_EVENTS, recounted


def of_competing(cohort: Cohort) -> Cohort:
    """The same patients and folds, with the event and the competing events in each other's place."""
    rows = cohort.engine.select("cohort/swapped", rows=cohort.rows)
    roles = cohort.roles | {"event": cohort.roles["competing"], "competing": cohort.roles["event"]}
    return recounted(replace(cohort, rows=rows, roles=roles))


def competing_problems(cohort: Cohort, status: str) -> list[str]:
    """Their model is cross-validated on the same folds, so each fold needs some."""
    events = {fold: census.events for fold, census in of_competing(cohort).folds.items()}
    fewest = min(events, key=events.__getitem__)
    if events[fewest] >= (needed := MIN_FOLD_EVENTS if len(events) > 1 else 1):
        return []
    remedy = "use fewer folds or another --seed, or " * (len(events) > 2 and sum(events.values()) >= 2 * needed)
    return [
        f"Too few competing events: {status} marks {sum(events.values()):,}, and fold {fewest} holds "
        f"{events[fewest]}. Each needs {needed}; {remedy}censor them with --competing none."
    ]
