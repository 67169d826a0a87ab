"""What a run found, as results.json holds it. docs/command-line.md describes the format."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from msgspec import Struct, structs

from lsa_duck.settings.concerns import Ties
from lsa_duck.settings.study import METHODS, Study, make_study
from lsa_duck.stored import storage
from lsa_duck.stored.counts import Census, Flow
from lsa_duck.stored.recipe import Recipe

FORMAT_VERSION = 2

Solver = Literal["lsa", "exact", "unpenalised"]
Metric = Literal["deviance", "grouped_deviance", "fold_deviance", "concordance", "brier"]


class Supplied(Struct):
    """How far a user's own full-data fit lies from this cohort's."""

    score_statistic: float
    covariance_difference: float


class OffsetFit(Struct):
    """A block's fit without one part of its random split, which gives that part its offset."""

    preprocessing: Recipe
    beta: np.ndarray
    penalty: float
    # For an LSA or unpenalised block, over the same columns as beta
    b: np.ndarray | None = None
    V: np.ndarray | None = None
    patients: int = 0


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
    # Of a path over codes, for each row: how far a score may lie from its optimality condition, as a share of the
    # penalizer times the sample's weight and the column's scale
    tolerances: np.ndarray | None = None
    # The unpenalised fit, and what adaptive LSA derives from it
    b: np.ndarray | None = None
    V: np.ndarray | None = None  # model-based
    robust_V: np.ndarray | None = None  # of the fit to all patients, if they have weights or clusters
    loglik: float | None = None
    statistic: float | None = None
    q: np.ndarray | None = None
    lambda_max: float | None = None
    floor: float | None = None
    floored: list[str] | None = None
    supplied: Supplied | None = None
    parts: list[OffsetFit] | None = None  # for cross-validated offsets
    # The held-out fold
    loss: np.ndarray | None = None  # one for each grid value; lower is better
    held_out: Census | None = None  # its rows and digest: as counted in the table that was scored
    unseen: dict[str, int] | None = None  # by factor, its rows at a level that training never saw

    @property
    def covariance(self) -> np.ndarray | None:
        """That of `b` from which every interval is drawn."""
        return self.V if self.robust_V is None else self.robust_V

    def positions(self, candidates: list[str]) -> np.ndarray:
        """The positions of this sample's columns among the candidates."""
        position = {name: j for j, name in enumerate(candidates)}
        return np.array([position[name] for name in self.preprocessing.names], dtype=int)


class Choice(Struct):
    """Values of a stage's grid."""

    selected: float
    best: float
    one_se: float  # the strongest penalty within a standard error of the best


class Stage(Struct, kw_only=True, omit_defaults=True):
    """One cross-validated path: the whole of a run, or one block of the priority lasso."""

    solver: Solver
    metric: Metric  # a concordance is stored as 1 − C
    block: str | None = None
    candidates: list[str]
    grid: np.ndarray  # descending
    choice: Choice
    refined: bool = False
    stopped: str | None = None  # why a path over codes ends before its grid's end
    tie_tolerance: float
    fold_weights: np.ndarray  # in the mean loss
    mean_loss: np.ndarray
    loss_se: np.ndarray
    coefficients: np.ndarray
    folds: list[Fit]
    full: Fit

    @property
    def grid_name(self) -> str:
        return _grid_keys(self.solver)[1]

    @property
    def is_whole(self) -> bool:
        """Whether its arrays have the shapes of one grid and one list of candidates."""
        steps, width = self.grid.size, len(self.candidates)
        shapes: list[tuple[Any, tuple[int, ...]]] = [
            (array, (steps,)) for array in (self.grid, self.mean_loss, self.loss_se)
        ]
        shapes += [(self.coefficients, (width,)), (self.fold_weights, (len(self.folds),))]
        for fit in self.fits:
            shapes += [(fit.path, (steps, width)), (fit.loss, (steps,)), (fit.tolerances, (steps,))]
            shapes += [(fit.b, (width,)), (fit.q, (width,))]
            shapes += [(fit.V, (width, width)), (fit.robust_V, (width, width))]
        named = all(set(fit.preprocessing.names) <= set(self.candidates) for fit in self.fits)
        scored = len(self.folds) > 1 and all(fit.loss is not None for fit in self.folds)
        return steps > 0 and named and scored and all(array is None or array.shape == shape for array, shape in shapes)

    @property
    def marks(self) -> tuple[int, int, int]:
        """The grid positions of the selected value, the best one and the one-standard-error one."""
        chosen, best, one_se = (int(np.argmin(np.abs(self.grid - value))) for value in structs.astuple(self.choice))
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
    competing: "Results | None" = None  # the same study of all competing events together, on the same folds
    method_reason: str | None = None  # a sentence, if the study named no method and has a long table
    code_columns: list[str] = []  # the codes that were made columns once the folds were known
    labels: dict[str, str] = {}  # of the candidates that are codes

    @property
    def candidates(self) -> list[str]:
        return [name for stage in self.stages for name in stage.candidates]

    @property
    def coefficients(self) -> np.ndarray:
        return np.concatenate([stage.coefficients for stage in self.stages])

    @property
    def title(self) -> str:
        """The method, for a reader."""
        return METHODS[self.settings.choice.method].title

    def selected(self) -> list[str]:
        return [name for name, coefficient in zip(self.candidates, self.coefficients) if coefficient]

    def to_json(self) -> bytes:
        return storage.to_json(self._public())

    @classmethod
    def load(cls, path: Path) -> "Results":
        with storage.reading(path, [_from_version_1]) as content:
            return cls._from_public(content)

    def _public(self) -> dict[str, Any]:
        """A single stage's keys stand at the top level. The priority lasso's stages are under `blocks`."""
        content = structs.asdict(self) | {"method": self.settings.choice.method, "settings": self.settings.public()}
        content["competing"] = self.competing and self.competing._public()
        stages = [_with_public_keys(stage) for stage in self.stages]
        del content["stages"]
        blocks = {"candidates": self.candidates, "coefficients": self.coefficients, "blocks": stages}
        return content | (blocks if self.stages[0].block is not None else stages[0])

    @classmethod
    def _from_public(cls, content: dict[str, Any]) -> "Results":
        parts = {
            "stages": [_with_one_grid(stage) for stage in content.get("blocks", [content])],
            "settings": make_study(content["settings"]),
            "competing": content.get("competing") and cls._from_public(content["competing"]),
        }
        results = storage.from_builtins(content | parts, cls)
        if not results.stages or not all(stage.is_whole for stage in results.stages):
            raise ValueError("its grids, columns and coefficients differ in length")
        return results


