"""Validating through the command line and from Python, and a hold-out in a report."""

import numpy as np
import pandas as pd
import pytest
from support import cli, synthetic

import lsa_duck as ld
from lsa_duck.errors import OptionError
from lsa_duck.stored.folder import VALIDATION_FILES

TRAINING, NEW = synthetic(900, seed=1), synthetic(700, seed=2).assign(patient_id=lambda new: new.patient_id + 1)
FIGURES = ["estimate", "lower", "upper"]


@pytest.fixture(scope="module")
def model():
    return ld.CoxPH(censor_at=90, time_unit="days").fit(data=TRAINING)


@pytest.fixture(scope="module")
def table(model):
    return model.validate(NEW, horizons=[40, 90], subgroups=["f0"]).to_frame()


def test_the_command_writes_pythons_table(model, table, tmp_path):
    model.save(tmp_path / "model")
    NEW.rename(columns={"time": "days"}).to_csv(tmp_path / "new.csv", index=False, sep=";")
    (tmp_path / "study.toml").write_text('time = "days"\nhorizons = [40, 90]\nfolds = 3\nexclude = ["n0"]\n')
    done = cli("validate", "model/model.json", "new.csv", "--config", "study.toml", "--subgroups", "f0", cwd=tmp_path)
    assert done.returncode == 0 and "Horizon (days)" in done.stdout, done.stderr
    assert {path.name for path in (tmp_path / "lsa_duck_validation").iterdir()} == set(VALIDATION_FILES)
    written = pd.read_csv(tmp_path / "lsa_duck_validation" / "performance.csv")
    assert list(written) == list(table) and written["group"].unique().tolist() == ["all", "f0=0", "f0=1"]
    np.testing.assert_allclose(written[FIGURES], table[FIGURES].astype(float), rtol=1e-5)


def test_the_outcome_may_be_arrays(model, table):
    outcome = ld.Surv(NEW["time"].to_numpy(), NEW["event"].to_numpy())
    found = model.validate(NEW.drop(columns=["time", "event"]), outcome, horizons=[40, 90], subgroups=["f0"])
    pd.testing.assert_frame_equal(found.to_frame(), table)
    assert "harrell_c" in repr(found) and "<td>harrell_c</td>" in found._repr_html_()


def test_a_missing_figure_says_why_on_the_console(model, tmp_path):
    model.save(tmp_path / "model")
    NEW[NEW["time"] < 50].to_csv(tmp_path / "new.csv", index=False)
    done = cli("validate", "model/model.json", "new.csv", "--horizons", "80", cwd=tmp_path)
    (reason,) = pd.read_csv(tmp_path / "lsa_duck_validation" / "performance.csv").reason.dropna().unique()
    assert f"net_benefit at 80): {reason}" in done.stdout


def test_a_runs_folder_and_a_fits_setting_are_refused(model, tmp_path):
    model.save(tmp_path)
    with pytest.raises(OptionError, match=r"holds a run's 'model\.json'"):
        model.validate(NEW, out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]
    with pytest.raises(OptionError, match="validate does not take 'missing'"):
        model.validate(NEW, missing="median")


def test_a_hold_out_is_the_validation_of_a_fit_without_it(tmp_path):
    both, settings = pd.concat([TRAINING.assign(year=2019), NEW.assign(year=2020)], ignore_index=True), {"folds": 3}
    both.to_parquet(tmp_path / "both.parquet")
    held = ld.cv_lsa(data=tmp_path / "both.parquet", test_where="year >= 2020", exclude=["year"], **settings)
    alone = ld.cv_lsa(data=TRAINING, **settings)
    np.testing.assert_allclose(held.coef_, alone.coef_, atol=1e-9)
    assert held.report(tmp_path / "run", horizons=[40]).passed and "700 rows were held out" in repr(held)
    written = pd.read_csv(tmp_path / "run" / "performance.csv")
    assert written["sample"].unique().tolist() == ["test", "out_of_fold"]
    expected = alone.validate(NEW, horizons=[40]).to_frame()[FIGURES].astype(float)
    np.testing.assert_allclose(written.query("sample == 'test'")[FIGURES], expected, rtol=1e-5)
    assert cli("verify", tmp_path / "run", tmp_path / "both.parquet").returncode == 0


def test_a_selection_has_the_model_of_its_competing_events():
    status = np.where((TRAINING["event"] == 0) & (TRAINING.index % 2 == 0), 2, TRAINING["event"])
    data = TRAINING.assign(event=status)
    both = ld.cv_lsa(data=data, event_value=1, competing=2, folds=3, fractions=[0])
    other = ld.CoxPH(event_value=2, competing="none").fit(data=data)
    np.testing.assert_allclose(both.competing_.coef_, other.coef_, atol=1e-6)
    assert other.competing_ is None and "Competing events:" in repr(both)
    assert both.to_frame()["cause"].unique().tolist() == ["event", "competing"]


def test_a_hold_out_of_new_strata_is_ranked_but_has_no_risk(tmp_path):
    data = TRAINING.assign(site=np.array(list("abc"))[TRAINING.index % 3])
    fit = ld.cv_lsa(data=data, strata=["site"], test_where="site = 'c'", folds=3, fractions=[0])
    with pytest.warns(UserWarning, match="a stratum that the model never saw"):
        assert fit.report(tmp_path, horizons=[40]).passed
    written = pd.read_csv(tmp_path / "performance.csv").query("sample == 'test'").dropna(subset="estimate")
    assert written["measure"].tolist() == ["harrell_c", "uno_c", "slope"]
    new = data[data["site"] == "c"]
    alone = ld.CoxPH(censor_at=40).fit(ld.Surv(new["time"], new["event"]), fit.predict(new)[:, None])
    assert written["estimate"].iloc[-1] == pytest.approx(alone.coef_[0], rel=1e-5)
