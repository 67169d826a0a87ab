"""Reading study.toml."""

import tomllib
from pathlib import Path
from typing import Any

from lsa_duck.errors import OptionError

FORMAT_VERSION = 1
_PATHS = ("long_table", "full_fit")


def read_settings(path: Path) -> dict[str, Any]:
    """The file's settings, with its paths taken from its own folder."""
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise OptionError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    except ValueError as error:
        raise OptionError(f"{str(path)!r} is not TOML in UTF-8: {error}.") from None
    if (version := settings.pop("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise OptionError(f"{str(path)!r} has format version {version}; this lsa_duck reads version {FORMAT_VERSION}.")
    beside = {key: path.parent / settings[key] for key in _PATHS if isinstance(settings.get(key), str)}
    return settings | {key: str(file) for key, file in beside.items() if file.exists()}
