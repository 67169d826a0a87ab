"""From an extract to a cohort: read, check, drop what the study drops, and deal the folds."""

import math
from dataclasses import dataclass, replace

from msgspec import structs

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.competing import competing_problems
from lsa_duck.cohort.faults import candidate_problems, interval_problems, outcome_problems
from lsa_duck.cohort.folds import assign_folds, patient_key, tagged_patients
from lsa_duck.cohort.levels import fetch_levels
from lsa_duck.cohort.missing import dropping_candidates, excess_problems, lacking_roles, undecided_problems
from lsa_duck.cohort.profile import Profile
from lsa_duck.cohort.statuses import status_problems
from lsa_duck.cohort.strata import numbered_strata
from lsa_duck.cohort.variables import make_variable, with_levels
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.errors import NoEventsError
from lsa_duck.extract.entries import with_person
from lsa_duck.extract.plan import Candidate
from lsa_duck.extract.source import Source, readable_rows
from lsa_duck.settings.study import Study
from lsa_duck.stored.counts import Flow
from lsa_duck.stored.recipe import MISSING_LEVEL

MAX_SUBGROUPS = 50  # of each column


@dataclass(frozen=True)
class Draft:
    """A cohort of the candidates that have no fault, which can be screened though the study has other problems."""

    cohort: Cohort
    profile: Profile
    rows: Relation  # all that have an outcome, even those that a candidate's missing value drops
    patients: Relation  # of those rows: see sql/cohort/folds.sql
    source: Source
    study: Study


@dataclass(frozen=True)
class Examination:
    problems: list[str]  # beyond the source's own
    last_time: float  # infinite if follow-up could not be read
    draft: Draft | None = None  # None without a sound outcome
    eventless: bool = False


def load_cohort(source: Source, study: Study, *, with_folds: bool = True, numbered: bool = False) -> Cohort:
    """Raises with every problem that keeps a model from being fitted.

    The rows have a row_id if they have no id, or if `numbered`.
    """
    examined = examine(source, study, with_folds=with_folds, numbered=numbered)
    if examined.eventless and len(source.problems + examined.problems) == 1:
        raise NoEventsError(*examined.problems)
    if source.problems or examined.problems or not examined.draft:
        raise source.refusal(*examined.problems)
    return examined.draft.cohort


def load_outcomes(source: Source, study: Study) -> Cohort:
    """New patients in one fold, from a source of `read_outcomes`. Their strata are those that they have."""
    return load_cohort(source, study, with_folds=False)


def examine(source: Source, study: Study, *, with_folds: bool = True, numbered: bool = False) -> Examination:
    """Go as far towards a cohort as the extract allows, and gather the problems on the way."""
    examined = _examine(source, study, with_folds, numbered)
    if source.test is None or source.problems:
        return examined
    return replace(examined, problems=examined.problems + _hold_out_problems(source, source.test, study, examined))


def _hold_out_problems(source: Source, test: Source, study: Study, training: Examination) -> list[str]:
    """What would keep the hold-out from being judged is found before anything is fitted."""
    engine, plan = source.extract.engine, source.plan
    problems = []
    if training.draft and not training.problems:  # A fault of the whole extract is told once.
        with engine.scope():
            scored = replace(test, plan=replace(test.plan, candidates=_as_trained(training.draft.profile)))
            found = test.problems or _examine(scored, study, False, False).problems
        problems = [f"Among the {source.held_out_rows:,} held-out rows: {problem}" for problem in found]
    for unit in (role for role in ("patient", "cluster") if role in plan.roles and not test.problems):
        sides = {"training": readable_rows(source, False)[0], "test": readable_rows(test, False)[0]}
        if units := engine.fetch_row("cohort/both_sides", unit=unit, **sides)["units"]:
            problems.append(
                f"--test-where puts {units:,} {unit}s of {plan.describe(unit)} on both sides. Use a condition that is "
                f"the same in all of a {unit}'s rows."
            )
    return problems


def _as_trained(profile: Profile) -> list[Candidate]:
    """The candidates that a model may use, as it will read them."""
    return [
        replace(
            candidate,
            settings=structs.replace(candidate.settings, reference=None),
            is_flag=profile.kinds[column] != "text" and not candidate.settings.type and profile.is_flag(column),
        )
        for column, candidate in profile.candidates.items()
        if not profile.is_empty(column)
    ]


