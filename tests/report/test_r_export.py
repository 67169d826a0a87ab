import json

import numpy as np
import pandas as pd
import pytest
from support import synthetic

from lsa_duck.cohort.load import load_cohort
from lsa_duck.errors import OptionError
from lsa_duck.run.pipeline import Progress, open_source, run_study
from lsa_duck.run.r_export import FOLDS, PLAN, R_FILES, ROWS, SCRIPT, check_exportable, export_r
from lsa_duck.settings.study import make_study
from lsa_duck.stored import assets

NAME = '"); system("x'


def export(data, folder, **settings):
    study = make_study(settings | {"export_r": True})
    with open_source(data, study) as source:
        results = run_study(source, study, Progress()).results
        export_r(load_cohort(source, study), results, folder)
    return results


def test_the_rows_are_exported_before_preprocessing_and_names_only_as_data(tmp_path):
    data = synthetic().assign(**{NAME: ["=b", "a'", "c,\n"] * 200})
    data.loc[:40, "n0"] = np.nan
    results = export(data, tmp_path, missing="median", winsorize=0.1)
    assert {path.name for path in tmp_path.iterdir()} == set(R_FILES)
    assert (tmp_path / SCRIPT).read_bytes() == (assets.TEMPLATES / SCRIPT).read_bytes()

    rows = pd.read_csv(tmp_path / ROWS).sort_values("id", ignore_index=True)
    factor = json.loads((tmp_path / PLAN).read_text())["variables"][-1]
    np.testing.assert_array_equal(rows[["id", "stop", "event", "v0"]], data[["patient_id", "time", "event", "n0"]])
    assert [factor["levels"][code - 1] for code in rows[factor["column"]]] == data[factor["name"]].tolist()

    folds = pd.read_csv(tmp_path / FOLDS).sort_values("id", ignore_index=True)
    assert folds.equals(rows[["id", "fold"]])
    for fit in results.stages[0].folds:
        assert fit.preprocessing.rule("n0").fill == pytest.approx(data.n0[folds.fold != fit.fold].median())


def test_a_patient_with_several_rows_has_one_fold_row(tmp_path):
    data = synthetic(200).assign(start=0.0)
    first = data.assign(time=data.time / 2, event=0)
    export(pd.concat([first, data.assign(start=first.time)]), tmp_path, entry="start")
    assert (len(pd.read_csv(tmp_path / FOLDS)), len(pd.read_csv(tmp_path / ROWS))) == (200, 400)


def test_without_an_id_the_folds_go_by_row_number(tmp_path):
    export(synthetic(200).drop(columns="patient_id"), tmp_path)
    assert pd.read_csv(tmp_path / FOLDS)["row"].tolist() == list(range(1, 201))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"method": "coxnet"}, "method 'coxnet'"),
        ({"encode": ["code"]}, "encoded factors"),
        ({"columns": {"code": {"type": "encoded"}}}, "encoded factors"),
        ({"full_fit": "fit.json"}, "a supplied full fit"),
    ],
)
def test_what_r_cannot_repeat_is_refused_only_if_asked_for(settings, named):
    check_exportable(make_study(settings))
    with pytest.raises(OptionError, match=named):
        check_exportable(make_study(settings | {"export_r": True}))
