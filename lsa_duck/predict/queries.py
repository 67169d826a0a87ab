"""From patients' variables to their scores. `predict` runs these relations, and `export-sql` prints them."""

from collections.abc import Iterable

import numpy as np

from lsa_duck.cohort.profile import LARGEST
from lsa_duck.design.linear_predictor import add_predictors, centre
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.errors import OptionError
from lsa_duck.predict.horizons import checked_horizons
from lsa_duck.predict.inputs import OFFSET, needed_variables
from lsa_duck.risk.baseline import hazard_at
from lsa_duck.stored.model import Model

MAX_CURVE_POINTS = 50_000_000  # patients × event times


def horizon_hazards(model: Model, horizons: Iterable[float | str]) -> tuple[np.ndarray, np.ndarray]:
    """The horizons as numbers within follow-up, and the baseline cumulative hazard at each."""
    baseline = model.baseline
    times = np.array(checked_horizons(horizons, baseline.last_time))
    return times, hazard_at((baseline.times, baseline.cumulative_hazard), times)


def score_columns(model: Model, horizons: Iterable[float | str]) -> tuple[list[str], list[float]]:
    """The names of the scores, and the baseline hazard behind each survival column."""
    named = {
        f"survival_{np.format_float_positional(time, trim='-')}": float(hazard)
        for time, hazard in zip(*horizon_hazards(model, horizons))
    }
    return ["lp", "risk", *named], list(named.values())


def with_id(name: str, columns: list[str]) -> list[str]:
    if name.casefold() in columns:
        raise OptionError(f"The id {name!r} has the name of a column of scores. Rename it.")
    return [name, *columns]


def whole_curve(model: Model, patients: int) -> tuple[np.ndarray, np.ndarray]:
    """Every event time and the hazard there, unless that is too much for so many patients."""
    times = model.baseline.times
    if patients * len(times) > MAX_CURVE_POINTS:
        raise OptionError(
            f"Whole curves for {patients:,} rows at {len(times):,} event times exceed the limit of "
            f"{MAX_CURVE_POINTS:,} values. Ask for chosen horizons, or score fewer patients at a time."
        )
    return times, model.baseline.cumulative_hazard


def linear_predictors(
    engine: Engine, model: Model, variables: Relation, carried: list[str], required: Iterable[str] = ()
) -> Relation:
    """See sql/predict/linear.sql. Of the columns of `variables`, `carried` are kept and `required` are not imputed."""
    needed, fitted = needed_variables(model), (model.preprocessing, model.beta)
    columns = {variable.name: variable.column for variable in needed if variable.column != OFFSET}
    rows, (eta,) = add_predictors(engine, variables, columns, [fitted], "eta", folds=None, shifted=bool(model.offset))
    return engine.select(
        "predict/linear",
        rows=rows,
        eta=eta,
        carried=carried,
        required=[v.column for v in needed if v.when_missing != "filled" or v.column in required],
        numbers=[v.column for v in needed if v.source.kind == "number"],
        flags=[v.column for v in needed if v.source.kind == "flag"],
        largest=LARGEST,
        centre=0.0 if model.centred else centre(*fitted),
    )


def curves(engine: Engine, linear: Relation, times: np.ndarray, hazards: np.ndarray, columns: list[str]) -> Relation:
    """See sql/predict/curves.sql."""
    steps = engine.upload("steps", {"step": np.arange(len(times)), "event_time": times, "hazard": hazards})
    return engine.select("predict/curves", rows=linear, steps=steps, columns=columns)
