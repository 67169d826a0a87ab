"""Applying a fitted factor encoder to rows, which come back in their own order."""

import warnings
from typing import Any

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.levels import fetch_levels
from lsa_duck.cohort.variables import MAX_LEVELS
from lsa_duck.design.lookups import encoding_lookups, look_up
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.engine.connect import connect
from lsa_duck.errors import CohortError, did_you_mean
from lsa_duck.extract.expressions import renamed, requests, to_field
from lsa_duck.extract.fields import read_fields
from lsa_duck.extract.opening import open_extract
from lsa_duck.extract.source import Source
from lsa_duck.extract.table import Extract, Wanted
from lsa_duck.predict.levels import Factor, check_levels
from lsa_duck.settings.concerns import EngineSettings, SourceSettings
from lsa_duck.stored.model import Expression
from lsa_duck.stored.recipe import Recipe, Rule


def encoded_values(data: Any, inputs: dict[str, Expression], mapping: dict[str, Any]) -> dict[str, np.ndarray]:
    with connect(EngineSettings()) as engine:
        rows, columns = _factors(open_extract(engine, data, SourceSettings(), Wanted([])), inputs, mapping)
        rules = {name: Rule(encoding=dict(levels)) for name, levels in mapping.items()}
        factors = [Factor(name, column, rules[name], seen=[]) for name, column in columns.items()]
        encoded = _encode(engine, rows, columns, rules, None)
        n_rows = max(len(values) for _, values in encoded.values())
        problems, notices = check_levels(engine, rows, [factor for factor in factors if factor.named], n_rows)
    if problems:
        raise CohortError(*problems)
    for notice in notices:
        warnings.warn(notice, stacklevel=3)
    return {name: values for name, (_, values) in encoded.items()}


def cross_fitted_values(cohort: Cohort, rules: dict[str, Rule]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each factor: the positions of a numbered cohort's rows, and their encodings from the other folds."""
    columns = {name: variable.column for name, variable in cohort.variables.items()}
    return _encode(cohort.engine, cohort.rows, columns, rules, list(cohort.folds))


def factor_levels(source: Source) -> dict[str, list[str]]:
    rows, columns = _factors(source.extract, {c.name: c.expression for c in source.plan.candidates}, {})
    return dict(zip(columns, fetch_levels(source.extract.engine, rows, list(columns.values()), MAX_LEVELS["encoded"])))


def _factors(
    extract: Extract, inputs: dict[str, Expression], mapping: dict[str, Any]
) -> tuple[Relation, dict[str, str]]:
    expressions = [renamed(expression, lambda name: extract.find(name) or name) for expression in inputs.values()]
    wanted = [request for expression in expressions for request in requests(expression, "code")]
    if lacking := [name for name, _ in dict.fromkeys(wanted) if name not in extract.names]:
        raise CohortError(
            *(f"The data have no column {n!r} to encode.{did_you_mean(n, extract.names)}" for n in lacking)
        )
    levels = {
        request.name: mapping[name]
        for name, expression in zip(inputs, expressions)
        for request in requests(expression, "code")
        if name in mapping
    }
    fields = read_fields(extract, wanted, SourceSettings(), levels)
    if fields.problems:
        raise CohortError(*fields.problems)
    columns = {
        f"v{i}": to_field(extract.engine, e, "code", fields.by_request).column for i, e in enumerate(expressions)
    }
    rows = extract.engine.store("extract/named", rows=fields.rows, columns=columns, numbered=True)
    return rows, dict(zip(inputs, columns))


def _encode(
    engine: Engine, rows: Relation, columns: dict[str, str], rules: dict[str, Rule], folds: list[int] | None
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    lookups, (inputs,) = encoding_lookups([Recipe([], rules, [])], columns, folds)
    table = engine.arrow(
        engine.select("design/encoded", rows=look_up(engine, rows, lookups), columns=list(inputs.values()))
    )
    return {name: (table["row_id"].to_numpy() - 1, table[column].to_numpy().copy()) for name, column in inputs.items()}
