"""The refusals that follow from the values of the outcome and the candidates."""

from lsa_duck.cohort.profile import Profile
from lsa_duck.cohort.variables import MAX_LEVELS
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.plan import Plan

# By the name of their count in sql/cohort/profile.sql.
_OUTCOME_FAULTS = {
    "negative": ("stop", "is negative", "Check that the index date precedes the end of follow-up."),
    "miscoded": (
        "event",
        "is neither 0 nor 1",
        "Declare the value that marks an event, with --event-value or as in Surv(time, status == 2).",
    ),
    "empty_intervals": ("entry", "is not before the end of follow-up", "Remove or correct those rows."),
    "not_positive": ("weight", "is zero or negative", "Weights must be positive: remove those rows."),
}
_SEVERAL_CODES = (
    "Say what its codes mean, as in --event-value 1 --competing 2 where 2 marks a competing event such as death. "
    "If all the others mark censoring, give --event-value with --competing none."
)


def outcome_problems(plan: Plan, profile: Profile) -> list[str]:
    faults = dict(_OUTCOME_FAULTS)
    if profile.figures["miscoded"] and profile.range("event")[1] - profile.range("event")[0] >= 2:
        faults["miscoded"] = (*faults["miscoded"][:2], _SEVERAL_CODES)
    problems = [
        f"{plan.describe(role)} {fault} in {profile.share(count)}. {remedy}"
        for figure, (role, fault, remedy) in faults.items()
        if (count := profile.figures[figure])
    ]
    return problems + [
        _infinite(plan.describe(role), role, profile, "Correct or remove those rows.")
        for role in plan.roles
        if profile.infinite(role)
    ]


def candidate_problems(plan: Plan, profile: Profile) -> dict[str, str]:
    """Why each candidate that cannot be used as it is cannot, by its column."""
    problems = {}
    for column, candidate in profile.candidates.items():
        name = repr(candidate.name)
        if profile.infinite(column):
            problems[column] = _infinite(name, column, profile, "Correct those values or leave them empty.")
        elif candidate.is_flag and profile.missing(column) < profile.rows and not profile.is_flag(column):
            problems[column] = (
                f"{name} has values other than 0 and 1, but was a flag in training. Recode it or, if it is a count, "
                "fit the model with it in --numbers."
            )
        elif profile.is_empty(column) and not candidate.implied:
            problems[column] = f"{name} is missing in all {profile.rows:,} rows. Leave it out with --exclude."
        elif profile.looks_like_id(column):
            distinct, known = profile.distinct(column), profile.rows - profile.missing(column)
            as_id = "Name it with --id, leave" if "patient" not in plan.roles and candidate.implied else "Leave"
            as_codes = "--factors" if distinct <= MAX_LEVELS["factor"] else "--encode"
            problems[column] = (
                f"{name} looks like an id: it has {distinct:,} different values in {known:,} rows. {as_id} it out "
                "with --exclude or, if it is a predictor, declare it with "
                f"{as_codes if profile.kinds[column] == 'text' else '--numbers or ' + as_codes}."
            )
    return problems


def interval_problems(engine: Engine, rows: Relation, plan: Plan, profile: Profile, with_folds: bool) -> list[str]:
    if "entry" in plan.roles and "patient" in plan.roles:
        if count := engine.fetch_row("cohort/overlaps", rows=rows)["overlapping"]:
            return [
                f"{plan.describe('entry')} starts before the same patient's previous row ends in {count:,} rows. "
                "Correct those rows."
            ]
    elif "entry" in plan.roles and with_folds and not {"label", "cluster"} & plan.roles.keys():
        starts = engine.fetch_row("cohort/continuations", rows=rows, earliest=profile.range("entry")[0])
        if starts["continuing"] > 0.5 * starts["late"]:
            return [
                f"{starts['continuing']:,} rows start, by {plan.describe('entry')}, just as a censored row ends. "
                "Name the patient's id with --id, so that one patient's rows stay in one fold."
            ]
    return []


def _infinite(name: str, column: str, profile: Profile, remedy: str) -> str:
    return (
        f"{name} is infinite, or outside its function's domain, in {profile.share(profile.infinite(column))}. {remedy}"
    )
