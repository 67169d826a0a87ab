"""A number as a restricted cubic spline, whose knots are fixed or are its training sample's own quantiles."""

import math
import warnings

import numpy as np
from msgspec import structs

from lsa_duck.cohort.cohort import Sample
from lsa_duck.design.terms.number import Number, Shares
from lsa_duck.engine.base import Engine
from lsa_duck.engine.templates import environment
from lsa_duck.stored.recipe import Component, Rule

SAME_KNOT = 1e-12  # relative: a quantile between two equal values rounds


class Spline(Number):
    gives = ("spline",)  # beside those of any number

    def wanted(self, sample: Sample) -> Shares:
        count = self.variable.knots
        shares = knot_shares(count) if isinstance(count, int) else []
        return super().wanted(sample) | {f"knot {j}": share for j, share in enumerate(shares)}

    def rule(self, statistics: dict[str, float]) -> Rule:
        """Quantiles that coincide give one knot. With fewer than three knots, the curve is a straight line."""
        rule, knots = super().rule(statistics) or Rule(), self.variable.knots
        if not isinstance(knots, int):
            return structs.replace(rule, knots=list(knots or ()))
        limits = statistics.get("low", -math.inf), statistics.get("high", math.inf)
        held = np.clip([statistics[f"knot {j}"] for j in range(knots)], *limits)
        distinct = [b for a, b in zip([-math.inf, *held], held.tolist()) if b - a > SAME_KNOT * abs(b)]
        if 0 < len(distinct) < knots:
            warnings.warn(
                f"So many values of {self.variable.name!r} are equal that some of its knots coincide. It has fewer, or "
                "is a straight line if under three remain. To place them yourself, write rcs(x, c(0, 1, 5)).",
                stacklevel=2,
            )
        return structs.replace(rule, knots=distinct if len(distinct) > 2 else None)

    def parts(self, rule: Rule, contrasts: bool) -> list[Component]:
        bends = [Component(self.variable.name, "spline", basis=j) for j in range(1, len(rule.knots or []) - 1)]
        return super().parts(rule, contrasts) + bends

    def is_whole(self, whole_factors: bool) -> bool:
        return True

    @staticmethod
    def sql(engine: Engine, part: Component, rule: Rule, source: str) -> str:
        knots, macros = rule.knots or [], environment(engine.dialect).get_template("macros/spline.sql").module
        value = engine.expression("value", source, rule)
        return vars(macros)["basis"](value, knots[0], knots[part.basis - 1], *knots[-2:]).replace("\n", "")


def knot_shares(count: int) -> list[float]:
    """Harrell's default quantiles."""
    outer = 0.1 if count == 3 else 0.05 if count < 7 else 0.025
    return np.linspace(outer, 1 - outer, count).tolist()
