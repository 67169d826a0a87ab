"""Numbers in which a few patients lie so far from all the others that they would decide the selection."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from lsa_duck.cohort.cohort import Cohort, Variable
from lsa_duck.cohort.load import Draft
from lsa_duck.cohort.screen.orders import AT_EVENTS, Order
from lsa_duck.cohort.screen.sample import Drawn
from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.engine.templates import double

# See sql/cohort/screen/gaps.sql.
GAP = {"most": 10, "code_share": 0.02, "ratio": 4, "odds": 3000}
TAIL = 30  # patients below the gap, or a fifth of a small cohort
FAR = 10  # standard deviations of the others
SUSPECT = 5  # mean distances between two patients
SLOPE = 3.6  # the log hazard ratio of a standard deviation, for each unit of C beyond a half


class Suspect(NamedTuple):
    name: str
    winsorize: float
    slope: float = 0.0  # the log hazard ratio of a standard deviation
    known: float = 1.0  # as a share of the rows


def extreme_values(draft: Draft, drawn: Drawn, orders: dict[str, Order]) -> dict[str, str]:
    """The fault of each such number, by its name."""
    cohort, profile, engine = draft.cohort, draft.profile, draft.cohort.engine
    suspects = {
        position: variable
        for position, variable in enumerate(cohort.variables.values())
        if variable.column in orders
        and max(abs(end - variable.mean) for end in profile.range(variable.column))
        > SUSPECT * orders[variable.column].distance
    }
    if not suspects:
        return {}
    values = _values(engine, cohort.rows if drawn.is_whole else drawn.rows, suspects)
    if not drawn.is_whole:
        ends = [(str(position), double(end)) for position, v in suspects.items() for end in profile.range(v.column)]
        positions, literals = zip(*ends)
        values = engine.select(
            "cohort/screen/with_ends", shared=True, values=values, positions=positions, ends=literals
        )
    centres = engine.select("cohort/screen/centres", values=values)
    gaps = engine.select("cohort/screen/gaps", values=values, centres=centres, **gap_settings(cohort))
    apart, variances = confirmed_gaps(
        cohort, drawn, gaps, lambda found: _values(engine, cohort.rows, {p: suspects[p] for p in found})
    )
    described = {
        position: Suspect(
            variable.name,
            variable.settings.winsorize or 0,
            SLOPE * abs(orders[variable.column].concordance(AT_EVENTS) - 0.5),
            1 - profile.missing(variable.column) / profile.rows,
        )
        for position, variable in suspects.items()
    }
    return apart_faults(cohort, apart, variances, described)


def gap_settings(cohort: Cohort) -> dict[str, Any]:
    return GAP | {"tail": max(5, min(TAIL, cohort.census().patients // 5))}


def confirmed_gaps(
    cohort: Cohort, drawn: Drawn, gaps: Relation, all_values: Callable[[list[int]], Relation]
) -> tuple[Columns, dict[int, float]]:
    """Those of a sample's gaps that the other patients do not fill, and the variance within each."""
    apart = cohort.engine.fetch(gaps)
    variances = dict(zip(apart["position"].tolist(), apart["variance"].tolist()))
    if variances and not drawn.is_whole:
        settings = gap_settings(cohort) | {"code_share": GAP["code_share"] * max(drawn.weights)}
        apart = cohort.engine.fetch("cohort/screen/gaps", values=all_values(list(variances)), centres=gaps, **settings)
    return apart, variances


def apart_faults(
    cohort: Cohort, apart: Columns, variances: dict[int, float], suspects: dict[int, Suspect]
) -> dict[str, str]:
    faults, census = {}, cohort.census()
    training = 1 - max(fold.rows for fold in cohort.folds.values()) / census.rows
    for position, patients, rows, square in sorted(
        zip(*(apart[n] for n in ("position", "patients", "n_rows", "square")))
    ):
        name, winsorize, slope, known = suspects[position]
        deviations = math.sqrt(square / variances[position])
        # They hold more information than all the events do, or at the others' slope they outweigh their risk sets.
        decisive = patients * deviations**2 >= census.events or 2 * slope * deviations >= math.log(census.patients)
        # A quantile holds them in only if they all lie beyond it in every training sample.
        share = rows / max(0.95 * training * known * census.rows - 1, 1)
        if deviations >= FAR and decisive and winsorize < share:
            faults[name] = _fault(patients, share)
    return faults


def _values(engine: Engine, rows: Relation, variables: dict[int, Variable]) -> Relation:
    values = [engine.expression("cast_to", variable.column, "double") for variable in variables.values()]
    positions = list(map(str, variables))
    return engine.select("cohort/screen/values", shared=True, rows=rows, positions=positions, values=values)


def _fault(patients: int, share: float) -> str:
    who = "one patient" if patients == 1 else f"{patients:,} patients"
    holding = f"hold it in with --winsorize {math.ceil(100 * share) / 100:g}, " if share < 0.49 else ""
    return (
        f"is so extreme in {who}, far from all the others, that this would decide the selection. If that is "
        f"an error or a code for missing, correct it or leave it empty. Otherwise transform the column, {holding}or "
        "name it with --vouch."
    )
