"""Finished Cox fits, kept in the run's folder under a key made of all that they depend on."""

import hashlib
from pathlib import Path
from typing import TypeVar

import msgspec

from lsa_duck import __version__
from lsa_duck.design.build import Design
from lsa_duck.methods.problem import Problem
from lsa_duck.stored import storage

Stored = TypeVar("Stored")


class Cache:
    def __init__(self, folder: Path, problem: Problem) -> None:
        cohort, study = problem.cohort, problem.study
        self._folder = folder
        self._common = [
            __version__,
            cohort.checksum,
            cohort.roles,
            [(v.name, v.expression, v.settings) for v in cohort.variables.values()],
            cohort.terms,
            cohort.folds,
            [
                study.folds.seed,
                study.folds.stratified,
                study.outcome.ties,
                study.terms.missing,
                study.terms.min_events,
                study.terms.encoder_penalty,
            ],
        ]

    def get(self, design: Design, kind: type[Stored]) -> Stored | None:
        try:
            return storage.from_builtins(msgspec.json.decode((self._folder / self._name(design)).read_bytes()), kind)
        except (OSError, msgspec.DecodeError):
            return None

    def put(self, design: Design, summary: object) -> None:
        storage.write_files(self._folder, {self._name(design): storage.to_json(summary)})

    def _name(self, design: Design) -> str:
        key = storage.to_json([self._common, design.recipe.learned_from, design.recipe.names])
        return f"{hashlib.sha256(key).hexdigest()[:32]}.json"
