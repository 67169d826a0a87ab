"""The files that `predict` writes."""

import numpy as np
import pandas as pd
import pytest
from msgspec import structs
from numpy.testing import assert_allclose, assert_array_equal
from support import cli

from lsa_duck.errors import CohortError, OptionError
from lsa_duck.predict.scores import predict, write_scores
from lsa_duck.settings.study import make_study
from lsa_duck.stored import storage

pytestmark = pytest.mark.filterwarnings("ignore:In .* has a level")


def written(model, data, out, horizons=(), as_curves=False, **settings):
    study = make_study(settings)
    _, notices = write_scores(model, data, out, horizons, as_curves=as_curves, source=study.source, engine=study.engine)
    return pd.read_parquet(out) if out.suffix == ".parquet" else pd.read_csv(out, dtype={0: str}), " ".join(notices)


def test_the_command_scores_a_csv_without_an_outcome(model, cohort, tmp_path):
    (tmp_path / "model.json").write_bytes(storage.to_json(model))
    cohort.drop(columns=["time", "event"]).to_csv(tmp_path / "new.csv", index=False)
    done = cli("predict", "model.json", "new.csv", "--horizons", "30,0.5,30.0", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "In 40 of 900 rows, 'site'" in done.stderr
    scores = pd.read_csv(tmp_path / "scores.csv", dtype={"patient_id": str})
    assert list(scores) == ["patient_id", "lp", "risk", "survival_30", "survival_0.5", "incidence_30", "incidence_0.5"]
    assert_array_equal(scores.patient_id, cohort.patient_id)
    expected = predict(model, cohort, type="survival", times=[30, 0.5])
    assert_allclose(scores.iloc[:, 3:], np.hstack([expected, 1 - expected]), rtol=0, atol=1e-13)
    refused = cli("predict", "model.json", "new.csv", "--horizons", "soon,9999", cwd=tmp_path)
    assert refused.returncode == 2
    assert "not a number" in refused.stderr and "beyond" in refused.stderr


def test_a_large_file_keeps_its_row_order(encoded, cohort, tmp_path):
    random = np.random.RandomState(0)
    data = pd.DataFrame({name: random.randint(2, size=300_000) for name in encoded.inputs})
    data["region"] = random.choice(["it's", "plain", "unseen"], len(data))
    data["patient_id"] = random.permutation(len(data))
    data.to_parquet(tmp_path / "new.parquet", row_group_size=20_000)
    scores, _ = written(encoded, tmp_path / "new.parquet", tmp_path / "scores.parquet")
    assert_array_equal(scores.patient_id, data.patient_id)


def test_curves_have_a_row_for_each_patient_and_event_time(model, cohort, tmp_path, engine_name):
    rows, times = cohort.tail(3), model.baseline.times
    curves, _ = written(model, rows, tmp_path / "curves.parquet", as_curves=True, engine=engine_name)
    assert list(curves) == ["patient_id", "time", "survival"]
    assert len(written(model, rows, tmp_path / "curves.parquet")[0]) == 3
    assert_array_equal(curves.patient_id, np.repeat(rows.patient_id, len(times)))
    assert_array_equal(curves.time, np.tile(times, 3))
    assert_allclose(curves.survival, predict(model, rows, type="survival").ravel(), rtol=1e-12)


def test_rows_without_an_id_are_numbered(model, cohort, tmp_path):
    rows, out = cohort.tail(3).rename(columns={"patient_id": "member"}), tmp_path / "scores.csv"
    scores, notices = written(model, rows, out)
    assert scores.row.tolist() == ["1", "2", "3"]
    assert "no column 'patient_id'" in notices
    assert_array_equal(written(model, rows, out, id="member")[0].member, rows.member)
    with pytest.raises(CohortError, match="'person', which --id needs"):
        written(model, rows, out, id="person")


def test_an_id_cannot_run_in_a_spreadsheet(model, cohort, tmp_path):
    rows = cohort.tail(4).assign(patient_id=["=1+1", "-12", "-1+A1", 'a,"b"'])
    scores, notices = written(model, rows, tmp_path / "scores.csv")
    assert scores.patient_id.tolist() == ["'=1+1", "-12", "'-1+A1", 'a,"b"']
    assert "2 ids" in notices
    assert_array_equal(written(model, rows, tmp_path / "scores.parquet")[0].patient_id, rows.patient_id)


@pytest.mark.parametrize("name", ["scores.csv", "scores.parquet"])
def test_earlier_scores_are_replaced(model, cohort, tmp_path, name):
    (out := tmp_path / name).touch()
    for rows, options in [(2, {"as_curves": True}), (3, {"horizons": [0.5, 30]}), (4, {}), (5, {})]:
        scores, _ = written(model, cohort.tail(rows), out, **options)
        assert scores.patient_id.nunique() == rows


@pytest.mark.parametrize(
    "theirs",
    [
        {"notes": ["mine"]},
        {"patient_id": [1], "lp": [0.0], "risk": [1.0], "reviewed": ["yes"]},
        {"patient_id": [1], "lp": [0.3], "risk": [0.12]},
        {"patient_id": [1], "lp": ["a"], "risk": ["b"]},
        {"patient_id": [1, 2], "time": [5, 9], "survival": [1, 0]},
    ],
)
def test_a_file_of_the_users_is_not_replaced(model, cohort, tmp_path, theirs):
    pd.DataFrame(theirs).to_csv(tmp_path / "a.csv", index=False)
    pd.DataFrame(theirs).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "b.parquet").write_bytes(b"\xff not Parquet")
    (tmp_path / "folder.csv").mkdir()
    for out in list(tmp_path.iterdir()):
        with pytest.raises(OptionError, match="not an earlier output"):
            written(model, cohort, out)
    assert pd.read_csv(tmp_path / "a.csv").to_dict("list") == theirs


def test_a_refusal_leaves_the_extract_and_earlier_scores_whole(model, cohort, tmp_path):
    extract, out = tmp_path / "new.parquet", tmp_path / "scores.csv"
    cohort.to_parquet(extract)
    written(model, cohort, out)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(OptionError, match="would replace"):
        written(model, str(extract), tmp_path / ".." / tmp_path.name / "new.parquet")
    with pytest.raises(OptionError, match="a part of it"):
        written(model, tmp_path, tmp_path / "scores.parquet")
    with pytest.raises(OptionError, match="would replace"):
        written(model, str(tmp_path / "*.parquet"), extract)
    with pytest.raises(CohortError, match="infinite"):
        written(model, cohort.assign(n0=np.inf), out)
    with pytest.raises(OptionError, match=r"not a \.csv or \.parquet"):
        written(model, cohort, tmp_path / "scores.xlsx")
    with pytest.raises(OptionError, match="not both"):
        written(model, cohort, out, [30], as_curves=True)
    with pytest.raises(OptionError, match="name of a column of scores"):
        written(structs.replace(model, id="Risk"), cohort.assign(Risk=1), out)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
