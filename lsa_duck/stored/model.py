"""A fitted model with all that prediction needs, as model.json holds it."""

import hashlib
import math
from pathlib import Path
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from lsa_duck.settings.concerns import OutcomeSettings, Ties
from lsa_duck.stored import storage
from lsa_duck.stored.characteristics import Characteristics
from lsa_duck.stored.recipe import Component, Recipe

FORMAT_VERSION = 2

Expression = list[Any]  # see extract/expressions.py


class Input(Struct):
    """A variable as it comes from an extract."""

    expression: Expression
    kind: Literal["flag", "number", "factor", "encoded"]
    missing: str | None  # the study's choice for it


class Baseline(Struct, omit_defaults=True):
    """Survival at t is exp(−cumulative_hazard(t) · exp(lp)), with lp centred on the cohort's means."""

    times: np.ndarray
    cumulative_hazard: np.ndarray
    last_time: float  # of follow-up
    strata: np.ndarray | None = None  # for each time, a position in `Strata.labels`; sorted by that, and then by time


class Strata(Struct):
    """The groups of patients that have a baseline of their own. One without events has no time in the baseline."""

    expression: Expression  # gives a row's label
    labels: list[str]
    last_times: np.ndarray  # of each one's follow-up


class Outcome(Struct):
    """How the training data's outcome was read, so that new patients' can be."""

    settings: OutcomeSettings
    roles: dict[str, Expression]  # as extract/roles.py made them of those settings and of the formula


class Reading(Struct, frozen=True, omit_defaults=True):
    """Those of the training data's source settings that new data are read with too."""

    decimal: Literal[".", ","] | None = None
    long_columns: list[str] | None = None
    absent: Literal["zero", "missing"] | None = None


class LongTable(Struct):
    """What else is known of the long table that the training data had."""

    header: list[str]  # its person, code and any value
    measured: list[str]  # those of the model's codes that stay rows and had values other than 0 and 1
    valueless: list[str]  # those of its codes, rows or columns, for which a row without a value means 1
    twins: list[int]  # of each code that was told apart from a like one of the model's: see predict/look_alikes.py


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
    # The columns that came from a long table, and what a pair without a row meant. None if that is not known.
    long_columns: dict[str, str | None] | None
    long_table: LongTable | None = None
    labels: dict[str, str] = {}  # of the inputs and columns that are codes
    reading: Reading = Reading()
    seen_levels: dict[str, list[int]] = {}  # by factor, each level's `level_digest`: a rare one is not written out
    preprocessing: Recipe
    baseline: Baseline
    centred: bool  # whether the reported lp is centred; the priority lasso's is not
    versions: dict[str, str]
    strata: Strata | None = None
    # Of the training cohort. Format version 1 has none of the three.
    outcome: Outcome | None = None
    patients: int | None = None
    events: int | None = None
    competing: "Model | None" = None  # the cause-specific model of all competing events together
    characteristics: Characteristics | None = None  # of the training sample

    @property
    def causes(self) -> list["Model"]:
        """The model of the event, and that of the competing events if there is one."""
        return [self, self.competing] if self.competing else [self]

    @property
    def event_times(self) -> np.ndarray:
        """Those of any cause and stratum: the times of a whole curve."""
        return np.unique(np.concatenate([cause.baseline.times for cause in self.causes]))

    @property
    def beta(self) -> np.ndarray:
        """The coefficients of the preprocessing's columns."""
        by_name = dict(zip(self.candidates, self.coefficients))
        return np.array([by_name[name] for name in self.preprocessing.names])

    @classmethod
    def load(cls, path: Path) -> "Model":
        with storage.reading(path, [_from_version_1]) as content:
            model = storage.from_builtins(content, cls)
            if fault := next((f for cause in model.causes for f, holds in _faults(cause).items() if holds), None):
                raise ValueError(fault)
            return model


def level_digest(level: str) -> int:
    """What the macro sql.digest gives."""
    return int(hashlib.md5(level.encode(), usedforsecurity=False).hexdigest()[:15], 16)


