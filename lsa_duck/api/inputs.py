"""From the Python interface's arguments, which may be names, a formula or arrays, to data and a study."""

import logging
from typing import Any

from lsa_duck.api.keywords import merged
from lsa_duck.api.rows import hides_codes, sources_of, with_columns
from lsa_duck.errors import OptionError, quoted
from lsa_duck.extract.arrays import is_pandas, to_arrow
from lsa_duck.extract.expressions import requests
from lsa_duck.extract.formula import Formula
from lsa_duck.settings.concerns import DEFAULT_ID
from lsa_duck.settings.study import Study, make_study

__all__ = ["Surv", "as_outcome", "resolve", "to_arrow", "with_columns"]

logger = logging.getLogger(__name__)

# Settings that may come as an array with a value for each row. It becomes a column such as _weights.
_PER_ROW = ("entry", "time", "event", "weights", "offset", "id", "fold_column", "cluster")
_NEVER_NAMED = ("time", "event", "id")  # The others may be candidates too, if the user names them.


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
    table = to_arrow(outcome)
    columns = [values for _, values in outcome.items()] if is_pandas(outcome) and outcome.ndim == 2 else table.columns
    # A boolean is the event, wherever it stands.
    return Surv(*(columns[j] for j in sorted(range(len(columns)), key=lambda j: table.schema[j].type == "bool")))


def resolve(surv: Any, covariates: Any, data: Any, settings: dict[str, Any]) -> tuple[Any, Study]:
    """`settings` are a caller's keywords: see api/keywords.py. The arguments replace what they say of the same."""
    settings = merged(settings)
    formula = settings.pop("formula", "")
    left, _, right = formula.partition("~")
    if isinstance(surv, str):
        left, _, terms = surv.partition("~")
        if terms.strip() and covariates is not None:
            raise OptionError("The formula names the candidates already. Pass a frame as data=, not as covariates.")
    elif surv is not None:
        settings = {key: value for key, value in settings.items() if key not in ("index_date", "end_date")}
        left, settings = "", settings | as_outcome(surv).columns
    if covariates is not None or isinstance(surv, str):
        settings.pop("covariates", None)
    strata = settings.get("strata", [])
    arrays = {role: settings[role] for role in _PER_ROW if not isinstance(settings.get(role, ""), str)}
    settings |= {role: f"_{role}" for role in arrays}
    if isinstance(strata, str):
        settings["strata"] = [strata]
    elif not _are_names(strata):
        arrays["strata"], settings["strata"] = strata, ["_strata"]

    frame = None
    if _are_names(covariates):
        settings |= _naming(list(covariates), left)
    elif covariates is not None and not isinstance(covariates, str):
        frame = covariates if is_pandas(covariates) else to_arrow(covariates)
    elif covariates is None and (isinstance(surv, str) or (surv is None and formula)):
        settings["formula"] = surv or formula  # as it was written
    elif right := covariates or right:
        settings["formula"] = f"{left.strip() or _left_side(settings)} ~ {right.lstrip('~ ')}"
    if data is None and frame is None and not arrays:
        if not settings.get("table"):
            raise OptionError("Pass data=: a path, a frame or an Ibis table.")
        return None, make_study(settings)

    columns = {f"_{role}": values for role, values in arrays.items()}
    if frame is None and not columns:
        return data, make_study(settings)
    table = with_columns(data, columns, frame)
    others = [field.name for field in table.schema if field.name not in columns]
    sources = {DEFAULT_ID: "id"} if "id" in arrays and DEFAULT_ID in others else {}
    for role in sorted(arrays, key=lambda role: role not in _NEVER_NAMED):
        label = getattr(arrays[role], "name", None) if frame is None or role == "id" else None
        sources = dict.fromkeys(sources_of(table, role, others, label), role) | sources
    if settings.get("competing") is None and settings.get("event_value") is None:
        _check_statuses(table, [name for name, role in sources.items() if role == "event"])
    if sources:
        logger.info("Not candidates, since they were also passed as the outcome or beside it: %s", quoted([*sources]))
    settings["exclude"] = [*settings.get("exclude", []), *_unnamed(sources, make_study(settings))]
    if frame is not None and (data is not None or left):
        settings |= _naming(_candidates(frame, left, settings), left)
    return table, make_study(settings)


def _check_statuses(table: Any, statuses: list[str]) -> None:
    """An event such as `frame.status == 1` is held to the rule of the same comparison in a formula."""
    if hidden := next((name for name in statuses if hides_codes(table, name)), None):
        raise OptionError(
            f"The event is one of three or more values of {hidden!r}, so say what the others mean. If some mark a "
            f"competing event, such as death, pass {hidden!r} itself as the event, with event_value= and competing=. "
            'If all of them mark censoring, pass competing="none".'
        )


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


def _unnamed(sources: dict[str, str], study: Study) -> list[str]:
    """Those of the arrays' source columns that the user did not name as candidates."""
    named = [*(study.terms.covariates or []), *(name for block in study.priority.blocks for name in block.columns)]
    if study.terms.formula and sources:
        variables = Formula(study.terms.formula).terms(["(every other column)"]).variables.values()
        named += [request.name for variable in variables for request in requests(variable, "auto")]
    named = [name.casefold() for name in named]
    if used := [name for name, role in sources.items() if role in _NEVER_NAMED and name.casefold() in named]:
        raise OptionError(
            f"{quoted(used)}: the id and the outcome cannot be candidates too, and the arrays that were passed for "
            "them repeat these columns. Remove them from the list."
        )
    return [name for name in sources if name.casefold() not in named]


def _candidates(frame: Any, left: str, settings: dict[str, Any]) -> list[str]:
    """The columns of a frame of covariates that play no other part."""
    parts = {} if left else {"time": "time", "event": "event"}
    parts |= {"id": DEFAULT_ID} | {k: settings[k] for k in (*_PER_ROW, "index_date", "end_date") if k in settings}
    taken = [*parts.values(), *settings["exclude"], *settings.get("strata", [])]
    taken += Formula(f"{left} ~ .").outcome_names() if left else []
    if names := [name for name in to_arrow(frame[:0]).column_names if name.casefold() not in map(str.casefold, taken)]:
        return names
    raise OptionError("There are no candidates: the covariates hold only the outcome and the like. Add columns.")
