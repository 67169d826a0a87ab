"""A study's settings as the page lists them, and as the command that repeats its run."""

import json
import shlex
from typing import Any, NamedTuple

from lsa_duck.settings.declaration import Setting, listed
from lsa_duck.settings.study import SETTINGS, Study, make_study


class Repeat(NamedTuple):
    words: list[str]  # quoted for a shell
    study_toml: str  # empty if the flags suffice


def settings(study: Study) -> list[tuple[str, str, bool]]:
    """Each setting that is set and that the method reads: its name, its value, and whether that is not the default."""
    changed, unused = _changed(study), study.unused()
    values = study.public() | ({"query": "given; not shown"} if study.source.query else {})
    return [
        (name, value if isinstance(value, str) else _toml(value), name in changed)
        for name, value in values.items()
        if name not in unused and value not in (None, [], {})
    ]


def repeat(command: list[str], study: Study) -> Repeat:
    words, lines = list(command), []
    for name, value in _changed(study).items():
        if SETTINGS[name].form != "table" and (spelled := _spelled(SETTINGS[name], value)):
            words += spelled
        else:
            lines.append(f"{name} = {_toml(value)}")
    return Repeat([*map(shlex.quote, words), *["--config", "study.toml"] * bool(lines)], "\n".join(lines))


def _changed(study: Study) -> dict[str, Any]:
    # A run stores the method that it took. Only with a long table could that have been another.
    defaults = make_study({} if study.source.long_table else {"method": "lsa"}).public()
    return {name: value for name, value in study.public().items() if value != defaults[name]}


def _spelled(flag: Setting, value: Any) -> list[str]:
    """A setting as command-line words; none if the flag would not read it back."""
    name = flag.flag
    if not flag.metavar:
        return [f"--{name}" if value else f"--no-{name}"]
    if isinstance(value, list):
        items = list(map(str, value))
        return [f"--{name}", ",".join(items)] if items and listed([",".join(items)]) == items else []
    return [] if isinstance(value, bool) else [f"--{name}", str(value)]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_toml(key)} = {_toml(item)}" for key, item in value.items() if item is not None)
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
