"""A caller's keywords as settings."""

from pathlib import Path
from typing import Any

from lsa_duck.errors import OptionError
from lsa_duck.settings.study_file import read_settings


def merged(keywords: dict[str, Any]) -> dict[str, Any]:
    """`keywords` has the keys of study.toml, and `config` for such a file. None leaves a default in place."""
    settings = {key: value for key, value in keywords.items() if value is not None}
    settings = (read_settings(Path(settings.pop("config"))) if "config" in settings else {}) | settings
    if factors := settings.pop("penalty_factors", None):
        if not hasattr(factors, "items"):
            raise OptionError("penalty_factors maps a column's name to its factor, as in {'age': 0}.")
        columns = settings.get("columns", {})
        settings["columns"] = columns | {n: columns.get(n, {}) | {"penalty_factor": f} for n, f in factors.items()}
    return settings
