"""What a run found, as results.json holds it. docs/outputs.md describes the format."""

from pathlib import Path
from typing import Literal

import numpy as np
from msgspec import Struct

from lsa_duck import storage
from lsa_duck.cohort.cohort import Census, Flow
from lsa_duck.design.recipe import Recipe
from lsa_duck.spec import Study, Ties

FORMAT_VERSION = 1


class Supplied(Struct):
    """How far a user's own full-data fit lies from this cohort's."""

    score_statistic: float
    covariance_difference: float


class Part(Struct):
    """A block's fit without one part of its random split, which gives that part its offset."""

    preprocessing: Recipe
    beta: np.ndarray
    penalty: float


class Fit(Struct, kw_only=True, omit_defaults=True):
    """One sample's fit. Vectors follow the stage's candidates, with 0 for a column that the sample lacks."""

    fold: int | None  # the one held out; None for the fit to all patients
    patients: int
    events: int
    rows: int  # rows and digest: as counted by the fit's own queries
    digest: int
    preprocessing: Recipe
    converged: bool
    passes: int
    path: np.ndarray  # a row for each grid value, in original units
    # The unpenalised fit, and what adaptive LSA derives from it
    b: np.ndarray | None = None
    V: np.ndarray | None = None
    loglik: float | None = None
    statistic: float | None = None
    q: np.ndarray | None = None
    lambda_max: float | None = None
    floor: float | None = None
    floored: list[str] | None = None
    supplied: Supplied | None = None
    parts: list[Part] | None = None  # for cross-validated offsets
    # The held-out fold
    loss: np.ndarray | None = None  # one for each grid value; lower is better
    held_out: Census | None = None  # its rows and digest: as counted in the table that was scored
    unseen: dict[str, int] | None = None  # by factor, its rows at a level that training never saw

    def own(self, candidates: list[str]) -> np.ndarray:
        """The positions of this sample's columns among the candidates."""
        position = {name: j for j, name in enumerate(candidates)}
        return np.array([position[name] for name in self.preprocessing.names], dtype=int)


class Stage(Struct, kw_only=True, omit_defaults=True):
    """One cross-validated path: the whole of a run, or one block of the priority lasso."""

    solver: Literal["lsa", "exact", "unpenalised"]
    metric: Literal[
        "deviance", "grouped_deviance", "fold_deviance", "concordance", "brier"
    ]  # a concordance is stored as 1 − C
    block: str | None = None
    candidates: list[str]
    # LSA's grid is fractions of each sample's own lambda_max. An exact fit's is penalizers.
    fractions: np.ndarray | None = None
    fraction: float | None = None
    fraction_min: float | None = None
    fraction_1se: float | None = None
    penalizers: np.ndarray | None = None
    penalizer: float | None = None
    penalizer_min: float | None = None
    penalizer_1se: float | None = None
    refined: bool = False
    tie_tolerance: float
    fold_weights: np.ndarray  # in the mean loss
    mean_loss: np.ndarray
    loss_se: np.ndarray
    coefficients: np.ndarray
    folds: list[Fit]
    full: Fit

    @property
    def grid(self) -> np.ndarray:
        grid = self.fractions if self.solver == "lsa" else self.penalizers
        assert grid is not None
        return grid

    @property
    def marks(self) -> tuple[int, int, int]:
        """The grid positions of the selected value, the best one and the one-standard-error one."""
        values = (self.penalizer, self.penalizer_min, self.penalizer_1se)
        if self.solver == "lsa":
            values = (self.fraction, self.fraction_min, self.fraction_1se)
        chosen, best, one_se = (int(np.argmin(np.abs(self.grid - value))) for value in values)
        return chosen, best, one_se

    @property
    def chosen(self) -> int:
        return self.marks[0]

    @property
    def fits(self) -> list[Fit]:
        return [*self.folds, self.full]

    @property
    def losses(self) -> np.ndarray:
        return np.array([fit.loss for fit in self.folds])


class Comparison(Struct):
    """The exact penalised likelihood with LSA's adaptive penalty, at the selected fraction."""

    coefficients: np.ndarray
    largest_difference: float  # from LSA's, in standard errors
    only_lsa: list[str]
    only_exact: list[str]
    loss: np.ndarray  # a fold each
    converged: bool


class Provenance(Struct):
    extract: str
    checksum: str  # of the analysed columns' content
    versions: dict[str, str]
    seconds: dict[str, float]
    queries: int


class Results(Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    ties: Ties
    settings: Study
    provenance: Provenance
    flow: Flow
    stages: list[Stage]
    block_penalty_factors: dict[str, float | None] | None = None  # None stands for infinity
    comparison: Comparison | None = None

    @property
    def candidates(self) -> list[str]:
        return [name for stage in self.stages for name in stage.candidates]

    @property
    def coefficients(self) -> np.ndarray:
        return np.concatenate([stage.coefficients for stage in self.stages])

    def selected(self) -> list[str]:
        return [name for name, coefficient in zip(self.candidates, self.coefficients) if coefficient]

    def to_json(self) -> bytes:
        """A single stage's keys stand at the top level. The priority lasso's stages are under `blocks`."""
        content = {name: getattr(self, name) for name in self.__struct_fields__ if name != "stages"}
        content |= {"method": self.settings.method, "settings": self.settings.without_secrets()}
        if self.settings.method == "priority":
            content |= {"candidates": self.candidates, "coefficients": self.coefficients, "blocks": self.stages}
        else:
            content |= storage.to_builtins(self.stages[0])
        return storage.to_json(content)

    @classmethod
    def load(cls, path: Path) -> "Results":
        with storage.reading(path, FORMAT_VERSION) as content:
            return storage.from_builtins(content | {"stages": content.get("blocks", [content])}, cls)


def combined(stages: list[Stage], index: int) -> tuple[Recipe, np.ndarray]:
    """The columns and selected coefficients of one sample over all stages. Index -1 is the fit to all patients."""
    fits = [stage.fits[index] for stage in stages]
    recipes = [fit.preprocessing for fit in fits]
    recipe = Recipe(
        recipes[0].learned_from,
        {name: rule for recipe in recipes for name, rule in recipe.rules.items()},
        [column for recipe in recipes for column in recipe.columns],
        [name for recipe in recipes for name in recipe.set_aside],
        recipes[0].offset_mean,
    )
    rows = [stage.coefficients if fit.fold is None else fit.path[stage.chosen] for stage, fit in zip(stages, fits)]
    return recipe, np.concatenate([row[fit.own(stage.candidates)] for stage, fit, row in zip(stages, fits, rows)])
