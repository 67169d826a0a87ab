"""How several linear predictors share one scan: side by side as columns, or as layers of rows."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lsa_duck.engine.base import Engine, Relation


class Sparse(NamedTuple):
    """Coefficients of codes that stay rows."""

    codes: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Predictor:
    """A linear predictor on some folds, or on every row: look-ups by code, slopes of SQL expressions, a constant."""

    folds: frozenset[int] | None
    lookups: dict[str, np.ndarray] = field(default_factory=dict)
    slopes: dict[str, float] = field(default_factory=dict)
    constant: float = 0.0
    bounded: bool = False  # known to be too small to overflow, so that the engine need not check
    codes: Sparse | None = None  # risk/entries.py turns these into a slope, before any arrangement


class Arrangement(NamedTuple):
    """Rows, and the predictors that stand side by side in each. The lists after `keys` follow those predictors."""

    rows: Relation
    carried: list[str]  # the columns that the arrangement added, and that its SQL reads
    keys: list[str]  # those of them that every sum must be grouped by
    predictors: list[Predictor]
    samples: list[str]  # SQL: whether a row belongs to the model's sample
    numbers: list[str]  # SQL: which of the caller's models it is

    @property
    def suffixes(self) -> list[str]:
        """Of each predictor's columns in the relations by slot. One alone has none."""
        return [f"_{m}" for m in range(len(self.predictors))] if len(self.predictors) > 1 else [""]

    def place(self, model: int) -> int:
        """Which of the predictors in a row stands for one of the caller's models."""
        return model % len(self.predictors)


def arrange(
    engine: Engine, rows: Relation, models: list[Predictor], folds: frozenset[int], size: float = np.inf
) -> Arrangement:
    """`folds` are all that the rows can hold, and `size` is roughly their number."""
    shape = engine.shape
    layered = shape.in_layers or len(models) > (2 if size <= shape.few_rows else shape.models_per_scan)
    return (_in_layers if layered else side_by_side)(engine, rows, models, folds)


def side_by_side(engine: Engine, rows: Relation, models: list[Predictor], folds: frozenset[int]) -> Arrangement:
    samples = [engine.expression("in_sample", model.folds, folds).strip() for model in models]
    return Arrangement(rows, [], [], models, samples, [str(m) for m in range(len(models))])


def _in_layers(engine: Engine, rows: Relation, models: list[Predictor], folds: frozenset[int]) -> Arrangement:
    """The rows once for each model, and the one predictor that is each model in its own layer."""
    # In a fixed order, so that Spark reuses what it has compiled.
    sizes = dict(sorted({code: len(values) for model in models for code, values in model.lookups.items()}.items()))
    expressions = sorted({expression for model in models for expression in model.slopes})
    slopes = {f"slope_{j}": [model.slopes.get(sql, 0.0) for model in models] for j, sql in enumerate(expressions)}
    inside = [model.folds is None or fold in model.folds for fold in range(max(folds) + 1) for model in models]
    constants = [model.constant for model in models]
    lookups: dict[str, dict[str, list]] = {"model": slopes | {"constant": constants}, "layer_fold": {"inside": inside}}
    arrays = {code: dict(enumerate(np.array(list(named.values()), dtype=float))) for code, named in lookups.items()}
    layers = engine.select(
        "engine/layers",
        rows=rows,
        count=len(models),
        codes={code: engine.expression("cell", [(code, len(models)), ("model", 1)]) for code in [*sizes, "fold"]},
        columns=[(name, code, i) for code, named in lookups.items() for i, name in enumerate(named)],
        arrays=arrays,
        tables=engine.upload_by_code(arrays),
    )
    predictor = Predictor(
        None,
        {
            f"layer_{code}": np.column_stack([model.lookups.get(code, np.zeros(size)) for model in models]).ravel()
            for code, size in sizes.items()
        },
        {f"{sql} * {slope}": 1.0 for sql, slope in zip(expressions, slopes)} | {"constant": 1.0},
        bounded=all(model.bounded for model in models),
    )
    return Arrangement(layers, ["model", "inside"], ["model"], [predictor], ["inside"], ["model"])
