"""Finished Cox fits, kept in the run's folder under a key made of all that they depend on."""

import hashlib
from pathlib import Path
from typing import TypeVar

import msgspec

from lsa_duck import __version__
from lsa_duck.design.build import Design
from lsa_duck.methods.problem import Problem
from lsa_duck.methods.progress import log
from lsa_duck.stored import storage

Stored = TypeVar("Stored")


class Cache:
    def __init__(self, folder: Path, problem: Problem) -> None:
        cohort = problem.cohort
        self._folder = folder
        # The folds' digests tell who is in each.
        variables = [(v.name, v.expression, v.settings) for v in cohort.variables.values()]
        settings = [problem.table.ties, problem.terms.encoder_penalty]
        self._common = [__version__, cohort.checksum, cohort.roles, variables, cohort.folds, settings]

    def get(self, design: Design, kind: type[Stored]) -> Stored | None:
        """None if there is no entry, or if it is not just what was put under this key."""
        name = self._name(design)
        try:
            entry = msgspec.json.decode((self._folder / name).read_bytes(), type=dict)
            if entry.pop("seal", None) == _digest(name, entry):
                return storage.from_builtins(entry, kind)
        except FileNotFoundError:
            return None
        except (OSError, ValueError, msgspec.DecodeError):
            pass
        log.warning("A fit in %s is damaged, and will be fitted again.", self._folder)
        return None

    def put(self, design: Design, summary: object) -> None:
        name, entry = self._name(design), storage.to_builtins(summary)
        storage.write_files(self._folder, {name: storage.to_json(entry | {"seal": _digest(name, entry)})})

    def _name(self, design: Design) -> str:
        return f"{_digest(self._common, design.recipe.learned_from, design.recipe.names)}.json"


def _digest(*values: object) -> str:
    return hashlib.sha256(storage.to_json(values)).hexdigest()[:32]
