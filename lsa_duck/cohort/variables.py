"""From candidates to variables: the kind of each, how it is stored, and a factor's levels."""

from dataclasses import replace

from msgspec import structs

from lsa_duck.cohort.cohort import Variable
from lsa_duck.cohort.levels import fetch_levels
from lsa_duck.cohort.profile import Profile
from lsa_duck.engine.base import Relation
from lsa_duck.errors import did_you_mean
from lsa_duck.extract.entries import FEWEST_NAMED
from lsa_duck.extract.table import Extract

MAX_LEVELS = {"factor": 2_000, "encoded": 100_000}


def make_variable(column: str, profile: Profile, *, keeps_missing: bool) -> Variable:
    candidate, kind = profile.candidates[column], profile.kinds[column]
    has_missing = keeps_missing and profile.missing(column) > 0
    variable = Variable(
        candidate.name,
        candidate.expression,
        candidate.settings,
        column,
        "number",
        has_missing,
        implied=candidate.implied,
        knots=candidate.knots,
    )
    if profile.is_empty(column):  # As a column of zeros, it is set aside like any constant.
        zeros = structs.replace(candidate.settings, type=None, missing="zero", missing_indicator=False, winsorize=0.0)
        return replace(variable, settings=zeros)
    if kind == "text":
        return replace(variable, kind="encoded" if candidate.settings.type == "encoded" else "factor", storage="string")
    if profile.scored:
        return replace(variable, kind="flag" if candidate.is_flag else "number", mean=profile.figures[f"{column}_mean"])
    flag, size = profile.is_flag(column), max(map(abs, profile.range(column)))
    fits = [name for name, bits in (("tinyint", 7), ("smallint", 15), ("integer", 31)) if size < 2**bits]
    return replace(
        variable,
        kind="flag" if flag and not candidate.knots else "number",
        storage=fits[0] if fits and (flag or kind == "integer") else "double",
        mean=profile.figures[f"{column}_mean"],
        logical=kind == "logical",
    )


def with_levels(
    extract: Extract, rows: Relation, variables: list[Variable], patient: str
) -> tuple[list[Variable], list[str]]:
    """The variables with each factor's levels, its reference first, and the faults of those levels."""
    coded = [variable for variable in variables if variable.kind in MAX_LEVELS]
    fetched = fetch_levels(extract.engine, rows, [variable.column for variable in coded], MAX_LEVELS["encoded"] + 1)
    levelled, problems = {}, []
    for variable, levels in zip(coded, fetched):
        stated = {level: i for i, level in enumerate(extract.level_orders.get(variable.name, []))}
        levels.sort(key=lambda level: stated.get(level, len(stated)))
        reference = variable.settings.reference
        if len(levels) > MAX_LEVELS[variable.kind]:
            remedy = "Give it to --encode" if len(levels) <= MAX_LEVELS["encoded"] else "Group them first"
            problems.append(
                f"{variable.name!r} has more than {MAX_LEVELS[variable.kind]:,} levels. {remedy}, or --exclude it."
            )
        elif reference is not None and reference not in levels:
            common = extract.engine.fetch(
                "cohort/common_levels", rows=rows, column=variable.column, patient=patient, fewest=FEWEST_NAMED
            )
            nearest = did_you_mean(str(reference), common["level"])
            problems.append(f"{variable.name!r} has no level {reference!r}.{nearest or ' Choose another reference.'}")
        levelled[variable.name] = replace(variable, levels=tuple(sorted(levels, key=lambda level: level != reference)))
    return [levelled.get(variable.name, variable) for variable in variables], problems
