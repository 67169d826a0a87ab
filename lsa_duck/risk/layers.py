"""Several models as layers of rows, for an engine that would rather scan more rows than plan more columns."""

from collections.abc import Iterable

import numpy as np

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.risk.matrix import Predictor


def as_layers(
    engine: Engine, rows: Relation, models: list[Predictor], folds: Iterable[int]
) -> tuple[Relation, Predictor]:
    """The rows once for each model, and the one predictor that is each model in its own layer."""
    sizes = {code: len(values) for model in models for code, values in model.lookups.items()}
    expressions = list(dict.fromkeys(expression for model in models for expression in model.slopes))
    slopes = {f"slope_{j}": [model.slopes.get(sql, 0.0) for model in models] for j, sql in enumerate(expressions)}
    inside = [model.folds is None or fold in model.folds for fold in range(max(folds) + 1) for model in models]
    lookups = {
        "layer": {name: np.array(own) for name, own in (slopes | {"constant": [m.constant for m in models]}).items()},
        "layer_fold": {"inside": np.array(inside, dtype=float)},
    }
    layers = engine.select(
        "risk/layers",
        rows=rows,
        count=len(models),
        codes=[*sizes, "fold"],
        lookups=lookups,
        tables=engine.upload_by_code({code: dict(enumerate(own.values())) for code, own in lookups.items()}),
    )
    return layers, Predictor(
        None,
        {
            f"layer_{code}": np.column_stack([m.lookups.get(code, np.zeros(size)) for m in models]).ravel()
            for code, size in sizes.items()
        },
        {f"{sql} * {slope}": 1.0 for sql, slope in zip(expressions, slopes)} | {"constant": 1.0},
        bounded=all(model.bounded for model in models),
    )
