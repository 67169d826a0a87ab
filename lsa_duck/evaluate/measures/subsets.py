"""Observed risk among those above a threshold, for net benefit, and in each tenth of the predicted risk."""

from typing import NamedTuple

import numpy as np

from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.engine.templates import numbered
from lsa_duck.evaluate.findings import NONE_ABOVE_REACHED, Estimates, around, unless
from lsa_duck.evaluate.intervals import Covariance, influence
from lsa_duck.evaluate.ranking import WHOLE, Ranking
from lsa_duck.evaluate.subjects import IS_EVENT, curve, placed
from lsa_duck.evaluate.thresholds import Thresholds
from lsa_duck.stored.performance import DecisionCurve, RiskGroups, Tally

TENTHS = 10
KEYS = ["layer", "subset"]


class Subsets(NamedTuple):
    net_benefits: list[Estimates]
    decisions: list[DecisionCurve | None]
    risk_groups: list[RiskGroups | None]


def subsets(ranking: Ranking, thresholds: list[Thresholds]) -> Subsets:
    """There are `thresholds` for each of the layers' horizons."""
    layers = ranking.layers
    cuts, tabulated = (np.tile(values, (layers.groups, 1)) for values in zip(*thresholds))
    cuts, tabulated = (
        np.pad(cuts, [(0, 0), (TENTHS, 0)]),
        np.pad(tabulated, [(0, 0), (TENTHS, 0)], constant_values=True),
    )
    with layers.engine.scope():
        sums, covariance = _sums(ranking, [rising.tolist() for rising, _ in thresholds], tabulated)
    observed = np.where(sums["known"] > WHOLE, sums["observed"], np.nan)

    odds, everyone = cuts / (1 - cuts), ranking.totals["patients"][:, None]
    share, gain = np.nan_to_num(sums["patients"]) / everyone, observed * (1 + odds) - odds
    benefit = np.where(np.isnan(sums["n_rows"]), 0, share * gain)
    half = covariance.margin(
        observed=share * (1 + odds), inside=gain * (1 - share) / everyone, outside=-gain * share / everyone
    )
    half[np.isnan(sums["n_rows"])] = 0  # Nobody is treated.
    every = np.arange(len(layers))
    net_benefits = []
    for subset in np.nonzero(tabulated)[1].reshape(len(layers), -1)[:, TENTHS:].T:
        reason = unless(ranking.reason, np.isnan(benefit[every, subset]), NONE_ABOVE_REACHED)
        estimates = around("net_benefit", benefit[every, subset], half[every, subset], reason, (-np.inf, 1))
        net_benefits.append(estimates._replace(threshold=cuts[every, subset]))

    def tally(layer: int, chosen: np.ndarray) -> Tally:
        return Tally(
            *(np.nan_to_num(sums[f"n_{n}"][layer, chosen]) for n in ("rows", "events", "competing", "reached"))
        )

    def decisions(layer: int) -> DecisionCurve:
        chosen = TENTHS + np.unique(cuts[layer, TENTHS:], return_index=True)[1]
        treat_all = ranking.observed[layer] * (1 + odds[layer, chosen]) - odds[layer, chosen]
        return DecisionCurve(cuts[layer, chosen], benefit[layer, chosen], treat_all, tally(layer, chosen))

    # On the scale of the log odds. A risk of 0 or 1 has no interval.
    stretch = np.exp(covariance.margin(observed=1 / (observed * (1 - observed))))
    stretch[(observed == 0) | (observed > WHOLE)] = np.nan
    lower, upper = (1 / (1 + (1 / observed - 1) * factor) for factor in (stretch, 1 / stretch))
    by_tenth = (sums["expected"] / sums["patients"], observed, lower, upper)

    def risk_groups(layer: int) -> RiskGroups:
        chosen = np.flatnonzero(sums["patients"][layer, :TENTHS] > 0)
        predicted, seen, low, high = (values[layer, chosen] for values in by_tenth)
        return RiskGroups(predicted, seen, low, high, tally(layer, chosen))

    return Subsets(
        net_benefits,
        [None if fault else decisions(layer) for layer, fault in enumerate(ranking.reason)],
        [None if fault else risk_groups(layer) for layer, fault in enumerate(ranking.reason)],
    )


def tallies(engine: Engine, cells: Relation, wanted: Relation, shape: tuple[int, ...], **values: str) -> Columns:
    """(layers, subsets): see sql/metrics/tallies.sql."""
    steps = curve(engine, cells, KEYS, **values)
    fetched = engine.fetch("metrics/tallies", subsets=cells, curve=steps, wanted=wanted, values=values)
    return placed(fetched, layer=shape[0], subset=shape[1])


def listed(engine: Engine, tabulated: np.ndarray) -> Relation:
    """Every layer and subset, with whether it gets an interval."""
    keys = dict(zip(KEYS, np.indices(tabulated.shape, dtype=np.int32).reshape(2, -1)))
    return engine.upload("wanted", keys | {"tabulated": tabulated.ravel()})


def _sums(ranking: Ranking, thresholds: list[list[float]], tabulated: np.ndarray) -> tuple[Columns, Covariance]:
    engine, (layers, count) = ranking.layers.engine, tabulated.shape
    cuts = {name: np.nan_to_num(ranking.totals[name]) for name in numbered("tenth_", range(1, TENTHS))}
    tenths, wanted = (
        engine.upload("tenths", {"layer": np.arange(layers, dtype=np.int32)} | cuts),
        listed(engine, tabulated),
    )
    cells = engine.store("metrics/bands", ranked=ranking.rows, thresholds=thresholds, tenths=tenths)
    sums = tallies(engine, engine.select("metrics/subsets", cells=cells), wanted, tabulated.shape, observed=IS_EVENT)
    inside, outside = (engine.select("metrics/tabulated", cells=cells, wanted=wanted, inside=i) for i in (True, False))
    inside = influence(engine, inside, KEYS, ["unit", "weight", "squares", "stands_for"], observed=IS_EVENT)
    sides = engine.select("metrics/sides", inside=inside, outside=outside)
    columns = ["observed", "inside", "outside"]
    return sums, Covariance.of(ranking.layers.subjects, sides, columns, squares="squares", layer=layers, subset=count)
