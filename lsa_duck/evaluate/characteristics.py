"""Who is in a sample: one scan of the variables, one of the factors among them, and one of the follow-up."""

import math
from collections.abc import Iterable
from typing import Any

from lsa_duck.cohort.cohort import Cohort, Variable
from lsa_duck.cohort.variables import FEWEST_NAMED
from lsa_duck.design.code_variables import with_code_variables
from lsa_duck.evaluate.findings import number
from lsa_duck.stored.characteristics import Characteristics, Distribution
from lsa_duck.stored.recipe import MISSING_LEVEL


def characteristics(cohort: Cohort, names: Iterable[str] | None = None) -> Characteristics:
    """Of the named variables, or of all. An encoded variable's many levels are not counted.

    A few of the names may be of codes that stay rows. One that the cohort's table lacks is left out.
    """
    listed, codes = list(cohort.variables if names is None else names), cohort.codes.positions if cohort.codes else {}
    with cohort.engine.scope():
        cohort = with_code_variables(cohort, {n: {n: 1.0} for n in listed if n in codes and n not in cohort.variables})
        return _described(cohort, [cohort.variables[name] for name in listed if name in cohort.variables])


def _described(cohort: Cohort, variables: list[Variable]) -> Characteristics:
    engine, census, roles = cohort.engine, cohort.census(), cohort.roles
    flags, numbers, factors = ([v for v in variables if v.kind == kind] for kind in ("flag", "number", "factor"))
    shape = {"rows": cohort.rows, "late_entry": "entry" in roles, "changing": census.rows > census.patients}
    sums = engine.fetch_row(
        "metrics/distributions",
        variables=variables,
        flags=flags,
        numbers=numbers,
        competing="competing" in roles,
        **shape,
    )
    counts: dict[str, dict[str, int]] = {v.name: {} for v in factors}
    if factors:
        columns = [v.column for v in factors]
        named = engine.fetch(
            "metrics/level_counts", columns=columns, fewest=FEWEST_NAMED, missing_level=MISSING_LEVEL, **shape
        )
        for place, level, count in zip(named["place"], named["level"], named["n_rows"].tolist()):
            counts[factors[place].name][level] = count
    ended = "event + competing" if "competing" in roles else "event"
    follow_up = engine.fetch("metrics/median_follow_up", ended=f"({ended})", **shape)
    return Characteristics(
        census.patients,
        census.rows,
        census.events,
        sums["competing"],
        float(f"{sums['person_time']:.12g}"),
        next(iter(follow_up["median"].tolist()), None),
        [_distribution(v, sums, counts.get(v.name, {})) for v in variables],
        round(follow_up["followed"].sum()),
    )


def _distribution(variable: Variable, sums: dict[str, Any], counts: dict[str, int]) -> Distribution:
    known, name = sums[f"known_{variable.column}"], variable.name
    missing = sums["n_rows"] - known + counts.get(MISSING_LEVEL, 0)
    if variable.kind == "flag":
        return Distribution(name, missing, levels={"1": sums[f"ones_{variable.column}"]})
    if variable.kind == "factor":
        levels = {
            level: counts[level] for level in sorted(variable.levels) if level in counts and level != MISSING_LEVEL
        }
        return Distribution(name, missing, levels=levels, other=sums["n_rows"] - missing - sum(levels.values()))
    if variable.kind != "number" or not known:
        return Distribution(name, missing)
    mean, squares, fourths, quartiles = (
        sums[f"{s}_{variable.column}"] for s in ("mean", "squares", "fourths", "quartiles")
    )
    variance = max(squares - known * (mean - variable.mean) ** 2, 0) / (known - 1) if known > 1 else math.nan
    contributors = number(squares / fourths * squares) if fourths else known
    return Distribution(
        name, missing, mean, number(variance**0.5), list(map(float, quartiles)), contributors=contributors
    )
