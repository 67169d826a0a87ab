"""From the Python interface's arguments, which may be names, a formula or arrays, to data and a study."""

from pathlib import Path
from typing import Any

import numpy as np

from lsa_duck.api.keywords import merged
from lsa_duck.errors import OptionError
from lsa_duck.settings.study import Study, make_study

# Settings that may come as an array with a value for each row.
_PER_ROW = ("entry", "time", "event", "weights", "offset", "id", "fold_column")


class Surv:
    """An outcome: Surv(time, event) or Surv(start, stop, event), each an array or a column's name."""

    def __init__(self, *columns: Any) -> None:
        if len(columns) not in (2, 3):
            raise OptionError("Write Surv(time, event) or Surv(start, stop, event).")
        self.columns = dict(zip(("entry", "time", "event")[-len(columns) :], columns))


def as_outcome(outcome: Any) -> Surv:
    """Also takes scikit-survival's structured array, and a frame or array of (start,) time and event."""
    if isinstance(outcome, Surv):
        return outcome
    if names := getattr(getattr(outcome, "dtype", None), "names", None):
        return Surv(*(outcome[name] for name in sorted(names, key=lambda name: outcome.dtype[name].kind == "b")))
    return Surv(*to_arrow(outcome).columns)


def resolve(surv: Any, covariates: Any, data: Any, settings: dict[str, Any]) -> tuple[Any, Study]:
    """`settings` are a caller's keywords: see api/keywords.py."""
    settings = merged(settings)
    if isinstance(surv, str):
        settings["formula"] = surv
    elif surv is not None:
        settings |= as_outcome(surv).columns
    arrays = {f"_{key}": settings[key] for key in _PER_ROW if not isinstance(settings.get(key, ""), str)}
    settings |= {name[1:]: name for name in arrays}

    if isinstance(covariates, list | tuple) and all(isinstance(name, str) for name in covariates):
        settings["covariates"] = list(covariates)
    elif isinstance(covariates, str):
        left = surv if isinstance(surv, str) else _left_side(settings)
        settings["formula"] = f"{left.rstrip('~ ')} ~ {covariates.lstrip('~ ')}"
    elif covariates is not None:
        table = to_arrow(covariates)
        arrays |= dict(zip(table.column_names, table.columns))
        if isinstance(surv, str):
            settings["formula"] = f"{surv.rstrip('~ ')} ~ " + " + ".join(f"`{name}`" for name in table.column_names)
        elif data is not None:
            settings["covariates"] = table.column_names
    if data is None and not arrays and not settings.get("table"):
        raise OptionError("Pass data=: a path, a frame or an Ibis table.")
    return _with_arrays(data, arrays) if arrays else data, make_study(settings)


def to_arrow(frame: Any) -> Any:
    """Any in-memory frame, or a two-dimensional array whose columns are then x0, x1, ..., as an Arrow table."""
    import pyarrow as pa

    if hasattr(frame, "iloc"):
        frame = frame.to_frame() if frame.ndim == 1 else frame
        return pa.Table.from_pandas(frame.rename(columns=str), preserve_index=False)
    if hasattr(frame, "collect_schema") and hasattr(frame, "collect"):
        frame = frame.collect()
    if isinstance(frame, dict) or hasattr(frame, "__arrow_c_stream__"):
        return pa.table(frame)
    if isinstance(frame, str | Path):
        raise OptionError("Arrays can go with a frame, but not with a file. Name a column of the file instead.")
    array = np.asarray(frame)
    return pa.table(
        {f"x{j}": pa.array(column, from_pandas=True) for j, column in enumerate(array.reshape(len(array), -1).T)}
    )


def _left_side(settings: dict[str, Any]) -> str:
    names = [settings.get("entry"), settings.get("time", "time"), settings.get("event", "event")]
    return "Surv(" + ", ".join(f"`{name}`" for name in names if name) + ")"


def _with_arrays(data: Any, arrays: dict[str, Any]) -> Any:
    import pyarrow as pa

    table = pa.table({}) if data is None else to_arrow(data)
    columns = dict(zip(table.column_names, table.columns))
    columns |= {
        name: a if isinstance(a, pa.ChunkedArray | pa.Array) else to_arrow(a).column(0) for name, a in arrays.items()
    }
    if len({len(column) for column in columns.values()}) > 1:
        lengths = {len(column): name.lstrip("_") for name, column in columns.items()}
        raise OptionError(
            "The inputs differ in length: " + ", ".join(f"{name!r} has {n:,} rows" for n, name in lengths.items()) + "."
        )
    return pa.table(columns)
