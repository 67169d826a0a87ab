"""Cox fits of a column or two, in all layers at once, by Newton's method."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.engine.templates import ONE
from lsa_duck.evaluate.subjects import placed
from lsa_duck.settings.concerns import Ties

MAX_STEPS = 40
SETTLED = 1e-5  # a step this short, in the linear predictor, leaves an error of about its square
LONGEST_STEP = 5.0
WIDEST_START, WIDEST = 15.0, 200.0  # of the linear predictor; sql/metrics/cox_rows.sql bounds it at the second
FLAT = 1e-10  # information that rounding explains, as a share of the terms that it is the difference of


@dataclass(frozen=True)
class Fits:
    """By layer; NaN without a finite estimate. A column that is 0 throughout has the coefficient 0."""

    beta: np.ndarray
    information: np.ndarray
    hazard: np.ndarray  # the cumulative baseline at the end of follow-up


@dataclass(frozen=True)
class Refit:
    """`rows` has layer, part, slot, status, weight and the `columns`; and mass, for a fit of the `subdistribution`."""

    engine: Engine
    rows: Relation
    columns: list[str]
    layers: int
    ties: Ties
    subdistribution: bool = False

    def maximise(self) -> Fits:
        """From a coefficient of 1 for the first column, unless a few patients would hold all the risk there."""
        width = len(self.columns)
        fits = Fits(*(np.full((self.layers, *[width] * axes), np.nan) for axes in (1, 2, 0)))
        beta, best = np.tile(np.eye(width)[0], (self.layers, 1)), np.zeros((self.layers, width))
        highest, scale, active = np.full(self.layers, -np.inf), np.zeros_like(beta), np.ones(self.layers, bool)
        for taken in range(MAX_STEPS):
            sums = self._sums(beta, active)
            own, score, square = (self._matrix(sums, stem) for stem in ("own_", "score_", "square_"))
            loglik = (own * beta).sum(axis=1) - sums["denominators"]
            active &= np.isfinite(loglik)
            fell = (loglik < highest - 1e-10 * abs(highest)) | (sums["furthest"] > (WIDEST if taken else WIDEST_START))
            beta[fell] = (best[fell] + beta[fell]) / 2 if taken else 0
            for layer in np.flatnonzero(active & ~fell):
                used, sizes = square[layer] > 0, np.sqrt(square[layer])
                information = np.array(
                    [[sums["_".join(sorted((a, b)))][layer] for a in self.columns] for b in self.columns]
                )
                solvable = information + np.diag(~used)
                if np.linalg.eigvalsh(solvable / np.outer(sizes + ~used, sizes + ~used))[0] < FLAT:
                    active[layer] = False
                    continue
                scale[layer] = np.maximum(scale[layer], sizes / np.sqrt(sums["events"][layer]))
                step = np.linalg.solve(solvable, score[layer])
                length = abs(step) @ scale[layer]
                best[layer], highest[layer] = beta[layer], loglik[layer]
                beta[layer] += step / max(1, length / LONGEST_STEP)
                if length < SETTLED:
                    fits.beta[layer], fits.information[layer] = beta[layer] * used, information
                    fits.hazard[layer], active[layer] = sums["hazard"][layer], False
            if not active.any():
                break
        return fits

    def at(self, beta: np.ndarray, chosen: np.ndarray, **more: np.ndarray) -> Relation:
        """The rows of the `chosen` layers, with their hazard ratios and `more` columns by layer."""
        columns = {"layer": np.arange(self.layers, dtype=np.int32)} | more
        columns |= {f"beta_{x}": values for x, values in zip(self.columns, beta.T)}
        coefficients = self.engine.upload("coefficients", {name: values[chosen] for name, values in columns.items()})
        return self.engine.select("metrics/cox_rows", rows=self.rows, coefficients=coefficients, columns=self.columns)

    def factors(self, rows: Relation) -> Relation:
        terms = {"total": ONE} | {f"sum_{x}": x for x in self.columns}
        terms |= {f"sum_{a}_{b}": f"{a} * {b}" for a, b in self._pairs}
        return self.engine.select(
            "metrics/cox_factors",
            rows=rows,
            columns=self.columns,
            terms=terms,
            ties=self.ties,
            subdistribution=self.subdistribution,
        )

    @property
    def _pairs(self) -> list[tuple[str, str]]:
        return list(combinations_with_replacement(sorted(self.columns), 2))

    def _sums(self, beta: np.ndarray, active: np.ndarray) -> Columns:
        with self.engine.scope():
            factors = self.factors(self.at(beta, active))
            sums = self.engine.fetch("metrics/cox_sums", factors=factors, columns=self.columns, pairs=self._pairs)
        return placed(sums, layer=self.layers)

    def _matrix(self, sums: Columns, stem: str) -> np.ndarray:
        return np.column_stack([sums[stem + x] for x in self.columns])
