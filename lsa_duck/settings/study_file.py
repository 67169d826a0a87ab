"""Reading study.toml."""

import tomllib
from pathlib import Path
from typing import Any

from lsa_duck.errors import OptionError, quoted

FORMAT_VERSION = 1
_PATHS = ("long_table", "labels", "full_fit")
_OUTCOME = ("time", "event", "entry", "index_date", "end_date")
# Settings that stand in place of others.
_DISPLACES = {"time": ("index_date", "end_date"), "table": ("query",), "query": ("table",), "formula": ("covariates",)}


def read_settings(path: Path, given: dict[str, Any] | None = None) -> dict[str, Any]:
    """The file's settings, with its paths taken from its own folder, and over them the flags or keywords `given`."""
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise OptionError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    except ValueError as error:
        raise OptionError(f"{str(path)!r} is not TOML in UTF-8: {error}.") from None
    if (version := settings.pop("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise OptionError(
            f"{str(path)!r} has format version {version!r}; this lsa_duck reads version {FORMAT_VERSION}."
        )
    beside = {key: path.parent / settings[key] for key in _PATHS if isinstance(settings.get(key), str)}
    settings |= {key: str(file) for key, file in beside.items() if file.exists()}
    given = given or {}
    if "formula" in settings and "formula" not in given and (ignored := [key for key in _OUTCOME if key in given]):
        raise OptionError(
            f"The formula in {str(path)!r} names the outcome. Change it there, in place of {quoted(ignored)}."
        )
    displaced = {other for key in given for other in _DISPLACES.get(key, ())}
    return {key: value for key, value in settings.items() if key not in displaced} | given
