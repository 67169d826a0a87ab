"""Which rows are dropped for a missing value, and when that is refused."""

import math

from lsa_duck.cohort.profile import Profile
from lsa_duck.extract.plan import Plan
from lsa_duck.settings.study import Study


def lacking_roles(plan: Plan, profile: Profile) -> list[str]:
    return [role for role in plan.roles if role in profile.kinds and profile.missing(role)]


def dropping_candidates(profile: Profile) -> list[str]:
    """The columns that cost a row its place where they are missing. One that is empty throughout costs none."""
    return [column for column in _incomplete(profile) if profile.candidates[column].settings.missing == "drop"]


def undecided_problems(plan: Plan, profile: Profile, study: Study) -> list[str]:
    """Missing values about which the study says nothing."""
    problems = [
        f"{plan.describe(role)} is missing in {profile.share(profile.missing(role))}. "
        "Fill those in, or drop just those rows with --missing-outcome drop."
        for role in lacking_roles(plan, profile)
        if "drop" not in (study.outcome.missing_outcome, study.terms.missing)
    ]
    undecided = [
        column
        for column in _incomplete(profile)
        if not (settings := profile.candidates[column].settings).missing and settings.type != "encoded"
    ]
    if undecided:
        remedy = "fill them in, or fit the model" if plan.scored else "choose"
        problems.append(
            f"Values are missing in {_listed(undecided, plan, profile)} of {profile.rows:,} rows. A missing value may "
            f"mean zero or unknown, so {remedy} with --missing median, mean, zero or drop."
        )
    return problems


def excess_problems(plan: Plan, profile: Profile, dropped: int, max_dropped: float) -> list[str]:
    if dropped / profile.rows <= max_dropped:
        return []
    roles, candidates = lacking_roles(plan, profile), dropping_candidates(profile)
    fault = f"Missing values in {_listed(roles + candidates, plan, profile)} would drop {profile.share(dropped)}"
    remedy = "Fill in the outcome"
    if candidates:
        remedy = "Fill the candidates in with --missing median, mean or zero, or leave the emptiest out with --exclude"
    if dropped == profile.rows:
        return [f"{fault}, so no row is left. {remedy}."]
    return [
        f"{fault}, which is more than {100 * max_dropped:g}%. {remedy}. To accept the loss, give --max-dropped "
        f"{math.ceil(100 * dropped / profile.rows) / 100:g}; where the limit is a default of CoxNet or cv_coxnet, "
        'missing="drop" lifts it too.'
    ]


def _incomplete(profile: Profile) -> list[str]:
    return [column for column in profile.candidates if profile.missing(column) and not profile.is_empty(column)]


def _listed(columns: list[str], plan: Plan, profile: Profile, most: int = 30) -> str:
    """Names with their counts, the emptiest first."""
    listed = [
        f"{plan.describe(c) if c in plan.roles else repr(profile.candidates[c].name)} ({profile.missing(c):,})"
        for c in sorted(columns, key=profile.missing, reverse=True)[:most]
    ]
    return ", ".join(listed) + (f" and {len(columns) - most:,} more columns" if len(columns) > most else "")
