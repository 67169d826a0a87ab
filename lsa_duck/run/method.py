"""Settling a study's method, and which of a long table's codes must be columns for it."""

import math
from collections.abc import Collection

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.sifting import sift
from lsa_duck.errors import CohortError
from lsa_duck.methods.code_path import too_many_codes
from lsa_duck.settings.concerns import MAX_COEFFICIENTS, LsaSettings
from lsa_duck.settings.study import Study

# A measure that nearly everyone has, and whose spread is under this share of its size, such as a date, would lose its
# digits in plain sums. A column is centred.
LEAST_SPREAD = 0.01
GRID_LENGTH = 40  # of a lasso that nobody named: each penalizer is five sixths of the last, and costs a pass


def remaining_codes(cohort: Cohort, study: Study) -> dict[str, bool]:
    """Those that are no columns and that some sample offers, and whether each lies far from 0 in any."""
    if not cohort.codes or not cohort.codes.as_rows:
        return {}
    remaining, far = set[int](), set[int]()
    for sample in (split.train for split in cohort.splits() if split.train != frozenset()):
        codes, sums, *_ = sift(cohort, sample, study.terms)
        weight = sums["weight"] * cohort.census(sample).patients / sums["patients"].clip(1)  # roughly, of the sample
        remaining.update(codes.tolist())
        far.update(codes[sums["total"] ** 2 > (1 - LEAST_SPREAD**2) * weight * sums["squares"]].tolist())
    names = cohort.codes.names
    return {names[code]: code in far and names[code] in cohort.codes.measured for code in sorted(remaining)}


def coefficients(cohort: Cohort, remaining: Collection[str]) -> int:
    """At most, with those codes."""
    variables = cohort.variables

    def columns(name: str) -> int:
        knots, levels = variables[name].knots, len(variables[name].levels) * (variables[name].kind == "factor")
        return max(1, levels - 1, (knots if isinstance(knots, int) else len(knots or ())) - 1)

    return len(remaining) + sum(math.prod(map(columns, term)) for term in cohort.terms)


def settled(cohort: Cohort, study: Study) -> tuple[Study, str | None]:
    """The study with its method named, and why, if a long table left that open."""
    if study.choice.method != "auto":
        return study, None
    if study.net.rule_out_lsa:
        return as_lasso(study), "The exact elastic net was used, because the study gives some of its settings."
    if not cohort.codes or study.lsa != LsaSettings():
        return study.replace(method="lsa"), None
    count = coefficients(cohort, remaining_codes(cohort, study))
    size = f"{count:,} candidates remain once rare codes and copies are set aside"
    if count > MAX_COEFFICIENTS:
        return as_lasso(study), f"The exact lasso was used: {size}, and adaptive LSA takes {MAX_COEFFICIENTS:,}."
    events = min(cohort.census(split.train).events for split in cohort.splits())
    if count > events:
        limit = f"adaptive LSA's unpenalised fit needs as many events, where a training sample has {events:,}"
        return as_lasso(study), f"The exact lasso was used: {size}, and {limit}."
    return study.replace(method="lsa"), f"Adaptive LSA was used: {size}, within its limit of {MAX_COEFFICIENTS:,}."


def as_lasso(study: Study) -> Study:
    length = study.net.n_penalizers or GRID_LENGTH
    return study.replace(method="coxnet", metric=study.net.metric or "deviance", n_penalizers=length)


def needing_columns(cohort: Cohort, study: Study, *, penalised: bool) -> list[str]:
    """The codes that cannot stay rows. Without a penalty, as for LSA, that is all that remain."""
    if not (cohort.codes and (remaining := remaining_codes(cohort, study))):
        return []
    if not penalised:
        if (count := coefficients(cohort, remaining)) > MAX_COEFFICIENTS:
            raise too_many_codes(count, "an unpenalised fit, as in adaptive LSA,")
        return list(remaining)
    special = cohort.codes.incomplete | (cohort.codes.measured if study.terms.winsorize else frozenset())
    needing = [name for name, is_far in remaining.items() if is_far or name in special]
    if coefficients(cohort, needing) > MAX_COEFFICIENTS:
        raise CohortError(
            f"{len(needing):,} of the long table's common covariates have missing values or are winsorised, so each "
            f"needs a column; the limit is {MAX_COEFFICIENTS:,} columns. Raise --min-prevalence, or --exclude some."
        )
    return needing


def penalises_codes(study: Study) -> bool:
    """Whether the study's method fits its codes by the exact elastic net."""
    priority = study.priority
    exact = [
        b.solver == "exact" and (i > 0 or priority.block1_penalization)
        for i, b in enumerate(priority.blocks)
        if b.codes
    ]
    return study.choice.method == "coxnet" or any(exact)
