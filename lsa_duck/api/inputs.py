"""From the Python interface's arguments, which may be names, a formula or arrays, to data and a study.

Arrow is imported only once there are arrays: it would add a tenth to the time of a small job on a file.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsa_duck.api.keywords import PER_ROW, column_of, merged
from lsa_duck.errors import OptionError
from lsa_duck.extract.table import Delivery
from lsa_duck.settings.study import Study, make_study

FRAME = "(a frame)"  # what the settings `long_table` and `labels` then hold


class Surv:
    """An outcome, as in R: Surv(time, event), or Surv(start, stop, event) for late entry and start/stop rows.

    A column of the data from which an array was taken or derived is not a candidate.

    Args:
        *columns: The time and the event, or the start, the stop and the event. Each is a column's name, or an
            array, Series or list with a value for each row. An event is 0/1 or boolean, or else a status whose
            codes the keywords `event_value` and `competing` explain.

    Example:
        >>> import lsa_duck as ld
        >>> data = {"days": [1, 2, 3], "status": [2, 2, 1], "x": [0, 1, 0]}
        >>> outcome = ld.Surv("days", [status == 2 for status in data["status"]])
        >>> ld.CoxPH().fit(outcome, ["x"], data=data).coef_.round(4)
        array([0.3466])
    """

    def __init__(self, *columns: Any) -> None:
        if len(columns) not in (2, 3):
            raise OptionError("Write Surv(time, event) or Surv(start, stop, event).")
        self.columns = dict(zip(("entry", "time", "event")[-len(columns) :], columns))


def as_outcome(outcome: Any) -> Surv:
    """Also takes scikit-survival's structured array, and a frame or array of (start,) time and event."""
    if isinstance(outcome, Surv):
        return outcome
    from lsa_duck.extract.arrays import is_pandas, to_arrow

    table = to_arrow(outcome)
    columns = [values for _, values in outcome.items()] if is_pandas(outcome) and outcome.ndim == 2 else table.columns
    # A boolean is the event, wherever it stands.
    return Surv(*(columns[j] for j in sorted(range(len(columns)), key=lambda j: table.schema[j].type == "bool")))


def with_outcome(settings: dict[str, Any], outcome: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings with a `Surv`, if there is one, and with a column's name for each array; and the arrays by role."""
    if outcome is not None:
        settings = {key: value for key, value in settings.items() if key not in ("formula", "index_date", "end_date")}
        settings |= as_outcome(outcome).columns
    arrays = {role: settings[role] for role in PER_ROW if not isinstance(settings.get(role, ""), str)}
    return settings | {role: column_of(role) for role in arrays}, arrays


def with_arrays(data: Any, arrays: dict[str, Any], frame: Any = None) -> Any:
    """The data with a column for each role's array, and with those of a `frame` of covariates."""
    if frame is None and not arrays:
        return data
    from lsa_duck.api.rows import with_columns

    return with_columns(data, {column_of(role): values for role, values in arrays.items()}, frame)


def with_frames(data: Any, settings: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """A long table or labels that are in memory travel with the data, and not in the settings."""
    frames = {
        key: settings[key] for key in ("long_table", "labels") if not isinstance(settings.get(key, ""), str | Path)
    }
    if not frames:
        return data, settings
    labels = frames.get("labels")
    if isinstance(labels, Mapping) and all(isinstance(name, str) for name in labels.values()):
        labels = {"code": list(map(str, labels)), "name": list(labels.values())}
    return Delivery(data, frames.get("long_table"), labels), settings | dict.fromkeys(frames, FRAME)


def resolve(surv: Any, covariates: Any, data: Any, settings: dict[str, Any]) -> tuple[Any, Study]:
    """`settings` are a caller's keywords: see api/keywords.py. The arguments replace what they say of the same."""
    delivery, settings = with_frames(None, merged(settings))
    data, study = _resolve(surv, covariates, data, settings)
    return delivery._replace(cohort=data) if delivery else data, study


def _resolve(surv: Any, covariates: Any, data: Any, settings: dict[str, Any]) -> tuple[Any, Study]:
    formula = settings.pop("formula", "")
    left, _, right = formula.partition("~")
    if isinstance(surv, str):
        left, _, terms = surv.partition("~")
        if terms.strip() and covariates is not None:
            raise OptionError("The formula names the candidates already. Pass a frame as data=, not as covariates.")
    elif surv is not None:
        left = ""
    settings, arrays = with_outcome(settings, None if isinstance(surv, str) else surv)
    if covariates is not None or isinstance(surv, str):
        settings.pop("covariates", None)
    strata = settings.get("strata", [])
    if isinstance(strata, str):
        settings["strata"] = [strata]
    elif not _are_names(strata):
        arrays["strata"], settings["strata"] = strata, ["_strata"]

    frame = None
    if _are_names(covariates):
        settings |= _naming(list(covariates), left)
    elif covariates is not None and not isinstance(covariates, str):
        from lsa_duck.extract.arrays import is_pandas, to_arrow

        frame = covariates if is_pandas(covariates) else to_arrow(covariates)
    elif covariates is None and (isinstance(surv, str) or (surv is None and formula)):
        settings["formula"] = surv or formula  # as it was written
    elif right := covariates or right:
        settings["formula"] = f"{left.strip() or _left_side(settings)} ~ {right.lstrip('~ ')}"
    if frame is None and not arrays:
        if data is None and not settings.get("table"):
            raise OptionError("Pass data=: a path, a frame or an Ibis table.")
        return data, make_study(settings)
    from lsa_duck.api.parts import candidates, excluded

    table = with_arrays(data, arrays, frame)
    settings["exclude"] = excluded(table, arrays, settings, has_frame=frame is not None)
    if frame is not None and (data is not None or left):
        settings |= _naming(candidates(frame, left, settings), left)
    return table, make_study(settings)


def _are_names(covariates: Any) -> bool:
    """A list of names, or a frame's `columns`."""
    listed = isinstance(covariates, list | tuple) or hasattr(covariates, "get_level_values")
    return listed and all(isinstance(name, str) for name in covariates)


def _naming(names: list[str], left: str) -> dict[str, Any]:
    """The setting that makes these columns the candidates, given a formula's left side or none."""
    if left:
        return {"formula": f"{left.strip()} ~ " + " + ".join(f"`{name}`" for name in names)}
    return {"covariates": names}


def _left_side(settings: dict[str, Any]) -> str:
    names = [settings.get("entry"), settings.get("time", "time"), settings.get("event", "event")]
    return "Surv(" + ", ".join(f"`{name}`" for name in names if name) + ")"
