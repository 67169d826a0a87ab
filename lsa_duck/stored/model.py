"""A fitted model with all that prediction needs, as model.json holds it."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from lsa_duck.settings.concerns import Ties
from lsa_duck.stored import storage
from lsa_duck.stored.recipe import Recipe

FORMAT_VERSION = 2

Expression = list[Any]  # see extract/expressions.py


class Input(Struct):
    """A variable as it comes from an extract."""

    expression: Expression
    kind: Literal["flag", "number", "factor", "encoded"]
    missing: str | None  # the study's choice for it


class Baseline(Struct):
    """Survival at t is exp(−cumulative_hazard(t) · exp(lp)), with lp centred on the cohort's means."""

    times: np.ndarray
    cumulative_hazard: np.ndarray
    last_time: float  # of follow-up


class Model(Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    method: str
    ties: Ties
    candidates: list[str]
    coefficients: np.ndarray  # in original units, one for each candidate
    id: str | None
    offset: Expression | None
    offset_missing: str | None = None  # the study's choice for a missing value
    inputs: dict[str, Input]
    long_columns: list[str] | None = []  # those that came from a long table; None if that is not known
    preprocessing: Recipe
    baseline: Baseline
    centred: bool  # whether the reported lp is centred; the priority lasso's is not
    versions: dict[str, str]

    @property
    def beta(self) -> np.ndarray:
        """The coefficients of the preprocessing's columns."""
        by_name = dict(zip(self.candidates, self.coefficients))
        return np.array([by_name[name] for name in self.preprocessing.names])

    @classmethod
    def load(cls, path: Path) -> "Model":
        with storage.reading(path, [_from_version_1]) as content:
            return storage.from_builtins(content, cls)


def _from_version_1(content: dict[str, Any]) -> None:
    """It did not record which columns came from a long table."""
    content["long_columns"] = None
