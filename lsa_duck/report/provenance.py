"""Where a run came from and how to repeat it, with no password and no patient."""

import hashlib
import json
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from lsa_duck.cohort import simulate
from lsa_duck.extract.table import Extract
from lsa_duck.settings.declaration import Setting, listed
from lsa_duck.settings.study import SETTINGS, Study, bare_address, make_study

QUERY = "YOUR QUERY"  # A query may hold ids or dates.
MOST_FILES = 4  # named one by one: a partitioned folder's names can hold ids or dates too


class Repeat(NamedTuple):
    command: str
    study_toml: str  # empty if the flags suffice


def describe(extract: Extract, study: Study) -> str:
    description = extract.description.replace(study.source.query, QUERY) if study.source.query else extract.description
    return bare_address(description)


def file_digests(files: list[Path]) -> list[tuple[str, str]]:
    """Each file's name and SHA-256. Many files share one: that of their sorted digests, a line each."""
    digests = []
    for path in files:
        with path.open("rb") as file:
            digests.append((path.name, hashlib.file_digest(file, "sha256").hexdigest()))
    if len(digests) <= MOST_FILES:
        return digests
    lines = "".join(sorted(f"{digest}\n" for _, digest in digests))
    return [(f"the sorted digests of {len(digests):,} files, a line each", hashlib.sha256(lines.encode()).hexdigest())]


def settings(study: Study) -> list[tuple[str, str, bool]]:
    """Every setting's name, its value, and whether that is not the default."""
    changed = _changed(study)
    values = _public(study) | ({"query": "given; not shown"} if study.source.query else {})
    return [
        (
            name,
            "not set" if value in (None, [], {}) else value if isinstance(value, str) else _toml(value),
            name in changed,
        )
        for name, value in values.items()
    ]


def repeat(extract: Extract, study: Study) -> Repeat:
    words, lines = ["python", "-m", "lsa_duck", "report", *_argument(extract, study)], []
    for name, value in _changed(study).items():
        if SETTINGS[name].form != "table" and (spelled := _spelled(SETTINGS[name], value)):
            words += spelled
        else:
            lines.append(f"{name} = {_toml(value)}")
    return Repeat(shlex.join(words + ["--config", "study.toml"] * bool(lines)), "\n".join(lines))


def timings(seconds: dict[str, float]) -> list[tuple[str, float]]:
    """The steps' names are progress messages, which may count patients."""
    counted = re.compile(r"\d (patient|event|row)")
    return [(f"{step.split()[0]} the cohort" if counted.search(step) else step, took) for step, took in seconds.items()]


def _argument(extract: Extract, study: Study) -> list[str]:
    if extract.description == simulate.DESCRIPTION:
        return []
    # A description starts with the file, folder or pattern as it was given, unless it names a table or a frame.
    given = describe(extract, study).partition(", with covariates from ")[0]
    if extract.files and (study.source.table or study.source.query):
        return [str(extract.files[0])]
    if "://" in given or (extract.files and (Path(given).exists() or re.search(r"[*?[]", given))):
        return [given]
    return [] if study.source.table and study.engine.engine == "spark" else ["EXTRACT"]


def _public(study: Study) -> dict[str, Any]:
    return study.public() | ({"query": QUERY} if study.source.query else {})


def _changed(study: Study) -> dict[str, Any]:
    defaults = _public(make_study({}))
    return {name: value for name, value in _public(study).items() if value != defaults[name]}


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
