"""A fitted model with all that prediction needs, as model.json holds it."""

from pathlib import Path
from typing import Literal

import numpy as np
from msgspec import Struct

from lsa_duck import storage
from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.expressions import Expression
from lsa_duck.design.recipe import Recipe
from lsa_duck.spec import Study, Ties

FORMAT_VERSION = 1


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
        with storage.reading(path, FORMAT_VERSION) as content:
            return storage.from_builtins(content, cls)


def make_model(
    cohort: Cohort,
    study: Study,
    recipe: Recipe,
    coefficients: dict[str, float],
    baseline: tuple[np.ndarray, np.ndarray],
    versions: dict[str, str],
) -> Model:
    return Model(
        method=study.method,
        ties=study.ties,
        candidates=list(coefficients),
        coefficients=np.array(list(coefficients.values())),
        id=cohort.roles["patient"][1] if "patient" in cohort.roles else None,
        offset=cohort.roles.get("shift"),
        offset_missing=study.missing,
        inputs={name: Input(v.expression, v.kind, v.settings.missing) for name, v in cohort.variables.items()},
        preprocessing=recipe,
        baseline=Baseline(*baseline, cohort.last_time),
        centred=study.method != "priority",
        versions=versions,
    )
