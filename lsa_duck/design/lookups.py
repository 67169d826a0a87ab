"""Joining the cohort's levels to small tables: their codes, or their encodings."""

from typing import NamedTuple

import numpy as np

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.stored.recipe import Recipe


class Lookup(NamedTuple):
    """New columns for the levels of `column`. `table` has level, perhaps fold, and those columns."""

    column: str
    table: dict[str, np.ndarray]

    @property
    def names(self) -> list[str]:
        return [name for name in self.table if name not in ("level", "fold")]

    @property
    def by_fold(self) -> bool:
        return "fold" in self.table


def look_up(engine: Engine, rows: Relation, lookups: list[Lookup]) -> Relation:
    if not lookups:
        return rows
    tables = [engine.upload("levels", lookup.table) for lookup in lookups]
    added = [(i, name) for i, lookup in enumerate(lookups) for name in lookup.names]
    return engine.select("design/looked_up", rows=rows, lookups=lookups, tables=tables, added=added)


def encoding_lookups(
    recipes: list[Recipe], columns: dict[str, str], folds: list[int] | None, suffix: str = "e"
) -> tuple[list[Lookup], list[dict[str, str]]]:
    """The encoded factors as numbers, and for each recipe the SQL column of every variable.

    With `folds`, a training fold's rows take the encoding that was learned without them.
    """
    lookups, inputs = [], [dict(columns) for _ in recipes]
    for name, column in columns.items():
        rules = {i: recipe.rule(name) for i, recipe in enumerate(recipes) if recipe.rule(name).encoding is not None}
        if not rules:
            continue
        by_fold = {
            i: [(rule.cross_fitted or {}).get(fold, rule.encoding or {}) for fold in folds or [0]]
            for i, rule in rules.items()
        }
        levels = sorted({level for listed in by_fold.values() for encoding in listed for level in encoding} or {""})
        table = {"level": np.array(levels * len(folds or [0]), dtype=object)}
        if folds:
            table["fold"] = np.repeat(np.array(folds, dtype=np.int8), len(levels))
        for i, encodings in by_fold.items():
            inputs[i][name] = f"{column}_{suffix}{i}"
            table[inputs[i][name]] = np.array([encoding.get(level, 0.0) for encoding in encodings for level in levels])
        lookups.append(Lookup(column, table))
    return lookups, inputs
