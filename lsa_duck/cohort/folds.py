"""Dealing patients into folds, or taking the user's own."""

from dataclasses import dataclass, replace

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.levels import fetch_levels
from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.extract.plan import Plan
from lsa_duck.settings.concerns import MAX_FOLDS
from lsa_duck.settings.study import Study
from lsa_duck.stored.counts import Census

MIN_FOLD_EVENTS = 2


@dataclass(frozen=True)
class Folds:
    rows: Relation
    counts: dict[int, Census]
    problems: list[str]


def assign_folds(engine: Engine, rows: Relation, plan: Plan, kinds: dict[str, str], study: Study, count: int) -> Folds:
    """Give each row its patient's fold. With a `count` of 1 the patients are only counted and checked."""
    identified, labels = "patient" in plan.roles, []
    if "label" in plan.roles and count > 1:
        (labels,) = fetch_levels(engine, rows, ["label"], MAX_FOLDS + 1)
        if not 2 <= len(labels) <= MAX_FOLDS:
            seen = f"more than {MAX_FOLDS} values" if len(labels) > 1 else "one value"
            return Folds(rows, {}, [f"The fold column {plan.describe('label')} has {seen}; it needs 2 to {MAX_FOLDS}."])
    values = [column for column in kinds if column != "label"]
    patients = engine.select(
        "cohort/patients",
        shared=True,
        rows=rows,
        seed=study.folds.seed,
        identified=identified,
        hashed=count > 1,
        labelled=bool(labels),
        numeric=[column for column in values if kinds[column] != "text"],
        texts=[column for column in values if kinds[column] == "text"],
    )
    folds = engine.select(
        "cohort/folds", patients=patients, labels=labels, folds=count, stratified=study.folds.stratified
    )
    if count > 1:
        folds = engine.store(folds)
    counts, found = _count(engine, folds)
    problems = []
    if (repeated := int(found["repeated"].sum())) and "entry" not in plan.roles:
        problems.append(
            f"{plan.describe('patient')} repeats: {repeated:,} patients have more than one row. Keep one row a "
            "patient, or name the start of each row's interval with --entry."
        )
    if split := int(found["split"].sum()):
        problems.append(
            f"The fold column {plan.describe('label')} puts {split:,} patients in more than one fold. "
            "Give all of a patient's rows one fold."
        )
    problems += _too_few_events(counts, len(labels) or count, plan)
    key = "patient" if identified else "row_id"
    return Folds(engine.select("cohort/rows", rows=rows, folds=folds if count > 1 else None, key=key), counts, problems)


def recount(cohort: Cohort) -> tuple[Cohort, int]:
    """The cohort with its folds counted from its own rows, and how often a patient is in a second fold."""
    key = "patient" if "patient" in cohort.roles else "row_id"
    counts, found = _count(cohort.engine, cohort.engine.select("cohort/membership", rows=cohort.rows, key=key))
    return replace(cohort, folds=counts), int(found["split"].sum())


def _count(engine: Engine, patients: Relation) -> tuple[dict[int, Census], Columns]:
    found = engine.fetch("cohort/fold_counts", folds=patients)
    rows = zip(*(found[name].tolist() for name in ("fold", "patients", "events", "n_rows", "digest")))
    return {fold: Census(*census) for fold, *census in rows}, found


def _too_few_events(counts: dict[int, Census], folds: int, plan: Plan) -> list[str]:
    events = [counts[fold].events if fold in counts else 0 for fold in range(1, folds + 1)]
    if not counts:
        return ["No row is left once those with missing values are dropped. Exclude the emptiest columns."]
    if not sum(events):
        return [f"{plan.describe('event')} marks no events. Check its coding, and --event-value."]
    if folds > 1 and min(events) < MIN_FOLD_EVENTS:
        return [
            f"Too few events for {folds} folds: {plan.describe('event')} marks {sum(events):,}, and fold "
            f"{events.index(min(events)) + 1} holds {min(events)}. Each needs {MIN_FOLD_EVENTS}; use fewer --folds."
        ]
    return []
