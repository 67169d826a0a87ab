"""How far a model's hazards are from proportional, as audit.json holds it. docs/inference.md has the formulas."""

from typing import Literal

import numpy as np
from msgspec import Struct

from lsa_duck.stored.recipe import Column

Transform = Literal["km", "identity"]
CODES = "(codes)"  # the column, and the term, that stands for all the codes that stay rows


class Period(Struct):
    """The follow-up after `start`, up to and including `end`."""

    start: float
    end: float
    events: int


class Effect(Struct):
    """A log hazard ratio over all follow-up, and in each period: None where that period cannot estimate it."""

    name: str  # a column, or a spline as a whole
    per_sd: bool  # for one SD of a number or of a spline's curve; otherwise a flag or level against its reference
    overall: float
    estimates: list[float | None]
    errors: list[float | None]

    @property
    def drift(self) -> float | None:
        """The hazard ratio of the last period that has one, over that of the first. 1 is no drift."""
        known = [estimate for estimate in self.estimates if estimate is not None]
        return float(np.exp(known[-1] - known[0])) if len(known) > 1 else None


class TermDrift(Struct):
    """The score test that a term's coefficients change with time. Where it cannot be made, df is 0 and p is 1."""

    term: str
    columns: list[str]
    chisq: float
    df: int
    p: float
    effects: list[Effect] = []

    @property
    def drift(self) -> float | None:
        """That of the effect which drifts most."""
        drifts = [drift for effect in self.effects if (drift := effect.drift)]
        return max(drifts, key=lambda drift: abs(np.log(drift)), default=None)


class TimedSums(Struct):
    """What the tests are made from: sums over the event times, where g is 0 at the first of them.

    Under "km" it is 1 − the Kaplan–Meier curve just before the time, and under "identity" the time since the first.
    """

    scores: np.ndarray  # times 1 and g
    informations: np.ndarray  # times 1, g and g squared


class Drift(Struct, kw_only=True):
    """Of the unpenalised fit `b` of some `columns` to all patients. Without terms, `reason` says why."""

    transform: Transform = "km"
    reason: str | None = None
    columns: list[Column] = []
    b: list[float] = []
    robust: bool = False  # whether the effects' errors are
    periods: list[Period] = []
    b_by_period: list[list[float] | None] = []  # None where the fit failed
    terms: list[TermDrift] = []
    overall: TermDrift | None = None  # GLOBAL
    sums: TimedSums | None = None
    competing: "Drift | None" = None
