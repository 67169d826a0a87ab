"""The files that every run writes."""

import csv
import io
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from lsa_duck.stored import storage
from lsa_duck.stored.model import Model
from lsa_duck.stored.results import Results

Z_95 = 1.959963984540054


def model_files(results: Results, model: Model) -> dict[str, bytes]:
    return {
        "model.json": storage.to_json(model),
        "results.json": results.to_json(),
        "coefficients.csv": to_csv(by_cause(coefficient_table, results)),
        "cv_curve.csv": to_csv(by_cause(curve_table, results)),
    }


def by_cause(table: Callable[[Any], list[dict[str, Any]]], found: Any) -> list[dict[str, Any]]:
    """The table of what was `found`. If that has a `competing` part, its rows follow, and a first column says whose."""
    if found.competing is None:
        return table(found)
    causes = {"event": found, "competing": found.competing}
    return [{"cause": cause} | row for cause, part in causes.items() for row in table(part)]


def coefficient_table(results: Results) -> list[dict[str, Any]]:
    """A row for each candidate. Only the unpenalised fit has standard errors: a penalised one's would mislead."""
    rows = []
    for stage in results.stages:
        full, kept = stage.full, set(stage.full.preprocessing.names)
        counts = np.count_nonzero([fit.path[stage.chosen] for fit in stage.folds], axis=0)
        for j, (name, coefficient) in enumerate(zip(stage.candidates, stage.coefficients.tolist())):
            row: dict[str, Any] = {"block": stage.block} if stage.block else {}
            row |= {"term": name, "coefficient": coefficient, "hazard_ratio": hazard_ratio(coefficient)}
            row |= {"selected": int(coefficient != 0), "folds_selected": int(counts[j])}
            if full.b is not None and full.covariance is not None and name in kept:
                row["unpenalised_coefficient"] = float(full.b[j])
                row["unpenalised_hazard_ratio"] = hazard_ratio(full.b[j])
                row["unpenalised_se"] = float(np.sqrt(full.covariance[j, j]))
            rows.append(row)
    return labelled(rows, results.labels)


def labelled(rows: list[dict[str, Any]], labels: dict[str, str]) -> list[dict[str, Any]]:
    """A table of terms with a column for their labels, if there are any."""
    return [row | {"label": labels.get(row["term"], "")} for row in rows] if labels else rows


def curve_table(results: Results) -> list[dict[str, Any]]:
    """A row for each grid value."""
    return [
        ({"block": stage.block} if stage.block else {})
        | {stage.grid_name: float(value)}
        | {"mean_loss": float(stage.mean_loss[i]), "se": float(stage.loss_se[i])}
        | {f"loss_fold_{fit.fold}": float(loss) for fit, loss in zip(stage.folds, losses[:, i])}
        | {
            "n_nonzero": int(np.count_nonzero(stage.full.path[i])),
            "selected": int(i == chosen),
            "one_se": int(i == one_se),
        }
        for stage in results.stages
        for losses, (chosen, _, one_se) in [(stage.losses, stage.marks)]
        for i, value in enumerate(stage.grid)
    ]


def hazard_ratio(coefficient: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.exp(coefficient))


def with_interval(coefficient: float, se: float) -> dict[str, float]:
    """A hazard ratio and the ends of its 95% interval."""
    ends = {"hazard_ratio": 0.0, "lower": -Z_95 * se, "upper": Z_95 * se}
    return {name: hazard_ratio(coefficient + distance) for name, distance in ends.items()}


def to_csv(rows: list[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows(dict(zip(row, _as_text(row.values()))) for row in rows)
    return text.getvalue().encode()


def _as_text(cells: Iterable[Any]) -> Iterable[Any]:
    return (f"'{cell}" if isinstance(cell, str) and cell.startswith(storage.FORMULA_STARTS) else cell for cell in cells)
