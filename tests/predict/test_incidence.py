"""Scores by stratum and with competing events: against R's survfit, and where a stratum gives none."""

import numpy as np
import pandas as pd
import pytest
from msgspec import structs
from numpy.testing import assert_allclose, assert_array_equal
from support import public, reference, run, synthetic

from lsa_duck.errors import CohortError, OptionError
from lsa_duck.predict.scores import predict, write_scores
from lsa_duck.settings.concerns import EngineSettings
from lsa_duck.stored import storage
from lsa_duck.stored.model import Model

pytestmark = pytest.mark.filterwarnings("ignore:.*(stratum|strata)")
CASES = reference("incidence")


def check_against_r(name, ties, engine="duckdb"):
    case, data = CASES[f"{name}_{ties}"], public("mgus2").dropna(subset=["age", "hgb", "mspike"])
    row = np.arange(1, len(data) + 1)
    data = data.assign(time=data.ptime.where(data.pstat == 1, data.futime), w=0.5 + row % 4 / 2, shift=row % 5 / 8)
    data = data.assign(status=np.where(data.pstat, 1, 2 * data.death), entry=np.minimum(row % 7 * 3, data.time - 1))
    settings = {"event": "status", "event_value": 1, "competing": [2]}
    if "single" in name:
        data, settings = data.assign(event=data.status > 0), {}
    extras = {"weighted": {"weights": "w"}, "offset": {"offset": "shift"}, "stratified": {"strata": ["sex"]}}
    for word in name.split("_"):
        settings |= (extras | {"late": {"entry": "entry"}}).get(word, {})
    model = run(data, covariates=["age", "hgb", "mspike"], id="id", fractions=[0], folds=2, ties=ties, **settings).model
    assert_allclose(np.concatenate([c.coefficients for c in model.causes]), case["coefficients"], rtol=0, atol=1e-8)
    new = data.iloc[np.array(CASES["rows"]) - 1][["age", "hgb", "mspike", "sex", "shift"]]
    for kind in ("survival", "incidence"):
        found = predict(model, new, type=kind, times=CASES["horizons"], engine=EngineSettings(engine=engine))
        assert_allclose(found, case[kind], rtol=0, atol=1e-9)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize(
    "name", ["plain", "weighted_offset", "weighted_stratified_late", "weighted_offset_stratified_single"]
)
def test_survival_and_incidence_match_survfit(name, ties):
    check_against_r(name, ties)


def test_they_match_on_each_engine_and_as_curves(engine_name, monkeypatch):
    monkeypatch.setattr("lsa_duck.predict.curves._FEW_TIMES", 0)
    check_against_r("weighted_stratified_late", "efron", engine_name)


def test_without_competing_events_incidence_is_what_survival_leaves(model, cohort):
    rows = cohort.tail(5)
    assert_array_equal(predict(model, rows, type="incidence"), 1 - predict(model, rows, type="survival"))


def some_patients(data):
    rows = data.groupby("site").head(1).sort_values("site")
    return pd.concat([rows.head(1).assign(site="new"), rows, rows.tail(1).assign(site=None)], ignore_index=True)


def test_a_stratum_gives_no_more_than_it_knows(rivals, tmp_path):
    data, model = rivals
    for _ in range(2):  # The second replaces the first.
        _, notices = write_scores(model, some_patients(data), tmp_path / "s.csv", [10, 90], as_curves=False)
    scores = pd.read_csv(tmp_path / "s.csv").set_axis(["new", "007", "brief", "calm", "it's", "missing"])
    assert list(scores)[1:] == ["lp", "risk", "survival_10", "survival_90", "incidence_10", "incidence_90"]
    assert scores.lp.notna().all()
    assert list(scores.index[scores.incidence_10.isna()]) == ["new", "missing"]
    assert list(scores.index[scores.survival_90.isna()]) == ["new", "brief", "missing"]
    assert (scores.survival_90["calm"], scores.incidence_90["calm"]) == (1, 0)
    assert "In 2 of 6 rows, 'strata(site)'" in notices[0] and notices[1].startswith("1 rows are in strata")


