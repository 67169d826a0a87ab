"""From linear predictors to risk by a horizon, by stratum and with competing events. Nothing else computes it."""

from collections.abc import Sequence

import numpy as np

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.engine.templates import double, numbered
from lsa_duck.predict.hazards import Curve
from lsa_duck.predict.pieces import POWERS, TIERS, cut_pieces


def with_risks(
    engine: Engine,
    rows: Relation,
    curves: Sequence[Curve],
    horizons: Sequence[float] | np.ndarray,
    etas: Sequence[str],
    stratum: str | None = None,
    *,
    tiers: Sequence[float] = TIERS,
) -> Relation:
    """`rows` with survival_0, incidence_0, survival_1, ... for the horizons in turn: see sql/predict/risks.sql.

    `etas` are the columns of the centred linear predictors, one for each cause, and the column `stratum` is a position
    in `curves`. With competing events `rows` is read twice. Tables are uploaded, for the enclosing scope to drop.
    """
    if not len(horizons):
        return rows
    times, slots = np.unique(horizons, return_inverse=True)
    hazards = np.array([curve.at(times) for curve in curves])
    known = np.array([times.searchsorted(curve.last_time, "right") for curve in curves])
    by_stratum = {f"hazard_{h}_{c}": hazards[:, h, c] for h, c in np.ndindex(hazards.shape[1:])} | {
        "slots_known": known
    }
    if stratum:
        table = engine.upload("hazards", {"curve": np.arange(len(curves))} | by_stratum)
        rows = engine.select("predict/by_stratum", rows=rows, stratum=stratum, hazards=table, columns=by_stratum)
    sql = {name: name if stratum else double(values[0]) for name, values in by_stratum.items()}
    totals = [_total_hazard([sql[f"hazard_{h}_{c}"] for c in range(len(etas))]) for h in range(len(times))]
    incidences = None
    rows = _with_ratios(engine, rows, etas, stratum)
    if len(etas) > 1:
        parts = _contributions(engine, rows, curves, [times] * len(curves), totals[-1], tiers)
        incidences = engine.select("predict/incidences", contributions=parts, slots=range(len(times)))
    return engine.select(
        "predict/risks",
        rows=rows,
        incidences=incidences,
        horizons=[(slot, totals[slot]) for slot in slots],
        known=sql["slots_known"],
    )


def over_time(
    engine: Engine,
    rows: Relation,
    curves: Sequence[Curve],
    times: list[np.ndarray],
    etas: Sequence[str],
    stratum: str | None,
    columns: list[str],
) -> Relation:
    """The same as a row for each of the rising `times` of a patient's curve: see sql/predict/curves.sql."""
    hazards = np.vstack([curve.at(own) for curve, own in zip(curves, times)])
    baselines = dict(zip(numbered("hazard_", range(len(etas))), hazards.T))
    grid = {
        "curve": np.repeat(np.arange(len(curves)), [len(own) for own in times]),
        "slot": np.concatenate([np.arange(len(own)) for own in times]),
        "event_time": np.concatenate(times),
        "known": np.concatenate([own <= curve.last_time for curve, own in zip(curves, times)]).astype(np.int64),
    }
    rows = _with_ratios(engine, rows, etas, stratum)
    return engine.select(
        "predict/curves",
        rows=rows,
        grid=engine.upload("grid", grid | baselines),
        total=_total_hazard(list(baselines)),
        contributions=_contributions(engine, rows, curves, times, "", ()) if len(etas) > 1 else None,
        columns=columns,
    )


def _with_ratios(engine: Engine, rows: Relation, etas: Sequence[str], stratum: str | None) -> Relation:
    return engine.select("predict/ratios", shared=len(etas) > 1, rows=rows, etas=etas, stratum=stratum or 0)


def _total_hazard(baselines: list[str]) -> str:
    """A patient's cumulative hazard of any event, from the SQL of each cause's baseline."""
    return " + ".join(map(" * ".join, zip(baselines, numbered("ratio_", range(len(baselines))))))


def _contributions(
    engine: Engine, rows: Relation, curves: Sequence[Curve], times: list[np.ndarray], total: str, tiers: Sequence[float]
) -> Relation:
    """See sql/predict/contributions.sql. `total` is the SQL of the total hazard by the last of a curve's `times`."""
    steps, runs = cut_pieces(curves, times, tiers)
    return engine.select(
        "predict/contributions",
        profiles=engine.select("predict/profiles", shared=True, rows=rows, total=total, tiers=tiers),
        steps=engine.upload("steps", steps),
        runs=engine.upload("runs", runs),
        polynomial=_horner([_horner(names, "own_1") for names in POWERS], "own_0"),
        moments=[name for names in POWERS for name in names],
    )


def _horner(coefficients: list[str], variable: str) -> str:
    first, *rest = coefficients
    return f"{first} + {variable} * ({_horner(rest, variable)})" if rest else first