def _examine(source: Source, study: Study, with_folds: bool, numbered: bool) -> Examination:
    engine, plan = source.extract.engine, source.plan
    numbered = numbered or not source.identified
    named, kinds = readable_rows(source, numbered, with_subgroups=True)
    # Subgroups are only carried along: they change neither the folds nor the checksum.
    subgroups = {name: f"g{i}" for i, name in enumerate(plan.subgroups) if kinds.pop(f"g{i}", None)}
    candidates = {f"v{i}": candidate for i, candidate in enumerate(plan.candidates) if f"v{i}" in kinds}
    profile = Profile(engine, named, kinds, candidates, plan.scored)
    late = 0
    if "entry" in kinds and study.outcome.censor_at:
        late = engine.fetch_row("cohort/row_count", rows=source.fields.rows)["n_rows"] - profile.rows
    if not profile.rows:
        return Examination(["No row starts before --censor-at." if late else "The extract has no rows."], math.inf)
    unsound, unusable = outcome_problems(plan, profile), candidate_problems(plan, profile)
    problems = unsound + list(unusable.values()) + undecided_problems(plan, profile, study)
    lacking, dropping = lacking_roles(plan, profile), dropping_candidates(profile)
    variables = [make_variable(c, profile, keeps_missing=c not in dropping) for c in profile.candidates]
    variables = [variable for variable in variables if variable.column not in unusable]
    last_time = profile.range("stop")[1] if "stop" in kinds else math.inf
    # Folds need the whole outcome and, without an id, finite values to stand in for it.
    if not plan.roles.keys() <= kinds.keys() or ("patient" not in kinds and any(map(profile.infinite, kinds))):
        return Examination(problems + with_levels(source.extract, named, variables, patient_key(kinds))[1], last_time)

    labelled = [variable.column for variable in variables if variable.kind == "factor" and variable.has_missing]
    rows = complete_rows(engine, named, profile, numbered, lacking + dropping, [*labelled, *subgroups.values()])
    tagged = bool(source.extract.codes) and source.identified and not plan.scored
    folds = assign_folds(engine, rows, plan, kinds, study.folds if with_folds else None, tagged)
    problems += folds.problems + interval_problems(engine, rows, plan, profile, with_folds)
    problems += status_problems(source, study.outcome) + _subgroup_problems(engine, rows, subgroups)
    variables, level_problems = with_levels(source.extract, rows, variables, patient_key(kinds))
    problems += level_problems
    if not folds.counts:  # Either the fold column is at fault, or no row is left.
        return Examination(
            problems + ([] if folds.problems else excess_problems(plan, profile, profile.rows, 0)), last_time
        )
    if dropped := profile.rows - sum(fold.rows for fold in folds.counts.values()):
        problems += excess_problems(plan, profile, dropped, study.terms.max_dropped)
        last_time = engine.fetch_row("cohort/last_time", rows=rows)["last_time"]
    placed, strata, strata_problems = numbered_strata(engine, folds.rows, plan)
    if unsound or strata_problems:
        return Examination(problems + strata_problems, last_time)

    names = {role: plan.describe(role).replace("'", "") for role in plan.roles} | {v.column: v.name for v in variables}
    missing = {name: profile.missing(column) for column, name in names.items() if profile.missing(column)}
    codes = source.extract.codes
    checksum = int(profile.figures["checksum"]) + (codes.checksum if codes and codes.as_rows else 0)
    cohort = Cohort(
        engine,
        with_person(engine, placed, codes) if codes else placed,
        plan.roles,
        {variable.name: variable for variable in variables},
        plan.terms,
        folds.counts,
        Flow(
            profile.rows,
            dropped,
            missing,
            profile.figures["at_zero"],
            source.extract.unmatched_rows,
            source.held_out_rows,
            late,
            len(codes.names if codes else source.extract.long_columns),
            source.extract.repeated_rows,
        ),
        f"{engine.dialect}-{engine.version}:{checksum % 2**128:x}",
        last_time,
        source.extract.long_columns,
        plan.blocks,
        plan.forced,
        strata,
        subgroups,
        plan.columns,
        codes,
        labels=source.extract.labels,
        valueless=source.extract.valueless,
        long_header=source.extract.long_header,
    )
    if "competing" in kinds and not plan.scored and not problems:
        problems += competing_problems(cohort, plan.describe("competing"))
    with_outcome = complete_rows(engine, named, profile, numbered, lacking, [])
    patients = tagged_patients(engine, with_outcome, kinds, study.folds) if dropping else folds.patients
    draft = Draft(cohort, profile, with_outcome, patients, source, study)
    return Examination(problems, last_time, draft, not cohort.census().events)


def _subgroup_problems(engine: Engine, rows: Relation, subgroups: dict[str, str]) -> list[str]:
    return [
        f"--subgroups names {name!r}, which has more than {MAX_SUBGROUPS} values. Group them in the extract."
        for name, levels in zip(subgroups, fetch_levels(engine, rows, list(subgroups.values()), MAX_SUBGROUPS + 1))
        if len(levels) > MAX_SUBGROUPS
    ]


def complete_rows(
    engine: Engine, rows: Relation, profile: Profile, numbered: bool, required: list[str], labelled: list[str]
) -> Relation:
    """See sql/cohort/complete.sql."""
    empty = [column for column in profile.candidates if profile.is_empty(column)]
    changed = {"event", "competing", *labelled, *empty}
    return engine.select(
        "cohort/complete",
        rows=rows,
        unchanged=[column for column in profile.kinds if column not in changed] + ["row_id"] * numbered,
        events=[role for role in ("competing", "event") if role in profile.kinds],
        labelled=labelled,
        empty=empty,
        required=required,
        missing_level=MISSING_LEVEL,
    )
