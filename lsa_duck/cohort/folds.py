"""Dealing patients or clusters into folds, or taking the user's own."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.levels import fetch_levels
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.plan import Plan
from lsa_duck.settings.concerns import MAX_FOLDS, FoldSettings
from lsa_duck.stored.counts import Census

MIN_FOLD_EVENTS = 2

# Each unit lies within one group.
_DIVISIONS = {
    ("patient", "label"): "The fold column {} puts {:,} patients in more than one fold. "
    "Give all of a patient's rows one fold.",
    ("patient", "cluster"): "The cluster column {} puts {:,} patients in more than one cluster. "
    "Give all of a patient's rows one cluster.",
    ("cluster", "label"): "The fold column {} puts {:,} clusters in more than one fold. "
    "Give all of a cluster's rows one fold, or leave out --fold-column to have whole clusters dealt.",
}


@dataclass(frozen=True)
class Folds:
    rows: Relation
    patients: Relation  # see sql/cohort/folds.sql
    counts: dict[int, Census]
    problems: list[str]


def assign_folds(
    engine: Engine, rows: Relation, plan: Plan, kinds: dict[str, str], settings: FoldSettings | None, tagged: bool
) -> Folds:
    """Give each row its patient's fold. Without `settings` the patients are only counted and checked,
    and their rows have a tag only if `tagged`.
    """
    labels: list[str] = []
    if settings and "label" in plan.roles:
        (labels,) = fetch_levels(engine, rows, ["label"], MAX_FOLDS + 1)
        if len(labels) == 1 or len(labels) > MAX_FOLDS:
            seen = f"more than {MAX_FOLDS} values" if len(labels) > 1 else "one value"
            return Folds(
                rows, rows, {}, [f"The fold column {plan.describe('label')} has {seen}; it needs 2 to {MAX_FOLDS}."]
            )
    if settings:
        patients = _patients(engine, rows, kinds, settings)
        folds = engine.store(
            "cohort/folds", patients=_dealt(engine, rows, patients, plan, labels, settings), fold="fold"
        )
        placed = engine.select("cohort/rows", rows=rows, folds=folds, key=patient_key(kinds))
    else:
        folds = tagged_patients(engine, rows, kinds, None)
        placed = engine.select("cohort/one_fold", rows=rows, tagged=tagged)
    counts, repeated = _count(engine, folds)
    problems = []
    if repeated and "entry" not in plan.roles:
        problems.append(
            f"{plan.describe('patient')} repeats: {repeated:,} patients have more than one row. Keep one row a "
            "patient, or name the start of each row's interval with --entry."
        )
    checked = {"patient": bool(repeated), "label": bool(labels), "cluster": "cluster" in plan.roles}
    problems += [
        message.format(plan.describe(group), divided)
        for (unit, group), message in _DIVISIONS.items()
        if checked[unit] and checked[group] and (divided := _divided(engine, rows, unit, group))
    ]
    if counts:
        problems += _too_few_events(engine, rows, plan, counts, len(labels) or settings.folds if settings else 1)
    return Folds(placed, folds, counts, problems)


def patient_key(columns: Container[str]) -> str:
    """The column that tells patients apart."""
    return "patient" if "patient" in columns else "row_id"


def tagged_patients(engine: Engine, rows: Relation, kinds: dict[str, str], settings: FoldSettings | None) -> Relation:
    """The patients of any rows, all in one fold."""
    return engine.select("cohort/folds", patients=_patients(engine, rows, kinds, settings), fold=1)


def recounted(cohort: Cohort) -> Cohort:
    """The cohort with its folds counted from its own rows."""
    membership = cohort.engine.select("cohort/membership", rows=cohort.rows, key=patient_key(cohort.roles))
    return replace(cohort, folds=_count(cohort.engine, membership)[0])


def _patients(engine: Engine, rows: Relation, kinds: dict[str, str], settings: FoldSettings | None) -> Relation:
    keys = [role for role in ("label", "cluster") if role in kinds]
    common = {"rows": rows, "keys": keys, "salt": f"{settings.seed if settings else 0}:"}
    if "patient" in kinds:
        return engine.select("cohort/patients", shared=True, hashed=bool(settings), **common)
    texts = [column for column, kind in kinds.items() if kind == "text" and column not in keys]
    numbers = [column for column in kinds if column not in (*keys, *texts)]
    multipliers = [(column, (place + 0.3) ** 0.5) for place, column in enumerate(numbers, 1)]
    return engine.select("cohort/patients_without_id", shared=True, multipliers=multipliers, texts=texts, **common)


def _dealt(
    engine: Engine, rows: Relation, patients: Relation, plan: Plan, labels: list[str], settings: FoldSettings
) -> Relation:
    if labels:
        return engine.select("cohort/given_folds", patients=patients, labels=labels)
    dealing: dict[str, Any] = {"folds": settings.folds, "strata": ["event"] * settings.stratified}
    if "cluster" not in plan.roles:
        return engine.select("cohort/dealt", units=patients, **dealing)
    clusters = engine.select("cohort/clusters", shared=True, rows=rows, salt=f"{settings.seed}:")
    dealt = engine.select("cohort/dealt", units=clusters, **dealing)
    return engine.select("cohort/cluster_folds", patients=patients, clusters=dealt)


def _count(engine: Engine, patients: Relation) -> tuple[dict[int, Census], int]:
    """Each fold's census, and the patients who have several rows."""
    counted = engine.fetch("cohort/fold_counts", folds=patients)
    rows = zip(*(counted[name].tolist() for name in ("fold", "patients", "events", "n_rows", "digest")))
    return {fold: Census(*census) for fold, *census in rows}, int(counted["repeated"].sum())


def _divided(engine: Engine, rows: Relation, unit: str, group: str) -> int:
    return engine.fetch_row("cohort/divided", rows=rows, unit=unit, group=group)["units"]


def _too_few_events(engine: Engine, rows: Relation, plan: Plan, counts: dict[int, Census], folds: int) -> list[str]:
    events = [counts[fold].events if fold in counts else 0 for fold in range(1, folds + 1)]
    if not sum(events):
        by_then = " by --censor-at" * (plan.roles["event"][0] == "until")
        return [f"{plan.describe('event')} marks no events{by_then}. Check its coding, and --event-value."]
    if folds == 1 or min(events) >= MIN_FOLD_EVENTS:
        return []
    fault, remedy = f"Too few events for {folds} folds", "use fewer --folds"
    if sum(events) < 2 * MIN_FOLD_EVENTS:
        remedy = "so few cannot be cross-validated"
    elif "label" in plan.roles:
        remedy = f"merge some folds of {plan.describe('label')}, or leave out --fold-column"
    elif "cluster" in plan.roles:
        clusters, with_event = engine.fetch_row("cohort/cluster_counts", rows=rows).values()
        fault = f"{plan.describe('cluster')} has too few clusters for {folds} folds ({clusters:,}, of which "
        fault += f"{with_event:,} have an event)"
        remedy = "use " + "fewer --folds, or " * (with_event > 1 and folds > 2) + "smaller clusters"
    return [
        f"{fault}: {plan.describe('event')} marks {sum(events):,}, and fold {events.index(min(events)) + 1} holds "
        f"{min(events)}. Each needs {MIN_FOLD_EVENTS}; {remedy}."
    ]
