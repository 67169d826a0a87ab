"""How far each term's hazard ratio moves over follow-up, cleared for the page.

A period's 1/SE² is about the events that a flag has in it, so an effect needs enough of them in every period.
"""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from lsa_duck.disclosure.labels import rare_last
from lsa_duck.disclosure.rounding import rounded_quantile
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.stored.drift import Drift, Effect, TermDrift


class DriftRow(NamedTuple):
    name: str
    effects: list[Effect]  # those that may be shown, the one that drifts most first
    hidden: bool  # whether there are others
    test: tuple[float, int, float] | None  # chi-square, degrees of freedom and p; None if hidden


@dataclass(frozen=True)
class DriftView:
    cuts: list[float]  # between the periods
    rows: list[DriftRow]  # the largest drift first
    overall: DriftRow | None
    robust: bool
    reason: str | None

    @property
    def largest(self) -> list[Effect]:
        """Of each term, the effect that drifts most."""
        return [row.effects[0] for row in self.rows if row.effects and row.effects[0].drift]


def drift_view(
    drift: Drift,
    threshold: Threshold = Threshold(0),  # noqa: B008  # It is frozen.
    sparse: Collection[str] = (),
    label: Callable[[str], str] = str,
    gaps: Mapping[str, float] | None = None,
) -> DriftView:
    """`gaps` has the distance between the values of each number that has only two."""
    thin = threshold.small([period.events for period in drift.periods])
    in_sds = {column.name: gap / column.sd for column in drift.columns if (gap := (gaps or {}).get(column.name))}

    def shown(effect: Effect, term: TermDrift) -> bool:
        if thin or any(name in sparse for name in ([effect.name] if not effect.per_sd else term.columns)):
            return False
        scale = in_sds.get(effect.name, 1.0) if effect.per_sd else 1.0
        return not threshold.small([1 / (error * scale) ** 2 for error in effect.errors if error])

    def row(term: TermDrift, few: bool) -> DriftRow:
        effects = [
            Effect(label(effect.name), effect.per_sd, effect.overall, effect.estimates, effect.errors)
            for effect in sorted(term.effects, key=_size, reverse=True)
            if shown(effect, term)
        ]
        test = None if few else (term.chisq, term.df, term.p)
        return DriftRow(label(term.term), effects, len(effects) < len(term.effects), test)

    # The test of a term with few events says when they happened, and the others' tests leave it from the global one.
    rows = [row(term, any(name in sparse for name in term.columns)) for term in drift.terms]
    return DriftView(
        cuts=[rounded_quantile(period.end) for period in drift.periods[:-1]],
        rows=sorted(rare_last(rows, lambda row: row.name), key=lambda row: -max(map(_size, row.effects), default=-1)),
        overall=row(drift.overall, sum(row.test is None for row in rows) == 1) if drift.overall else None,
        robust=drift.robust,
        reason=drift.reason,
    )


def _size(effect: Effect) -> float:
    return abs(math.log(effect.drift or 1))
