"""The whole model as a reader needs it to compute a risk by hand.

Each column is centred on its mean as that is printed, or on 0 if it is hidden or is a code that stays rows, and the
baseline is moved to match. So rounding or hiding a mean costs the risk nothing.
"""

from collections.abc import Iterator

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.disclosure.data import BaselineRow, Equation, Learned, Predictor, Summand
from lsa_duck.disclosure.exposure import Exposure
from lsa_duck.disclosure.labels import Labels, rare_last
from lsa_duck.disclosure.preprocessing import learned_values, moments_of
from lsa_duck.disclosure.rounding import rounded_quantile
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.predict.hazards import model_curves
from lsa_duck.stored.model import Model

STEPS = 20  # towards the last horizon, over which two causes' hazards are combined


def equation_of(
    cohort: Cohort,
    model: Model,
    horizons: list[float],
    patients: int | None,
    exposure: Exposure,
    threshold: Threshold,
    label: Labels,
) -> Equation:
    predictors, shifts = [], []
    for cause in model.causes:
        recipe = cause.preprocessing
        chosen = [(column, beta) for column, beta in zip(recipe.columns, cause.beta.tolist()) if beta]
        ordinary = [column for column, _ in chosen if not column.is_code]
        moments = {column.name: moments_of(column, patients, exposure, threshold) for column in ordinary}
        centres = {column.name: shown.mean if (shown := moments.get(column.name)) else 0.0 for column, _ in chosen}
        used = [cohort.variables[name] for name in dict.fromkeys(n for column in ordinary for n in column.term)]
        learned = [
            Learned(label(variable.name), statistic, value)
            for variable in used
            for statistic, value in learned_values(variable, recipe, patients, exposure, threshold).items()
        ]
        summands = [Summand(label(column.name), beta, centres[column.name]) for column, beta in chosen]
        summands, learned = rare_last(summands, lambda row: row.name), rare_last(learned, lambda row: row.variable)
        predictors.append(Predictor(summands, learned, [v.name for v in used if v.kind == "encoded"]))
        shifts.append(sum(beta * (centres[column.name] - column.mean) for column, beta in chosen) - recipe.offset_mean)
    rows = list(_baselines(cohort, model, sorted(horizons), np.exp(shifts), threshold)) if horizons else []
    return Equation(predictors, rows, len(cohort.strata) - len({row.stratum for row in rows} - {None}))


def _baselines(
    cohort: Cohort, model: Model, horizons: list[float], factors: np.ndarray, threshold: Threshold
) -> Iterator[BaselineRow]:
    """A baseline's rise counts the events between two times. A stratum with none to show is not even named."""
    steps = [horizons[-1] * j / STEPS for j in range(1, STEPS)] if model.competing else []
    times = np.array(list(dict.fromkeys([*horizons, *map(rounded_quantile, steps)])))
    counts, labels = counts_by_stratum(cohort, times), model.strata.labels if model.strata else [None]
    for stratum, curve, (events, competing, followed) in zip(labels, model_curves(model), counts):
        reached = np.flatnonzero((followed >= max(threshold.below, 1)) & (times <= horizons[-1])).tolist()
        shown = threshold.apart(np.column_stack([events, competing]), reached, np.zeros((1, 2)))
        hazards = curve.at(times.tolist()) * factors
        for j in sorted({*shown, *range(len(horizons))}, key=times.__getitem__):
            if shown or stratum is None:
                yield BaselineRow(
                    stratum, float(times[j]), [float(f"{h:.6g}") for h in hazards[j]] if j in shown else None
                )


def counts_by_stratum(cohort: Cohort, times: np.ndarray) -> np.ndarray:
    """(strata, 3, times): the events and the competing events by each time, and the patients followed then."""
    columns = cohort.engine.fetch(
        "disclosure/by_stratum",
        rows=cohort.rows,
        times=times.tolist(),
        entry="entry" if "entry" in cohort.roles else "-1",
        competing="competing" if "competing" in cohort.roles else "0",
        stratified=bool(cohort.strata),
    )
    counts = [[columns[f"{name}_{j}"] for j in range(len(times))] for name in ("events", "competing", "followed")]
    return np.moveaxis(np.array(counts), -1, 0)[np.argsort(columns["position"])]
