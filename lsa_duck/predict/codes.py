"""A model's codes that stay rows, and the same model with ordinary variables in their place."""

from collections.abc import Collection, Sequence

import numpy as np
from msgspec import structs

from lsa_duck.extract.expressions import column
from lsa_duck.stored.model import Input, Model
from lsa_duck.stored.recipe import Column, Component

SUMS = ("(codes)", "(codes, competing)")


def selected_codes(model: Model) -> dict[str, list[float]]:
    """For each code that any cause selected, its coefficient in each."""
    slopes: dict[str, list[float]] = {}
    for m, cause in enumerate(model.causes):
        for own, slope in zip(cause.preprocessing.columns, cause.beta.tolist()):
            if slope and own.is_code:
                slopes.setdefault(own.name, [0.0] * len(model.causes))[m] = slope
    return slopes


def measured_codes(model: Model) -> frozenset[str]:
    return frozenset(model.long_table.measured if model.long_table else ())


def with_codes_as_columns(model: Model, names: Collection[str]) -> Model:
    """The model reading these codes as columns of the extract."""
    if not names:
        return model
    measured = measured_codes(model)
    added = {name: Input(column(name), "number" if name in measured else "flag", None) for name in names}
    columns = [
        structs.replace(own, parts=[Component(own.name)]) if own.is_code and own.name in added else own
        for own in model.preprocessing.columns
    ]
    return structs.replace(
        model,
        inputs=model.inputs | added,
        preprocessing=structs.replace(model.preprocessing, columns=columns),
        competing=model.competing and with_codes_as_columns(model.competing, names),
    )


def with_codes_summed(model: Model, names: Collection[str], sums: Sequence[str] = SUMS) -> Model:
    """The model reading these codes' sum of coefficient times value from a column, of which each cause has its own."""
    columns, slopes, mean = [], [], 0.0
    for own, slope in zip(model.preprocessing.columns, model.beta.tolist()):
        if own.is_code and own.name in names:
            mean += own.mean * slope
        else:
            columns.append(own)
            slopes.append(slope)
    columns.append(Column(sums[0], [Component(sums[0])], mean))
    return structs.replace(
        model,
        candidates=[own.name for own in columns],
        coefficients=np.array([*slopes, 1.0]),
        inputs=model.inputs | {name: Input(column(name), "number", None) for name in SUMS},
        preprocessing=structs.replace(model.preprocessing, columns=columns),
        competing=model.competing and with_codes_summed(model.competing, names, sums[1:]),
    )
