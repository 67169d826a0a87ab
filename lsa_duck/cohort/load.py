"""From an extract to a cohort: read, check, drop what the study drops, and deal the folds."""

from dataclasses import replace

from lsa_duck.cohort.cohort import Cohort, Variable
from lsa_duck.cohort.folds import assign_folds
from lsa_duck.cohort.levels import fetch_levels
from lsa_duck.cohort.profile import Profile
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.errors import CohortError, NoEventsError, did_you_mean
from lsa_duck.extract.plan import Plan
from lsa_duck.extract.source import Source, named_rows
from lsa_duck.extract.table import Extract
from lsa_duck.settings.study import Study
from lsa_duck.stored.counts import Flow
from lsa_duck.stored.recipe import MISSING_LEVEL

MAX_LEVELS = {"factor": 2_000, "encoded": 100_000}


def load_cohort(source: Source, study: Study, *, with_folds: bool = True, numbered: bool = False) -> Cohort:
    """Raises CohortError with every problem that shows before a model is fitted.

    The rows have a row_id if they have no id, or if `numbered`.
    """
    engine, plan = source.extract.engine, source.plan
    numbered = numbered or "patient" not in plan.roles
    rows, kinds = named_rows(source, numbered)
    candidates = {f"v{i}": candidate for i, candidate in enumerate(plan.candidates) if f"v{i}" in kinds}
    profile = Profile(engine, rows, kinds, candidates)
    problems = source.fields.problems + profile.problems(plan, study)
    # Folds need the whole outcome and, without an id, finite values to stand in for it.
    if not (plan.roles.keys() <= kinds.keys() and profile.rows) or ("patient" not in kinds and _too_large(profile)):
        raise CohortError(*problems)

    dropping = [role for role in plan.roles if study.terms.missing == "drop" or problems]
    dropping += [column for column, candidate in candidates.items() if candidate.settings.missing == "drop"]
    dropping = [column for column in dropping if profile.missing(column)]
    variables = [
        replace(
            _variable(column, profile, column not in dropping),
            logical=kinds[column] == "logical",
            implied=candidate.implied,
        )
        for column, candidate in candidates.items()
    ]
    rows = engine.select(
        "cohort/complete",
        rows=rows,
        columns=[*kinds, *["row_id"] * numbered],
        required=dropping,
        labelled=[variable.column for variable in variables if variable.kind == "factor" and variable.has_missing],
        missing_level=MISSING_LEVEL,
    )
    folds = assign_folds(engine, rows, plan, kinds, study.folds if with_folds else None)
    problems += folds.problems + _interval_problems(engine, rows, plan, profile, with_folds)
    if not problems:  # An id among the candidates must not be fetched as levels.
        variables, problems = _with_levels(source.extract, rows, variables)
    if problems:
        raise (CohortError if profile.range("event")[1] or len(problems) > 1 else NoEventsError)(*problems)

    names = {role: plan.describe(role).replace("'", "") for role in plan.roles} | {v.column: v.name for v in variables}
    missing = {name: profile.missing(column) for column, name in names.items() if profile.missing(column)}
    dropped = profile.rows - sum(fold.rows for fold in folds.counts.values())
    return Cohort(
        engine,
        folds.rows,
        plan.roles,
        {variable.name: variable for variable in variables},
        plan.terms,
        folds.counts,
        Flow(profile.rows, dropped, missing, profile.found["at_zero"], source.extract.unmatched_rows),
        f"{engine.dialect}-{engine.version}:{int(profile.found['checksum']) % 2**128:x}",
        _last_time(engine, rows, profile) if dropped else profile.range("stop")[1],
        source.extract.long_columns,
    )


def _too_large(profile: Profile) -> bool:
    return any(key.endswith("_infinite") for key in profile.found)


def _last_time(engine: Engine, rows: Relation, profile: Profile) -> float:
    return Profile(engine, rows, {"stop": profile.kinds["stop"]}, {}).range("stop")[1]


def _variable(column: str, profile: Profile, keeps_missing: bool) -> Variable:
    candidate = profile.candidates[column]
    common = (candidate.name, candidate.expression, candidate.settings, column)
    has_missing = keeps_missing and profile.missing(column) > 0
    if profile.kinds[column] == "text":
        return Variable(*common, "encoded" if candidate.settings.type == "encoded" else "factor", has_missing, "string")
    flag, size = profile.is_flag(column), max(map(abs, profile.range(column)))
    fits = [name for name, bits in (("tinyint", 7), ("smallint", 15), ("integer", 31)) if size < 2**bits]
    storage = fits[0] if fits and (flag or profile.kinds[column] == "integer") else "double"
    return Variable(*common, "flag" if flag else "number", has_missing, storage, profile.found[f"{column}_mean"])


def _with_levels(extract: Extract, rows: Relation, variables: list[Variable]) -> tuple[list[Variable], list[str]]:
    coded = [variable for variable in variables if variable.kind in MAX_LEVELS]
    found = fetch_levels(extract.engine, rows, [variable.column for variable in coded], MAX_LEVELS["encoded"] + 1)
    levelled, problems = {}, []
    for variable, levels in zip(coded, found):
        stated = {level: i for i, level in enumerate(extract.level_orders.get(variable.name, []))}
        levels.sort(key=lambda level: stated.get(level, len(stated)))
        reference = variable.settings.reference
        if len(levels) > MAX_LEVELS[variable.kind]:
            problems.append(
                f"{variable.name!r} has more than {MAX_LEVELS[variable.kind]:,} levels. "
                + ("Give it to --encode, or --exclude it." if variable.kind == "factor" else "Group them first.")
            )
        elif reference is not None and reference not in levels:
            problems.append(f"{variable.name!r} has no level {reference!r}.{did_you_mean(str(reference), levels)}")
        levelled[variable.name] = replace(variable, levels=tuple(sorted(levels, key=lambda level: level != reference)))
    return [levelled.get(variable.name, variable) for variable in variables], problems


def _interval_problems(engine: Engine, rows: Relation, plan: Plan, profile: Profile, with_folds: bool) -> list[str]:
    if "entry" in plan.roles and "patient" in plan.roles:
        if count := engine.fetch_row("cohort/overlaps", rows=rows)["overlapping"]:
            return [f"{plan.describe('entry')} starts before the same patient's previous row ends in {count:,} rows."]
    elif "entry" in plan.roles and with_folds and not {"label", "cluster"} & plan.roles.keys():
        found = engine.fetch_row("cohort/continuations", rows=rows, earliest=profile.range("entry")[0])
        if found["continuing"] > 0.5 * found["late"]:
            return [
                f"{found['continuing']:,} rows start, by {plan.describe('entry')}, just as a censored row ends. "
                "Name the patient's id with --id, so that one patient's rows stay in one fold."
            ]
    return []
