"""Whether the model puts patients in the right order: Harrell's and Uno's C."""

from typing import Any, NamedTuple

import numpy as np

from lsa_duck.engine.base import Relation
from lsa_duck.engine.templates import ONE, double, numbered
from lsa_duck.evaluate.findings import NO_PAIRS, Estimates, around, unless
from lsa_duck.evaluate.intervals import Covariance
from lsa_duck.evaluate.subjects import IS_EVENT, Layers, Subjects, curve, placed
from lsa_duck.risk.concordance import concordant_pairs
from lsa_duck.stored.performance import Measure

MEASURES: tuple[Measure, Measure] = ("harrell_c", "uno_c")
LEVELS = 8  # of the coarse grid, in a standard deviation of what ranks the patients
# The kinds of pair in sql/metrics/pair_influence.sql, each of Harrell's and then of Uno's: an event with those who
# outlast it, and with those who had a competing event before it.
AS_EVENT = [
    "event * (1 - late)",
    "event * (1 - late) * uncensored * uncensored",
    "event * late",
    "event * late * uncensored",
]
AS_RIVAL = ["late", "late", "competing * (1 - late)", "competing * (1 - late) * uncensored"]
SUMS = ["concordant", "pairs"]

Cases = dict[str, tuple[int, str]]  # by name, the last slot of its events and a factor of their weight


class Pairs(NamedTuple):
    """Weights of pairs within folds and strata. The first axis is the concordant ones and all of them."""

    by_horizon: np.ndarray  # (2, measures, groups, horizons)
    by_fold: np.ndarray  # (2, folds): Harrell's of eta in the first group, over all follow-up
    censoring: Relation  # stored: see sql/metrics/censoring.sql


def count_pairs(subjects: Subjects, members: Relation, groups: int, folds: int = 0) -> Pairs:
    """One ranking by eta serves every horizon. With competing events it is the risk at each horizon that ranks."""
    engine, slots = subjects.engine, subjects.last_slots
    by_horizon = np.zeros((2, len(MEASURES), groups, len(slots)))
    statuses = engine.select("metrics/columns", rows=members, kept=["*"], columns={"status": "outcome"})
    censoring = engine.store("metrics/censoring", curve=curve(engine, statuses, ["grp", "stratum"], observed=IS_EVENT))

    def pairs(marker: str, cases: Cases, backwards: str | None = None) -> np.ndarray:
        """(2, cases, groups, folds). Going `backwards`, that is a factor of the competing events' weight."""
        way: dict[str, Any] = {
            "censoring": censoring,
            "backwards": backwards,
            "folds": folds or 1,
            "strata": len(subjects.cohort.strata) or 1,
        }
        with engine.scope():
            rows = engine.select("metrics/rivals", members=members, marker=marker, **way)
            weighted, by = bool(backwards) or subjects.has("weight", "entry"), ["pool", "time_key"]
            sums = engine.fetch(
                "metrics/pair_cases",
                concordant=concordant_pairs(engine, rows, ["eta_0"], weighted, by, ["pool"]),
                comparable=engine.select("metrics/comparable", rows=rows, by=by, within=["pool"]),
                cases=cases,
                **way,
            )
        return np.nan_to_num(np.stack(list(placed(sums, side=2, grp=groups, fold=folds or 1).values()), axis=1))

    def both(h: int) -> Cases:
        return {f"harrell_{h}": (slots[h], ONE), f"uno_{h}": (slots[h], "uncensored * uncensored")}

    cases = {"whole": (subjects.overview["last_slot"], ONE)}
    if not subjects.has("competing"):
        of_eta = pairs("eta", cases | {name: case for h in range(len(slots)) for name, case in both(h).items()})
        by_horizon = of_eta[:, 1:].sum(axis=3).reshape(2, len(slots), len(MEASURES), groups).transpose(0, 2, 3, 1)
        return Pairs(by_horizon, of_eta[:, 0, 0], censoring)
    for h, slot in enumerate([] if subjects.changing else slots):
        earlier = [pairs(f"risk_{h}", {"earlier": (slot, factor)}, factor) for factor in (ONE, "uncensored")]
        by_horizon[..., h] = (pairs(f"risk_{h}", both(h)) + np.concatenate(earlier, axis=1)).sum(axis=3)
    return Pairs(by_horizon, pairs("eta", cases)[:, 0, 0] if folds else np.zeros((2, 0)), censoring)


def concordances(layers: Layers, pairs: Pairs) -> list[Estimates]:
    """The estimates are exact. Their standard errors are those of the same figures on a coarse grid."""
    engine, subjects = layers.engine, layers.subjects
    competing, kinds = subjects.has("competing"), range(4 if subjects.has("competing") else 2)
    spreads = [subjects.overview[f"spread_{h}" if competing else "spread"] for h in layers.horizons]
    spread = min((spread for spread in spreads if spread > 1e-9), default=1.0)
    level = f"{'ln(risk + 1e-12)' if competing else 'eta'} * {double(LEVELS * (1 + 3 * competing) / spread)}"
    rows = layers.rows(with_risk=competing)
    with engine.scope():
        slots = [subjects.last_slots[h] for h in layers.horizons]
        steps = engine.select("metrics/coarse_times", censoring=pairs.censoring, slots=slots)
        coarse = engine.select("metrics/coarse", shared=True, rows=rows, steps=steps, level=level)
        totals = {name: [" + ".join(numbered(f"{name}_", kinds[m::2])) for m in (0, 1)] for name in SUMS}
        roles: dict[str, Any] = {"kinds": kinds, "as_event": AS_EVENT, "as_rival": AS_RIVAL}
        rows = engine.select("metrics/pair_influence", coarse=coarse, measures={"measure": [0, 1]} | totals, **roles)
        covariance = Covariance.of(subjects, rows, SUMS, squares="squares", measure=len(MEASURES), layer=len(layers))
    ordered, met = covariance.sums["concordant"] / 2, covariance.sums["pairs"] / 2
    margins = covariance.margin(concordant=1 / met, pairs=-ordered / met**2)
    if subjects.has("cluster") and engine.fetch_row("metrics/nesting", rows=subjects.rows)["nested"]:
        margins /= 2  # Both members of every pair are in one cluster, which has counted the pair twice.
    concordant, comparable = pairs.by_horizon[..., list(layers.horizons)].reshape(2, len(MEASURES), -1)
    return [
        around(name, concordant[m] / comparable[m], margins[m], unless("", comparable[m] <= 0, NO_PAIRS), (0, 1))
        for m, name in enumerate(MEASURES)
    ]
