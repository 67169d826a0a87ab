"""The variables that a model's nonzero coefficients need, and what becomes of their missing values."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from lsa_duck.design.linear_predictor import selected
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.expressions import requests, to_field
from lsa_duck.extract.fields import Field, Reading, Request
from lsa_duck.stored.model import Expression, Input, Model
from lsa_duck.stored.recipe import MISSING_LEVEL, Rule

OFFSET = "shift"


@dataclass(frozen=True)
class Needed:
    """A variable of the selected model, or its offset."""

    name: str
    column: str  # in sql/predict/variables.sql
    source: Input
    rule: Rule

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
    def when_missing(self) -> Literal["filled", "unscored", "refused"]:
        imputed_factor = self.source.kind == "factor" and self.source.missing in ("median", "mean", "zero")
        if imputed_factor or self.source.kind == "encoded" or self.rule.fill is not None:
            return "filled"
        return "unscored" if self.source.missing == "drop" else "refused"

    @property
    def is_plain_flag(self) -> bool:
        """Whether it is a column of 0 and 1, and not a comparison or a function of columns."""
        return self.source.kind == "flag" and self.expression[0] == "column"


def needed_variables(model: Model) -> list[Needed]:
    recipe, _ = selected(model.preprocessing, model.beta)
    needed = [Needed(name, f"v{i}", model.inputs[name], rule) for i, (name, rule) in enumerate(recipe.rules.items())]
    # A flag without a coefficient of its own is still held to 0 and 1 where an expression reads it.
    read = {request for variable in needed for request in variable.requests}
    for name, source in model.inputs.items():
        flag = Needed(name, f"v{len(needed)}", source, model.preprocessing.rule(name))
        if name not in recipe.rules and flag.is_plain_flag and flag.requests[0] in read:
            needed.append(flag)
    if model.offset:
        name = " + ".join(request.name for request in requests(model.offset, "number"))
        needed.append(Needed(name, OFFSET, Input(model.offset, "number", model.offset_missing), Rule()))
    return needed


def pivoted(model: Model, needed: list[Needed], joined: Iterable[str] = ()) -> list[Needed]:
    """The variables that were 0 for want of a row in a long table, and are now columns that were not `joined`.

    An empty cell there may be a missing value, or a 0 that the pivot did not fill in.
    """
    zeros = {name.casefold() for name, meaning in (model.long_columns or {}).items() if meaning == "zero"}
    zeros -= {name.casefold() for name in joined}
    return [v for v in needed if v.requests and all(request.name.casefold() in zeros for request in v.requests)]


def levels_by_column(needed: list[Needed]) -> dict[str, list[str]]:
    """The levels that the model tells apart, for each column that it reads as a factor."""
    levels: dict[str, list[str]] = {}
    for variable in needed:
        for request in variable.requests:
            if variable.reading == request.reading == "code":
                levels.setdefault(request.name, []).extend(variable.rule.levels or variable.rule.encoding or [])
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
    """`rows` has the `fields`, and the id in the column `patient`."""
    columns = {"patient": patient} if patient else {}
    for variable in needed:
        sql = to_field(engine, variable.expression, variable.reading, fields).column
        columns[variable.column] = sql if variable.reading == "code" else engine.expression("cast_to", sql, "double")
    labelled = [v.column for v in needed if v.source.kind == "factor" and v.when_missing == "filled"]
    return engine.select(
        "predict/variables",
        rows=rows,
        columns=columns,
        labelled=labelled,
        missing_level=MISSING_LEVEL,
        numbered=numbered,
    )