def _from_version_1(content: dict[str, Any]) -> None:
    """Then every code of a long table was a column, however rare, and 0 without a row. Other statuses were censored."""
    content["settings"]["competing"] = "none"
    content["settings"]["min_prevalence"] = 0.0
    content["code_columns"] = content["candidates"] if content["settings"].get("long_table") else []
    content["settings"]["absent"] = "zero" if content["settings"].get("long_table") else None


def _grid_keys(solver: str) -> list[str]:
    """LSA's grid is fractions of each sample's own lambda_max. An exact fit's is penalizers."""
    name = "fraction" if solver == "lsa" else "penalizer"
    return [f"{name}s", name, f"{name}_min", f"{name}_1se"]


def _with_public_keys(stage: Stage) -> dict[str, Any]:
    """A path over codes is stored sparsely: for each row, the positions and values of what is not 0."""
    sparse = stage.full.tolerances is not None
    fits = [structs.replace(fit, path=_sparse(fit.path)) if sparse else fit for fit in stage.fits]
    content = storage.to_builtins(structs.replace(stage, folds=fits[:-1], full=fits[-1]))
    return dict(zip(_grid_keys(stage.solver), [content.pop("grid"), *content.pop("choice").values()])) | content


def _with_one_grid(content: dict[str, Any]) -> dict[str, Any]:
    grid, *choice = (content[key] for key in _grid_keys(content["solver"]))
    *folds, full = (_with_dense_path(fit, len(content["candidates"])) for fit in [*content["folds"], content["full"]])
    return content | {"grid": grid, "choice": dict(zip(Choice.__struct_fields__, choice)), "folds": folds, "full": full}


def _sparse(path: np.ndarray) -> Any:
    return [{"positions": np.flatnonzero(row), "values": row[row != 0]} for row in path]


def _with_dense_path(fit: dict[str, Any], width: int) -> dict[str, Any]:
    if not isinstance(fit["path"][0], dict):
        return fit
    path = np.zeros((len(fit["path"]), width))
    for row, stored in zip(path, fit["path"]):
        if len(stored["positions"]) != len(stored["values"]) or min(stored["positions"], default=0) < 0:
            raise ValueError("a path's positions and values do not pair up")
        row[stored["positions"]] = stored["values"]
    return fit | {"path": path}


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
        {name: reason for recipe in recipes for name, reason in recipe.reasons.items()},
        [name for recipe in recipes for name in recipe.forced],
        [term for recipe in recipes for term in recipe.whole_terms],
        sum(recipe.rare_codes for recipe in recipes),
    )
    rows = [stage.coefficients if fit.fold is None else fit.path[stage.chosen] for stage, fit in zip(stages, fits)]
    return recipe, np.concatenate([row[fit.positions(stage.candidates)] for stage, fit, row in zip(stages, fits, rows)])
