"""Prediction refuses what it would have to guess, and counts what it merely has not seen."""

import json
import warnings

import numpy as np
import pytest
from msgspec import structs
from numpy.testing import assert_allclose
from support import run, synthetic

import lsa_duck as ld
from lsa_duck.errors import CohortError, OptionError
from lsa_duck.predict.scores import predict
from lsa_duck.settings.concerns import EngineSettings, SourceSettings
from lsa_duck.stored import storage
from lsa_duck.stored.model import Model

DATA = synthetic(400, flags=2).assign(
    sex=["F"] * 4 + ["M", "F"] * 100 + ["F", "M"] * 98, zip=["02139", "10001", "60601", "94110"] * 100
)
DATA["site"] = [f"rare{i}" if i < 40 else "ab"[i % 3 % 2] for i in range(400)]
DATA["ward"] = np.where(DATA.n0 > 0.5, "w3", np.array(["w1", "w2"])[DATA.index // 2 % 2])


@pytest.fixture(scope="module")
def fitted():
    formula = "Surv(time, event) ~ n1 + n1:f0 + f1 + sex + zip + site + ward"
    settings = {"encode": ["ward"], "encoder_penalty": 0.1, "missing": "median", "fractions": [0], "folds": 3}
    return run(DATA, formula=formula, **settings).model


def scored(model, data, engine="duckdb"):
    """The linear predictors, and what was said."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        lp = predict(model, data, type="lp", engine=EngineSettings(engine=engine))
    return lp, " ".join(str(warning.message) for warning in caught if warning.category is UserWarning)


def test_every_kind_of_fault_is_listed_by_name_and_count(fitted, engine_name):
    new = DATA.assign(f0=DATA.f0 + 1, sex=DATA.sex.map({"F": "female"}), ward="v" + DATA.ward).drop(columns="f1")
    with pytest.raises(CohortError) as raised:
        scored(fitted, new.assign(zip=DATA.zip.astype(int)), engine_name)
    said = str(raised.value)
    assert len(raised.value.problems) == 5
    assert "no column 'f1'" in said
    assert f"'f0' is a flag in the model, but is neither 0 nor 1 in {DATA.f0.sum()} of 400 rows" in said
    assert "None of the 202 values of 'sex'" in said and "None of the 400 values of 'ward'" in said
    assert "In 100 of 400 rows, 'zip' differs from a level of the model only in leading" in said
    assert "female" not in said and "2139" not in said


@pytest.mark.parametrize("change", [{"sex": "Male"}, {"sex": "m"}, {"site": "A"}, {"ward": "W3"}, {"f1": 0.5}])
def test_one_patient_is_not_guessed_at_either(fitted, change):
    with pytest.raises(CohortError, match=repr(*change)):
        scored(fitted, DATA[:1].assign(**change))


def test_patients_whose_levels_were_all_pooled_or_shrunk_to_zero_are_scored(fitted):
    at_zero = ~DATA.ward.isin(list(fitted.preprocessing.rule("ward").encoding))
    assert 100 < at_zero.sum() < 300
    everyone, _ = scored(fitted, DATA)
    for chosen in (DATA.index < 40, at_zero, DATA.index == 0, DATA.index == 399):
        lp, said = scored(fitted, DATA[chosen])
        assert_allclose(lp, everyone[chosen], atol=1e-13)
        assert "'ward'" not in said


def test_a_factor_may_be_empty_throughout_only_if_training_saw_it_empty(fitted):
    with pytest.raises(CohortError, match=r"(?s)'sex' is empty in all 400 rows.*'ward' is empty"):
        scored(fitted, DATA.assign(sex=None, ward=None))
    data = DATA.assign(sex=DATA.sex.where(DATA.index >= 50), ward=DATA.ward.where(DATA.index >= 50))
    model = run(data, covariates=["sex", "ward"], encode=["ward"], missing="median", fractions=[0], folds=3).model
    assert_allclose(scored(model, data[:50])[0], scored(model, data)[0][:50], atol=1e-13)


def test_new_levels_are_counted_and_not_named(fitted):
    lp, said = scored(fitted, DATA[:3].assign(site="fresh", ward="fresh", sex=["F", "fresh", None]))
    assert "In 3 of 3 rows, 'ward' has a level that the model never saw" in said
    assert "scored as '(other)' (never seen: 3)" in said and "In 2 of 3 rows, 'sex'" in said
    assert "fresh" not in said and "'F'" not in said
    assert_allclose(lp, scored(fitted, DATA[:3].assign(ward="w1", sex="F"))[0], atol=1e-13)


def test_the_model_does_not_spell_out_a_pooled_level(fitted):
    assert b"rare" not in storage.to_json(fitted).replace(b"rare_codes", b"")


def test_a_model_that_does_not_record_the_levels_it_saw_still_scores_them(fitted):
    old = structs.replace(fitted, seen_levels={})
    for rows in (DATA, DATA[:5], DATA[DATA.ward == "w1"]):
        assert_allclose(scored(old, rows)[0], scored(fitted, rows)[0], atol=1e-13)
    with pytest.raises(CohortError, match="'ward'"):
        scored(old, DATA.assign(ward="v" + DATA.ward))


def test_a_code_may_resemble_another_where_training_told_such_codes_apart():
    data = DATA.assign(dx=["0413", "413", "0250", "9"] * 100)
    model = run(data, covariates=["dx"], fractions=[0], folds=2).model
    assert "In 1 of 2 rows, 'dx'" in scored(model, data[:2].assign(dx=["9", "250"]))[1]


def test_a_flag_is_held_to_0_and_1_inside_an_expression():
    model = run(DATA, formula="Surv(time, event) ~ f0 + I(f0 * n0)", fractions=[0], folds=2).model
    model.coefficients[0] = 0
    with pytest.raises(CohortError, match="'f0' is a flag"):
        scored(model, DATA.assign(f0=DATA.f0 + 1))


def test_an_accent_in_its_other_unicode_form_is_no_new_level():
    data = DATA.assign(city=["Z\u00fcrich", "Bern"] * 200)
    model = run(data, covariates=["city"], fractions=[0], folds=2).model
    with pytest.raises(CohortError, match="In 200 of 400 rows, 'city' differs"):
        scored(model, data.replace("Z\u00fcrich", "Zu\u0308rich"))


def test_a_declared_number_may_exceed_one():
    model = run(DATA, covariates=["f0"], numbers=["f0"], fractions=[0], folds=2).model
    assert_allclose(np.diff(scored(model, DATA[:2].assign(f0=[0, 3]))[0]), 3 * model.coefficients)


def test_an_encoder_refuses_a_factor_that_it_does_not_know_and_counts_new_levels():
    encoder = ld.CoxEncoder(0.1, columns=["ward", "sex"], outcome=("time", "event")).fit(DATA)
    with pytest.raises(CohortError, match="None of the 400 values of 'ward'"):
        encoder.transform(DATA.assign(ward="v" + DATA.ward))
    with pytest.raises(CohortError, match=r"(?s)no column 'ward'.*no column 'sex'"):
        encoder.transform(DATA[["n0"]])
    assert not encoder.transform(DATA[DATA.ward == "w1"]).ward.any()
    with pytest.warns(UserWarning, match="In 1 of 1 rows, 'ward' has a level that the model never saw"):
        assert encoder.transform(DATA[:1].assign(ward="new")).ward.tolist() == [0]


def test_a_declared_decimal_mark_holds_for_new_files_that_leave_it_in_doubt(tmp_path):
    data = synthetic(200)[["time", "event"]].astype(int).assign(cost=1000 + 7 * np.arange(200))
    data.assign(cost=[f"{cost:,}".replace(",", ".") for cost in data.cost]).to_csv(path := tmp_path / "a.csv")
    model = run(path, decimal=",", fractions=[0], folds=2).model
    expected = (data.cost - data.cost.mean()) * model.coefficients[0]
    assert_allclose(scored(model, path)[0], expected, atol=1e-12)
    data.astype(float).to_csv(tmp_path / "b.csv")
    assert_allclose(scored(model, tmp_path / "b.csv")[0], expected, atol=1e-12)
    told = predict(model, path, type="lp", source=SourceSettings(decimal="."))
    assert_allclose(np.diff(told), np.diff(expected) / 1000, atol=1e-12)


DAMAGE = {
    "a coefficient too few": lambda m: m["coefficients"].pop(),
    "a candidate too few": lambda m: m["candidates"].pop(),
    "nested coefficients": lambda m: m.update(coefficients=[[b] for b in m["coefficients"]]),
    "null": lambda m: m["coefficients"].__setitem__(0, None),
    "NaN": lambda m: m["coefficients"].__setitem__(0, float("nan")),
    "an unknown candidate": lambda m: m["candidates"].__setitem__(0, "x"),
    "a lost column": lambda m: m["preprocessing"]["columns"].pop(0),
    "a column without parts": lambda m: m["preprocessing"]["columns"][0].update(parts=[]),
    "a lost input": lambda m: m["inputs"].pop("n1"),
    "a lost rule": lambda m: m["preprocessing"]["rules"].pop("sex"),
    "a lost encoding": lambda m: m["preprocessing"]["rules"].pop("ward"),
    "an unknown level": lambda m: m["preprocessing"]["rules"]["sex"].update(levels=["F", "X"]),
    "half a limit": lambda m: m["preprocessing"]["rules"]["n1"].update(low=0),
    "another kind": lambda m: m["inputs"]["n1"].update(kind="factor"),
    "an empty expression": lambda m: m["inputs"]["n1"].update(expression=[]),
    "a function of nothing": lambda m: m.update(offset=["log"]),
    "a short baseline": lambda m: m["baseline"]["times"].pop(),
    "a falling hazard": lambda m: m["baseline"]["cumulative_hazard"].reverse(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_model_is_refused_on_opening(fitted, tmp_path, damage):
    content, path = json.loads(storage.to_json(fitted)), tmp_path / "model.json"
    path.write_text(json.dumps(content))
    assert Model.load(path).candidates == fitted.candidates
    DAMAGE[damage](content)
    path.write_text(json.dumps(content))
    with pytest.raises(OptionError, match="is not the file that lsa_duck wrote"):
        Model.load(path)
