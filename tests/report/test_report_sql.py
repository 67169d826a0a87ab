"""The report's own queries, on each engine."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support import synthetic

from lsa_duck.cohort.load import load_cohort
from lsa_duck.disclosure.codes import count_carriers
from lsa_duck.disclosure.equation import counts_by_stratum
from lsa_duck.disclosure.exposure import find_exposure
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.run.pipeline import open_source
from lsa_duck.run.r_export import FOLDS, ROWS, export_r
from lsa_duck.settings.study import make_study
from lsa_duck.stored.recipe import Column, Component, Recipe, Rule


def read(path):
    """A CSV file, or the folder of parts that Spark writes in its place."""
    return pd.concat(map(pd.read_csv, path.glob("part-*.csv") if path.is_dir() else [path]))


@pytest.mark.parametrize("rows_each", [1, 2])
def test_cells_are_counted_and_rows_exported(engine_name, tmp_path, rows_each):
    data = synthetic(1000, flags=1, numbers=1).assign(start=0.0)
    data["rare"], data["region"] = (data.index < 8).astype(int), np.where(data.index % 2, "a'\\", "b")
    data.loc[:199, "n0"] = np.nan
    data["cost"] = np.where(data.index < 3, 1e4, data.index % 7)
    if rows_each == 2:
        data = pd.concat([data.assign(time=data.time / 2, event=0), data.assign(start=data.time / 2)])
    data.to_parquet(tmp_path / "cohort.parquet", index=False)
    outcome = {"entry": "start"} if rows_each == 2 else {"exclude": ["start"]}
    study = make_study({"engine": engine_name, "missing": "median", "folds": 2} | outcome)
    with open_source(tmp_path / "cohort.parquet", study) as source:
        cohort = load_cohort(source, study)
        columns = [Column(name, [Component(name)], data[name].mean(), data[name].std()) for name in ("n0", "cost")]
        rules = {"n0": Rule(fill=0.0, low=-1.0, high=2.9), "region": Rule(levels=["a'\\", "b"])}
        exposure = find_exposure(cohort, Recipe([1, 2], rules, columns), Threshold(11))
        counts = counts_by_stratum(cohort, np.array([20.0]))
        export_r(cohort, SimpleNamespace(settings=study), tmp_path)
    assert exposure.missing == {"n0": 200} and exposure.sparse_parts == {Component("cost")}
    assert exposure.statistics == {("rare", "moments"), ("cost", "moments"), ("n0", "high")}
    followed = ((data.start < 20) & (data.time >= 20)).sum()
    assert counts.ravel().tolist() == [data.event[data.time <= 20].sum(), 0, followed]
    rows = read(tmp_path / ROWS)
    assert (len(read(tmp_path / FOLDS)), len(rows), rows.v0.count()) == (1000, 1000 * rows_each, 800 * rows_each)


def test_a_codes_patients_are_counted_once_and_only_if_analysed(engine_name, tmp_path):
    data = synthetic(600, flags=0, numbers=1).assign(start=0.0, year=lambda frame: frame.index // 500)
    dose = np.where(data.index % 4, 0, 1e6 + data.index**2)
    long = pd.DataFrame({"patient_id": data.patient_id, "code": [f"c{j}" for j in data.index], "value": 1.0})
    pd.concat([long, long.assign(code="dose", value=dose)[dose > 0]]).to_parquet(tmp_path / "long.parquet")
    halves = [data.assign(time=data.time / 2, event=0), data.assign(start=data.time / 2)]
    pd.concat(halves).to_parquet(tmp_path / "cohort.parquet", index=False)
    settings = {"engine": engine_name, "entry": "start", "test_where": "year = 1", "absent": "zero"}
    study, dose = make_study(settings | {"long_table": str(tmp_path / "long.parquet")}), dose[:500]
    recipe = Recipe([], {}, [Column("dose", [Component("dose", "code")], dose.mean(), dose.std())])
    with open_source(tmp_path / "cohort.parquet", study) as source:
        carriers = count_carriers(load_cohort(source, study), recipe)
    deviations = dose - dose.mean()
    contributors = (deviations**2).sum() ** 2 / (deviations**4).sum()
    assert carriers["dose"] == pytest.approx((125, data.event[:500:4].sum(), contributors))
    assert [carriers[f"c{j}"][:2] for j in (0, 499, 500)] == [(1, data.event[0]), (1, data.event[499]), (0, 0)]
