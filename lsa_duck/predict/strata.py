"""Holding the strata of new patients against a model's. Only counts leave the engine."""

from collections.abc import Sequence

import numpy as np

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.predict.inputs import Needed
from lsa_duck.predict.levels import Factor, check_levels
from lsa_duck.stored.model import Model


def check_strata(
    engine: Engine, rows: Relation, stratum: Needed, n_rows: int, *, needs_risk: bool
) -> tuple[dict[int, int], list[str], list[str]]:
    """The rows in each of the model's strata, the problems and the notices. The problems are those of a factor."""
    counts = engine.fetch("predict/stratum_sizes", rows=rows)
    sizes = dict(zip(counts["stratum"].tolist(), counts["n_rows"].tolist()))
    if not (placeless := n_rows - sum(sizes.values())):
        return sizes, [], []
    factor = Factor(stratum.name, stratum.column, stratum.rules[0], [], may_be_all_new=not needs_risk)
    problems, _ = check_levels(engine, rows, [factor], n_rows)
    if needs_risk and not sizes:
        remedy = "A new stratum has no baseline hazard, so to predict for other sites, fit without those strata."
        empty = f"{stratum.name!r} is empty in all {n_rows:,} rows. Fill it in."
        problems = [f"{problem} {remedy}" for problem in problems] or [empty]
    notice = (
        f"In {placeless:,} of {n_rows:,} rows, {stratum.name!r} is missing or is a stratum that the model never saw. "
        "They have an lp, and no survival or incidence."
    )
    return sizes, problems, [notice]


def follow_up_notices(model: Model, sizes: dict[int, int], horizons: Sequence[float]) -> list[str]:
    """How many rows are in strata whose training patients were not followed to the last of the horizons."""
    if not (model.strata and horizons):
        return []
    ended = np.flatnonzero(model.strata.last_times < max(horizons))
    if not (count := sum(sizes.get(stratum, 0) for stratum in ended.tolist())):
        return []
    return [
        f"{count:,} rows are in strata in which no training patient was followed to {max(horizons):g}. They have no "
        "survival or incidence beyond their stratum's follow-up."
    ]