def _faults(model: Model) -> dict[str, bool]:
    """The ways in which a file of the right types can still be no model."""
    recipe, times, hazard = model.preprocessing, model.baseline.times, model.baseline.cumulative_hazard
    if model.coefficients.shape != (len(set(model.candidates)),) or len(model.candidates) != len(model.coefficients):
        return {"its candidates and coefficients do not pair up": True}
    if times.ndim != 1 or times.shape != hazard.shape or not times.size:
        return {"the baseline's times and hazards do not pair up": True}
    if not _strata_fit(model):
        return {"its strata and its baseline do not pair up": True}
    starts = np.diff(np.zeros(len(times)) if model.baseline.strata is None else model.baseline.strata, prepend=-1) > 0
    selected = {name for name, coefficient in zip(model.candidates, model.coefficients) if coefficient}
    names = set(recipe.names)
    expressions = [source.expression for source in model.inputs.values()] + [model.offset] * (model.offset is not None)
    expressions += [model.strata.expression] if model.strata else []
    expressions += model.outcome.roles.values() if model.outcome else []
    return {
        "a coefficient or the baseline is not a number": not np.isfinite([*model.coefficients, *times, *hazard]).all(),
        "the baseline hazard does not rise with time": bool(
            (np.diff(times) <= 0)[~starts[1:]].any()
            or (np.where(starts, hazard, np.diff(hazard, prepend=0)) < -1e-9 * abs(hazard)).any()
        ),
        "the model of its competing events is of another study": model.competing is not None
        and (model.competing.competing is not None or _shared(model.competing) != _shared(model)),
        "its candidates are not the columns of its preprocessing": len(names) < len(recipe.names)
        or not selected <= names <= set(model.candidates),
        "a column of its preprocessing does not fit its inputs": not all(
            column.parts and all(_fits(part, model) for part in column.parts) for column in recipe.columns
        ),
        "a code is named for another, or is a part of a product": any(
            part.kind == "code" and (len(column.parts), part.variable) != (1, column.name)
            for column in recipe.columns
            for part in column.parts
        ),
        "its outcome is incomplete": model.outcome is not None and not {"stop", "event"} <= {*model.outcome.roles},
        "an input is not an expression": not all(map(_is_expression, expressions)),
        "a long table's column has no known meaning": not {*(model.long_columns or {}).values()}
        <= {"zero", "missing", None},
        "a level's digest is out of range": any(not 0 <= d < 2**60 for ds in model.seen_levels.values() for d in ds),
    }


def _strata_fit(model: Model) -> bool:
    strata, positions = model.strata, model.baseline.strata
    if strata is None or positions is None:
        return strata is None and positions is None
    return bool(
        positions.shape == model.baseline.times.shape
        and strata.last_times.shape == (len(strata.labels),) == (len(set(strata.labels)),)
        and np.isin(positions, np.arange(len(strata.labels))).all()
        and (np.diff(positions) >= 0).all()
        and np.isfinite(strata.last_times).all()
    )


def _shared(model: Model) -> Any:
    """What the models of both causes have in common."""
    return storage.to_builtins([model.id, model.offset, model.strata, model.baseline.last_time, model.inputs])


def _fits(part: Component, model: Model) -> bool:
    if part.kind == "code":
        return bool(model.id and model.long_table) and (model.long_columns or {}).get(part.variable) == "zero"
    if part.variable not in model.inputs:
        return False
    kind, rule = model.inputs[part.variable].kind, model.preprocessing.rule(part.variable)
    if part.kind in ("level", "other"):
        return kind == "factor" and bool(rule.levels) and (part.kind == "other" or part.level in (rule.levels or []))
    knots = rule.knots or []
    if part.kind == "spline" and not (1 <= (part.basis or 0) <= len(knots) - 2 and (np.diff(knots) > 0).all()):
        return False
    if part.kind == "encoding":
        return kind == "encoded" and rule.encoding is not None
    return kind in ("flag", "number") and (rule.low is None) == (rule.high is None) and rule.encoding is None


def _is_expression(node: Any) -> bool:
    match node:
        case ["column" | "text", str()]:
            return True
        case ["number", int() | float() as number]:
            return math.isfinite(number)
        case [str(operation), *arguments] if arguments and operation not in ("column", "text", "number"):
            return all(map(_is_expression, arguments))
    return False


def _from_version_1(content: dict[str, Any]) -> None:
    """It did not record which columns came from a long table."""
    content["long_columns"] = None
