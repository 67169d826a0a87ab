"""A spline's columns as one curve. No one of their coefficients means anything alone."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from lsa_duck.stored.recipe import Column, Recipe

POINTS = 41

Knots = Mapping[str, Sequence[float | None]]  # by variable, as they may be shown


@dataclass(frozen=True)
class Curve:
    """Log hazard ratios against `reference`, between the outer knots that may be shown."""

    name: str
    number: str  # the name of x
    x: np.ndarray
    knots: list[float]
    reference: float
    fitted: np.ndarray
    unpenalised: np.ndarray | None
    se: np.ndarray | None  # of the unpenalised curve


@dataclass(frozen=True)
class Spline:
    """The columns of a spline, or of its product with other columns."""

    name: str
    columns: list[Column]
    positions: list[int]  # of the columns among the coefficients
    knots: dict[str, list[float]]  # by variable

    def size(self, coefficients: np.ndarray) -> np.ndarray:
        """The log hazard ratio of the curve's highest point against its lowest, for each row of coefficients."""
        along = {name: np.linspace(knots[0], knots[-1], POINTS) for name, knots in self.knots.items()}
        return np.ptp(coefficients[..., self.positions] @ self._basis(along).T, axis=-1)

    def curve(
        self, name: str, shown: Knots, fitted: np.ndarray, b: np.ndarray | None, covariance: np.ndarray | None
    ) -> Curve | None:
        """None for a product of two splines, or if under two knots may be shown."""
        variable, *others = self.knots
        knots = [knot for knot in shown.get(variable, self.knots[variable]) if knot is not None]
        if others or len(set(knots)) < 2:
            return None
        number, reference, at = number_of(variable), knots[(len(knots) - 1) // 2], self.positions
        x = np.union1d(np.linspace(knots[0], knots[-1], POINTS), [reference])
        rows = self._basis({variable: x}) - self._basis({variable: np.array([reference])})
        if b is None or covariance is None:
            return Curve(name, number, x, knots, reference, rows @ fitted[at], None, None)
        variances = np.einsum("ij,jk,ik->i", rows, covariance[np.ix_(at, at)], rows)
        return Curve(
            name, number, x, knots, reference, rows @ fitted[at], rows @ b[at], np.sqrt(np.maximum(variances, 0))
        )

    def _basis(self, values: dict[str, np.ndarray]) -> np.ndarray:
        """A row for each value. The other parts of a product are 1."""
        bent = ([part for part in column.parts if part.variable in values] for column in self.columns)
        return np.column_stack(
            [np.prod([_bend(values[p.variable], self.knots[p.variable], p.basis) for p in ps], axis=0) for ps in bent]
        )


def splines_of(recipe: Recipe, names: list[str]) -> list[Spline]:
    """`names` are those of the coefficients."""
    position = {name: j for j, name in enumerate(names)}
    splines: dict[str, Spline] = {}
    for column in (column for column in recipe.columns if not column.is_code):
        numbers = (part.variable for part in column.parts if part.kind in ("value", "spline"))
        if knots := {name: its for name in numbers if (its := recipe.rule(name).knots)}:
            name = Column.of(*(structs.replace(part, basis=0) for part in column.parts)).name
            spline = splines.setdefault(name, Spline(name, [], [], knots))
            spline.columns.append(column)
            spline.positions.append(position[column.name])
    return list(splines.values())


def number_of(name: str) -> str:
    """The x of rcs(x, 4) or rcs(x, c(0, 1, 9)). Any other name stays."""
    return re.sub(r"(?s)^rcs\((.+?)(?:, *(?:\d+|c\([^()]*\)))?\)$", r"\1", name)


def _bend(x: np.ndarray, knots: list[float], basis: int) -> np.ndarray:
    if not basis:
        return x
    knot, before, last = knots[basis - 1], *knots[-2:]
    cubes = [np.maximum(x - start, 0) ** 3 for start in (knot, before, last)]
    shares = [1, -(last - knot) / (last - before), (before - knot) / (last - before)]
    return np.dot(shares, cubes) / (last - knots[0]) ** 2
