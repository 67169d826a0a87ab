"""The variables that a model's nonzero coefficients need, and what becomes of their missing values."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lsa_duck.design.linear_predictor import selected
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.expressions import requests, to_field
from lsa_duck.extract.fields import Field, Reading, Request
from lsa_duck.extract.strata import stratum_levels
from lsa_duck.predict.codes import measured_codes, selected_codes
from lsa_duck.stored.model import Expression, Input, Model
from lsa_duck.stored.recipe import MISSING_LEVEL, Rule

OFFSET = "shift"
STRATUM = "stratum_label"


@dataclass(frozen=True)
class Needed:
    """A variable of the selected model, or its offset, or the label of its strata."""

    name: str
    column: str  # in sql/predict/variables.sql
    source: Input
    rules: list[Rule]  # of each cause that reads it

    @property
    def reading(self) -> Reading:
        return "code" if self.source.kind in ("factor", "encoded") else "number"

    @property
    def expression(self) -> Expression:
        return self.source.expression

    @property
    def requests(self) -> list[Request]:
        return list(requests(self.expression, self.reading))

    @property
    def when_missing(self) -> Literal["filled", "unscored", "refused", "placeless"]:
        if self.column == STRATUM:
            return "placeless"
        imputed_factor = self.source.kind == "factor" and self.source.missing in ("median", "mean", "zero")
        if imputed_factor or self.source.kind == "encoded" or all(r.fill is not None for r in self.rules):
            return "filled"
        return "unscored" if self.source.missing == "drop" else "refused"

    @property
    def is_column(self) -> bool:
        """Whether it is a column as it stands, and not a comparison or a function of columns."""
        return self.expression[0] == "column"

    @property
    def is_plain_flag(self) -> bool:
        return self.source.kind == "flag" and self.is_column


def needed_variables(model: Model) -> list[Needed]:
    rules: dict[str, list[Rule]] = {}
    for cause in model.causes:
        for name, rule in selected(cause.preprocessing, cause.beta)[0].rules.items():
            rules.setdefault(name, []).append(rule)
    needed = [Needed(name, f"v{i}", model.inputs[name], own) for i, (name, own) in enumerate(rules.items())]
    # A flag without a coefficient of its own is still held to 0 and 1 where an expression reads it.
    read = {request for variable in needed for request in variable.requests}
    for name, source in model.inputs.items():
        flag = Needed(name, f"v{len(needed)}", source, [model.preprocessing.rule(name)])
        if name not in rules and flag.is_plain_flag and flag.requests[0] in read:
            needed.append(flag)
    if model.offset:
        name = " + ".join(request.name for request in requests(model.offset, "number"))
        needed.append(Needed(name, OFFSET, Input(model.offset, "number", model.offset_missing), [Rule()]))
    if strata := model.strata:
        name = f"strata({', '.join(dict.fromkeys(request.name for request in requests(strata.expression, 'code')))})"
        needed.append(Needed(name, STRATUM, Input(strata.expression, "factor", None), [Rule(levels=strata.labels)]))
    return needed


def pivoted(model: Model, needed: list[Needed], joined: Iterable[str] = ()) -> list[Needed]:
    """The variables that were 0 for want of a row in a long table, and are now columns that were not `joined`.

    An empty cell there may be a missing value, or a 0 that the pivot did not fill in.
    """
    zeros = {name.casefold() for name, meaning in (model.long_columns or {}).items() if meaning == "zero"}
    zeros -= {name.casefold() for name in joined}
    needed = [variable for variable in needed if variable.column != STRATUM]
    return [v for v in needed if v.requests and all(request.name.casefold() in zeros for request in v.requests)]


def needs_values(model: Model) -> list[str]:
    """Those of the selected codes, whether rows or columns, for which it is not enough to know who has them."""
    numbers = [v.expression[1] for v in needed_variables(model) if v.source.kind == "number" and v.is_column]
    measured = measured_codes(model)
    return [name for name in numbers if name in (model.long_columns or {})] + [
        name for name in selected_codes(model) if name in measured
    ]


def levels_by_column(needed: list[Needed]) -> dict[str, list[str]]:
    """The levels that the model tells apart, for each column that it reads as a factor."""
    levels: dict[str, list[str]] = {}
    for variable in needed:
        known = [*dict.fromkeys(level for rule in variable.rules for level in rule.levels or rule.encoding or [])]
        own = {request.name: known for request in variable.requests if variable.reading == request.reading == "code"}
        for name, listed in (stratum_levels(variable.expression, known) if variable.column == STRATUM else own).items():
            levels.setdefault(name, []).extend(listed)
    return levels


def variable_rows(
    engine: Engine,
    rows: Relation,
    needed: list[Needed],
    fields: dict[Request, Field],
    patient: str | None,
    *,
    numbered: bool,
) -> Relation:
    """`rows` has the `fields`, and the id in the column `patient`. With strata, see sql/predict/placed.sql."""
    columns = {"patient": patient} if patient else {}
    for variable in needed:
        sql = to_field(engine, variable.expression, variable.reading, fields).column
        columns[variable.column] = sql if variable.reading == "code" else engine.expression("cast_to", sql, "double")
    labelled = [v.column for v in needed if v.source.kind == "factor" and v.when_missing == "filled"]
    rows = engine.select(
        "predict/variables",
        rows=rows,
        columns=columns,
        labelled=labelled,
        missing_level=MISSING_LEVEL,
        numbered=numbered,
    )
    if labels := next((variable.rules[0].levels for variable in needed if variable.column == STRATUM), None):
        strata = engine.upload("strata", {"label": np.array(labels, dtype=object), "place": np.arange(len(labels))})
        return engine.select("predict/placed", rows=rows, strata=strata)
    return rows
