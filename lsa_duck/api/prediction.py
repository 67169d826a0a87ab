"""From the arguments of `predict`, which may be arrays, to scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import structs

from lsa_duck.api.inputs import with_arrays, with_frames
from lsa_duck.api.keywords import merged
from lsa_duck.errors import OptionError
from lsa_duck.extract.expressions import column, requests
from lsa_duck.predict import ScoreType
from lsa_duck.settings.study import make_study
from lsa_duck.stored.model import Expression, Model


def predict_with(
    model: Model,
    data: Any,
    kind: ScoreType | None,
    times: Sequence[float] | None,
    offset: Any,
    settings: dict[str, Any],
) -> np.ndarray:
    from lsa_duck.predict.scores import predict

    data = with_names(data, [variable.expression for variable in model.inputs.values()])
    if offset is not None:
        if model.offset is None:
            raise OptionError("This model was fitted without an offset. Leave out offset=, or fit it with one.")
        if not isinstance(offset, str):
            data, offset = with_arrays(data, {"offset": offset}), "_offset"
        model = structs.replace(model, offset=column(offset))
    elif model.offset == column("_offset"):
        raise OptionError("This model was fitted with an array as its offset. Give these rows' own with offset=.")
    kind = kind or ("lp" if times is None else "survival")
    data, settings = with_frames(data, merged(settings))
    study = make_study(settings)
    return predict(model, data, type=kind, times=times, source=study.source, engine=study.engine)


def with_names(data: Any, inputs: list[Expression]) -> Any:
    """An array's columns are known by position alone, so it must be just like the one that `inputs` came from."""
    if not isinstance(data, np.ndarray | list | tuple) or getattr(getattr(data, "dtype", None), "names", None):
        return data
    from lsa_duck.extract.arrays import to_arrow

    table = to_arrow(data)
    read = {request.name for expression in inputs for request in requests(expression, "auto")}
    if read != {f"x{j}" for j in range(len(read))}:
        raise OptionError("The model was fitted to named columns, and an array has none. Pass a frame.")
    if table.num_columns != len(read):
        raise OptionError(
            f"The array has {table.num_columns:,} columns, and the model was fitted to {len(read):,}. "
            "Pass the same columns in the same order, with a row for each patient."
        )
    return table