def test_whole_curves_agree_with_chosen_horizons(rivals, tmp_path):
    data, model = rivals
    rows, times = some_patients(data).assign(patient_id=range(6)), model.event_times
    places = np.linspace(0, len(times) - 1, 15).astype(int)
    for _ in range(2):
        write_scores(model, rows, tmp_path / "c.parquet", [], as_curves=True)
    written = pd.read_parquet(tmp_path / "c.parquet")
    events = data[data.event > 0].groupby("site").size()
    assert list(written.groupby("patient_id").size()) == [1, events["007"], events["brief"], 1, events["it's"], 1]
    for kind in ("survival", "incidence"):
        whole = predict(model, rows, type=kind)
        assert_allclose(whole[:, places], predict(model, rows, type=kind, times=times[places]), rtol=0, atol=1e-9)
        assert_allclose(predict(model, rows, type=kind, times=times[::-3]), whole[:, ::-3], rtol=0, atol=1e-9)
        own = written[written.patient_id == 2]
        assert_allclose(own[kind], whole[2, times.searchsorted(own.time)], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ("new", "None of the 5 .* fit without those strata"),
        (None, "empty in all 5"),
        ("7", "leading or trailing zeros"),
    ],
)
def test_strata_that_are_all_unknown_or_misspelt_are_refused(rivals, site, message):
    data, model = rivals
    rows = data.head(5).assign(site=pd.Series([site] * 5, dtype="string"))
    with pytest.raises(CohortError, match=message):
        predict(model, rows, type="survival", times=[10])
    assert np.isfinite(predict(model, rows.drop(columns="site"), type="lp")).all()


def test_the_inputs_of_the_competing_model_are_checked(rivals):
    data, model = rivals
    model = structs.replace(model, coefficients=model.coefficients * [name != "f1" for name in model.candidates])
    with pytest.raises(CohortError, match="'f1' is a flag in the model"):
        predict(model, data.assign(f1=2), type="incidence", times=[10])


def test_a_thousand_strata_of_two_columns_take_no_more_queries(tmp_path):
    data = synthetic(3000, flags=1).assign(a=np.arange(3000) % 50, b=np.arange(3000) // 150 / 2)
    model = run(data, strata=["a", "b"], fractions=[0], folds=2).model
    risk = predict(model, data, type="incidence", times=[5], engine=EngineSettings(debug_sql=str(tmp_path)))
    assert len(model.strata.labels) == 1000 and len(list(tmp_path.iterdir())) < 10
    has_events = data.assign(early=data.event * (data.time <= 5)).groupby(["a", "b"]).early.transform("max") > 0
    followed = data.groupby(["a", "b"]).time.transform("max") >= 5
    assert_array_equal(risk[:, 0] > 0, has_events & followed)


@pytest.mark.parametrize(
    "damage",
    [
        lambda m: m.pop("strata"),
        lambda m: m["strata"]["labels"].pop(),
        lambda m: m["strata"].update(expression=["factor"]),
        lambda m: m["baseline"]["strata"].reverse(),
        lambda m: m["baseline"]["strata"].__setitem__(-1, 4),
        lambda m: m["competing"]["baseline"]["cumulative_hazard"].reverse(),
        lambda m: m["competing"]["strata"]["labels"].reverse(),
        lambda m: next(rule for rule in m["preprocessing"]["rules"].values() if rule.get("knots"))["knots"].pop(),
    ],
)
def test_damaged_strata_splines_and_competing_models_are_refused(rivals, damage, tmp_path):
    path, content = tmp_path / "model.json", storage.to_builtins(rivals[1])
    path.write_bytes(storage.to_json(content))
    assert storage.to_builtins(Model.load(path)) == content
    damage(content)
    path.write_bytes(storage.to_json(content))
    with pytest.raises(OptionError, match="is not the file that lsa_duck wrote"):
        Model.load(path)
