"""From patients' variables to their scores. `predict` runs these relations, and `export-sql` prints them."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from lsa_duck.cohort.profile import LARGEST
from lsa_duck.design.linear_predictor import add_predictors, centre
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.engine.templates import numbered
from lsa_duck.errors import OptionError
from lsa_duck.extract.entries import CodeTable
from lsa_duck.predict.hazards import model_curves
from lsa_duck.predict.horizons import checked_horizons
from lsa_duck.predict.inputs import OFFSET, STRATUM, needed_variables
from lsa_duck.predict.pieces import TIERS
from lsa_duck.predict.risks import with_risks
from lsa_duck.stored.model import Model


class Layout(NamedTuple):
    """The columns of sql/predict/linear.sql from which risks are computed."""

    etas: list[str]
    stratum: str | None

    @classmethod
    def of(cls, model: Model) -> "Layout":
        return cls(numbered("eta_", range(len(model.causes))), "stratum" if model.strata else None)

    @property
    def columns(self) -> list[str]:
        return ["lp", *self.etas, *([self.stratum] if self.stratum else [])]


def timeless(model: Model) -> Model:
    """The model as far as lp and risk need it: they ask for no stratum."""
    return structs.replace(model, strata=None)


def score_columns(model: Model, horizons: Iterable[float | str]) -> tuple[dict[str, str], list[float]]:
    """For the name of each score, its column in sql/predict/scores.sql; and the distinct horizons, as numbers."""
    times = list(dict.fromkeys(checked_horizons(horizons, model.baseline.last_time)))
    return {"lp": "lp", "risk": "risk"} | {
        f"{kind}_{np.format_float_positional(time, trim='-')}": f"{kind}_{place}"
        for kind in ("survival", "incidence")
        for place, time in enumerate(times)
    }, times


def with_id(name: str, columns: list[str]) -> list[str]:
    if name.casefold() in columns:
        raise OptionError(f"The id {name!r} has the name of a column of scores. Rename it.")
    return [name, *columns]


def linear_predictors(
    engine: Engine,
    model: Model,
    variables: Relation,
    carried: list[str],
    required: Container[str] = (),
    codes: CodeTable | None = None,
) -> Relation:
    """See sql/predict/linear.sql. Of the columns of `variables`, `carried` are kept and `required` are not imputed."""
    needed = [variable for variable in needed_variables(model) if variable.column != STRATUM]
    fitted = [(cause.preprocessing, cause.beta) for cause in model.causes]
    columns = {variable.name: variable.column for variable in needed if variable.column != OFFSET}
    rows, etas = add_predictors(
        engine, variables, columns, fitted, "eta", folds=None, shifted=bool(model.offset), codes=codes
    )
    return engine.select(
        "predict/linear",
        rows=rows,
        etas=etas,
        carried=carried + ["stratum"] * bool(model.strata),
        required=[v.column for v in needed if v.when_missing != "filled" or v.column in required],
        numbers=[v.column for v in needed if v.source.kind == "number"],
        flags=[v.column for v in needed if v.source.kind == "flag"],
        largest=LARGEST,
        centre=0.0 if model.centred else centre(*fitted[0]),
    )


def scores(
    engine: Engine,
    model: Model,
    linear: Relation,
    horizons: Sequence[float],
    columns: list[str],
    *,
    ordered: bool = True,
    tiers: Sequence[float] = TIERS,
) -> Relation:
    """These `columns` of sql/predict/scores.sql."""
    if horizons:
        linear = with_risks(engine, linear, model_curves(model), horizons, *Layout.of(model), tiers=tiers)
    return engine.select("predict/scores", rows=linear, columns=columns, ordered=ordered)
