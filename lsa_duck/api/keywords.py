"""A caller's keywords as settings. None stands for a keyword that was not given, and so overrides nothing."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from lsa_duck.errors import OptionError
from lsa_duck.settings.declaration import Concern
from lsa_duck.settings.study import SETTINGS, picked
from lsa_duck.settings.study_file import read_settings

Function = TypeVar("Function", bound=Callable[..., Any])

# Keywords that follow the tools which the classes stand in for.
SYNONYMS = {
    "k": "folds",
    "nfolds": "folds",
    "foldid": "fold_column",
    "lambdas": "penalizers",
    "cvoffsetnfolds": "cvoffset_folds",
    "penalty": "encoder_penalty",
    "sample_weight": "weights",
}
KEYWORDS = (*SETTINGS, "config", "penalty_factors")
# Settings that may come as an array with a value for each row
PER_ROW = ("entry", "time", "event", "weights", "offset", "id", "fold_column", "cluster")
DROP_A_FEW = {"missing": "drop", "max_dropped": 0.1}


def given(**keywords: Any) -> dict[str, Any]:
    return {SYNONYMS.get(name, name): value for name, value in keywords.items() if value is not None}


def column_of(role: str) -> str:
    """The name of the column that a setting's array becomes."""
    return f"_{role}"


def as_names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def merged(keywords: dict[str, Any]) -> dict[str, Any]:
    """The settings of the keyword `config`, which is a study.toml, and over them the other keywords."""
    settings = given(**keywords)
    config, factors = settings.pop("config", None), settings.pop("penalty_factors", None)
    settings = read_settings(Path(config), settings) if config else settings
    if factors is not None:
        if not hasattr(factors, "items"):
            raise OptionError("penalty_factors maps a column's name to its factor, as in {'age': 0}.")
        columns = settings.get("columns", {})
        settings["columns"] = columns | {n: columns.get(n, {}) | {"penalty_factor": f} for n, f in factors.items()}
    return settings


def with_settings(*wanted: type[Concern] | str) -> Callable[[Function], Function]:
    """Show a function's `**settings`, in `help` and in a notebook's completions, as these settings' typed keywords."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *named, rest = signature.parameters.values()
        keywords = [
            inspect.Parameter(
                setting.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=setting.type | None
            )
            for setting in picked(*wanted)
            if setting.name not in signature.parameters
        ]
        function.__signature__ = signature.replace(parameters=[*named, *keywords, rest])  # type: ignore[attr-defined]
        return function

    return decorate
