"""A fitted model's linear predictor as a plain SQL column, for offsets, metrics and prediction alike."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from msgspec import structs

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.lookups import encoding_lookups, look_up
from lsa_duck.design.recipe import column_sql
from lsa_duck.engine.arrangement import Sparse
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.entries import CodeTable
from lsa_duck.risk.entries import add_code_sums
from lsa_duck.risk.linear import with_sums
from lsa_duck.risk.matrix import Predictor
from lsa_duck.stored.recipe import Recipe

Fitted = tuple[Recipe, np.ndarray]  # the coefficients follow the recipe's columns


def with_predictors(
    cohort: Cohort, models: list[Fitted], stem: str, *, cross_fitted: bool = True
) -> tuple[Cohort, list[str]]:
    """The cohort with an unstored column for each model, and those columns' names, which are new at every call.

    Each is (x − mean)' beta, plus the centred offset if the cohort has one. If `cross_fitted`, as in the fit,
    a training fold's rows take an encoding that was learned without them.
    """
    columns = {name: variable.column for name, variable in cohort.variables.items()}
    folds = list(cohort.folds) if cross_fitted else None
    rows, names = add_predictors(
        cohort.engine,
        cohort.rows,
        columns,
        models,
        stem,
        folds=folds,
        shifted="shift" in cohort.roles,
        codes=cohort.codes,
    )
    return replace(cohort, rows=rows), names


def add_predictors(
    engine: Engine,
    rows: Relation,
    columns: dict[str, str],
    models: list[Fitted],
    stem: str,
    *,
    folds: list[int] | None,
    shifted: bool,
    codes: CodeTable | None = None,
) -> tuple[Relation, list[str]]:
    """`columns` names each variable's column of `rows`, and the offset is `shift` if `shifted`.

    With `codes`, the rows have `person`. The sums of code columns are stored, and a code that the table lacks is 0.
    """
    unique, kept = engine.name(stem), [selected(*model) for model in models]
    lookups, inputs = encoding_lookups([recipe for recipe, _ in kept], columns, folds, f"{unique}_")
    places = {name: place for place, name in enumerate(codes.names)} if codes else {}
    predictors, coded = {}, {}
    for m, ((recipe, beta), sources) in enumerate(zip(kept, inputs)):
        slopes = defaultdict(float, {"shift": 1.0} if shifted else {})
        for column, slope in zip(recipe.columns, beta):
            if not column.is_code:
                slopes[column_sql(engine, column, recipe, sources)] += slope
        if known := {places[c.name]: b for c, b in zip(recipe.columns, beta) if c.is_code and c.name in places}:
            coded[f"{unique}_codes_{m}"] = Sparse(np.array(list(known)), np.array(list(known.values())))
            slopes[f"{unique}_codes_{m}"] = 1.0
        predictors[f"{unique}_{m}"] = Predictor(None, slopes=slopes, constant=-centre(recipe, beta))
    if codes and coded:
        rows = add_code_sums(engine, rows, codes.entries, codes.valued, coded)
    return with_sums(engine, look_up(engine, rows, lookups), ["*"], predictors), list(predictors)


def selected(recipe: Recipe, beta: np.ndarray) -> Fitted:
    """The same model without its columns of coefficient 0, or the rules that only they need."""
    columns = [column for column, b in zip(recipe.columns, beta, strict=True) if b]
    rules = {
        part.variable: recipe.rule(part.variable) for column in columns if not column.is_code for part in column.parts
    }
    return structs.replace(recipe, columns=columns, rules=rules), beta[beta != 0]


def centre(recipe: Recipe, beta: np.ndarray) -> float:
    """The uncentred linear predictor, offset included, at the sample's means."""
    return float(recipe.means @ beta) + recipe.offset_mean
