"""Scoring an extract with a stored model, into an array or a file."""

import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np

from lsa_duck.engine.base import Relation
from lsa_duck.engine.connect import connect
from lsa_duck.errors import OptionError
from lsa_duck.predict import ScoreType
from lsa_duck.predict.curves import as_array, curve_array, curve_rows
from lsa_duck.predict.files import check_scores_target
from lsa_duck.predict.horizons import checked_horizons
from lsa_duck.predict.patients import Patients, read_patients
from lsa_duck.predict.queries import Layout, linear_predictors, score_columns, scores, timeless, with_id
from lsa_duck.predict.strata import follow_up_notices
from lsa_duck.settings.concerns import EngineSettings, SourceSettings
from lsa_duck.stored import storage
from lsa_duck.stored.model import Model

_SOURCE, _ENGINE = SourceSettings(), EngineSettings()


def predict(
    model: Model,
    data: Any,
    *,
    type: ScoreType,
    times: Sequence[float] | np.ndarray | float | None = None,
    source: SourceSettings = _SOURCE,
    engine: EngineSettings = _ENGINE,
) -> np.ndarray:
    """Scores in the data's row order: (rows,), or (rows, times) for "incidence", "survival" and its synonym "distr".

    Without `times`, those are given at `model.event_times`. A row that the study would have dropped gets NaN.
    """
    if type not in get_args(ScoreType):
        raise OptionError(f"{type!r} is not a type of prediction. Choose from {', '.join(get_args(ScoreType))}.")
    over_time = type in ("survival", "distr", "incidence")
    if times is not None and not over_time:
        raise OptionError(f"Type {type!r} does not depend on time. Leave out times, or ask for type 'survival'.")
    chosen = None if times is None else checked_horizons(np.ravel(times).tolist(), model.baseline.last_time)
    model = model if over_time else timeless(model)
    with connect(engine, data) as database:
        patients = read_patients(database, model, data, source, with_id=False)
        linear = _linear(patients, ["row_id"])
        column = {"crank": "lp", "distr": "survival"}.get(type, type)
        if over_time:
            values = curve_array(database, model, linear, patients.count, chosen, column)
        else:
            values = as_array(database, scores(database, model, linear, [], [column]))[:, 0]
    for notice in patients.notices + follow_up_notices(model, patients.by_stratum, chosen or []):
        warnings.warn(notice, stacklevel=4)
    return values


def write_scores(
    model: Model,
    data: Any,
    out: Path,
    horizons: Sequence[float | str],
    *,
    as_curves: bool,
    source: SourceSettings = _SOURCE,
    engine: EngineSettings = _ENGINE,
) -> tuple[int, list[str]]:
    """Write a .csv or .parquet file, whole or not at all. Returns the extract's rows, and notices for the user."""
    if out.suffix.lower() not in (".csv", ".parquet"):
        raise OptionError(f"{str(out)!r} is not a .csv or .parquet file. Name one with --out.")
    if isinstance(data, str | Path) and out.resolve().is_relative_to(Path(data).resolve()):
        raise OptionError(f"{str(out)!r} would replace the extract, or become a part of it. Choose another --out.")
    check_scores_target(out)
    if as_curves and horizons:
        raise OptionError("Give --horizons or --curves, not both.")
    columns, times = score_columns(model, horizons)
    if as_curves:
        columns = {"time": "event_time", "survival": "survival"} | (
            {"incidence": "incidence"} if model.competing else {}
        )
    elif not times:
        model = timeless(model)
    with connect(engine, data) as database, storage.staged(out.parent) as stage:
        patients = read_patients(database, model, data, source, with_id=True)
        if out.exists() and any(path.exists() and out.samefile(path) for path in patients.extract.files):
            raise OptionError(f"The output would replace {str(out)!r}, which it is made from. Choose another --out.")
        notices = patients.notices + follow_up_notices(model, patients.by_stratum, times)
        names = with_id(patients.id.name if patients.id else "row", list(columns))
        rows = _linear(patients, ["row_id", *(["patient"] if patients.id else [])])
        in_csv = out.suffix.lower() == ".csv"
        guarded = storage.FORMULA_STARTS if in_csv and patients.id_is_text else ()
        if guarded and (
            count := database.fetch_row("predict/formula_ids", rows=patients.rows, starts=guarded)["n_rows"]
        ):
            notices.append(
                f"{count:,} ids start like a spreadsheet formula, so an apostrophe was put before each. "
                "Write a .parquet file to keep them as they are."
            )
        if in_csv and names[0].startswith(storage.FORMULA_STARTS):
            names[0] = f"'{names[0]}"
        kept, written = Layout.of(model).columns, ["patient", *columns.values()]
        if guarded:
            rows = database.select("predict/labelled", rows=rows, starts=guarded, kept=kept)
        elif not patients.id:
            rows = database.select("predict/numbered", rows=database.store(rows), kept=kept)
        if as_curves:
            rows = curve_rows(database, model, rows, patients.by_stratum, written)
        else:
            rows = scores(database, model, rows, times, written)
        database.write(rows, stage / out.name, names)
        if out.is_dir():  # Spark's parts, which a file cannot replace
            shutil.rmtree(out)
    return patients.count, notices


def _linear(patients: Patients, carried: list[str]) -> Relation:
    extract = patients.extract
    return linear_predictors(extract.engine, patients.model, patients.rows, carried, codes=extract.codes)
