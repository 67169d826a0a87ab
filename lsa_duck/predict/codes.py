"""A model's codes that stay rows, and the same model with ordinary variables in their place."""

from collections.abc import Collection, Sequence

import numpy as np
from msgspec import structs

from lsa_duck.extract.expressions import column
from lsa_duck.stored.model import Input, Model
from lsa_duck.stored.recipe import Column, Component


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


def with_codes_summed(model: Model, names: Sequence[str]) -> Model:
    """The model reading each cause's sum of coefficient times value from a column. Those have these `names`."""
    pairs = list(zip(model.preprocessing.columns, model.beta.tolist()))
    summed = Column(names[0], [Component(names[0])], sum(own.mean * slope for own, slope in pairs if own.is_code))
    columns, slopes = zip(*(pair for pair in pairs if not pair[0].is_code), (summed, 1.0))
    return structs.replace(
        model,
        candidates=[own.name for own in columns],
        coefficients=np.array(slopes),
        inputs=model.inputs | {name: Input(column(name), "number", None) for name in names},
        preprocessing=structs.replace(model.preprocessing, columns=list(columns)),
        competing=model.competing and with_codes_summed(model.competing, names[1:]),
    )
