"""Which columns of a frame play another part, and so are no candidates, when arrays are passed beside it."""

import logging
from typing import Any

from lsa_duck.api.keywords import PER_ROW, column_of
from lsa_duck.api.rows import hides_codes, sources_of
from lsa_duck.errors import OptionError, quoted
from lsa_duck.extract.arrays import to_arrow
from lsa_duck.extract.expressions import requests
from lsa_duck.extract.formula import Formula
from lsa_duck.settings.concerns import DEFAULT_ID
from lsa_duck.settings.study import Study, make_study

logger = logging.getLogger(__name__)

_NEVER_NAMED = ("time", "event", "id")  # The others may be candidates too, if the user names them.


def excluded(table: Any, arrays: dict[str, Any], settings: dict[str, Any], *, has_frame: bool) -> list[str]:
    """The setting `exclude`, with the columns from which the `arrays` were made. `table` has both."""
    others = [field.name for field in table.schema if field.name not in map(column_of, arrays)]
    sources = {DEFAULT_ID: "id"} if "id" in arrays and DEFAULT_ID in others else {}
    for role in sorted(arrays, key=lambda role: role not in _NEVER_NAMED):
        label = getattr(arrays[role], "name", None) if not has_frame or role == "id" else None
        sources = dict.fromkeys(sources_of(table, role, others, label), role) | sources
    if settings.get("competing") is None and settings.get("event_value") is None:
        _check_statuses(table, [name for name, role in sources.items() if role == "event"])
    if sources:
        logger.info("Not candidates, since they were also passed as the outcome or beside it: %s", quoted([*sources]))
    return [*settings.get("exclude", []), *_unnamed(sources, make_study(settings))]


def _check_statuses(table: Any, statuses: list[str]) -> None:
    """An event such as `frame.status == 1` is held to the rule of the same comparison in a formula."""
    if hidden := next((name for name in statuses if hides_codes(table, name)), None):
        raise OptionError(
            f"The event is one of three or more values of {hidden!r}, so say what the others mean. If some mark a "
            f"competing event, such as death, pass {hidden!r} itself as the event, with event_value= and competing=. "
            'If all of them mark censoring, pass competing="none".'
        )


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


def candidates(frame: Any, left: str, settings: dict[str, Any]) -> list[str]:
    """The columns of a frame of covariates that play no other part."""
    parts = {} if left else {"time": "time", "event": "event"}
    parts |= {"id": DEFAULT_ID} | {k: settings[k] for k in (*PER_ROW, "index_date", "end_date") if k in settings}
    taken = [*parts.values(), *settings["exclude"], *settings.get("strata", [])]
    taken += Formula(f"{left} ~ .").outcome_names() if left else []
    if names := [name for name in to_arrow(frame[:0]).column_names if name.casefold() not in map(str.casefold, taken)]:
        return names
    raise OptionError("There are no candidates: the covariates hold only the outcome and the like. Add columns.")
