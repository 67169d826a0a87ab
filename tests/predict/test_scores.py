"""Scores as arrays: against R, against the algebra, and where values are missing or unknown."""

import numpy as np
import pytest
from msgspec import structs
from numpy.testing import assert_allclose, assert_array_equal
from support import public, reference, run, synthetic

from lsa_duck.errors import CohortError, OptionError
from lsa_duck.predict import curves
from lsa_duck.predict.scores import predict
from lsa_duck.settings.concerns import EngineSettings

pytestmark = pytest.mark.filterwarnings("ignore:In .* has a level")
CASES = reference("prediction")


def scored(model, data, type="lp", times=None, engine="duckdb"):
    return predict(model, data, type=type, times=times, engine=EngineSettings(engine=engine))


def coefficient(model, name):
    return model.coefficients[model.candidates.index(name)]


@pytest.fixture(scope="module")
def plain():
    return run(synthetic(300, flags=2), fractions=[0], folds=2).model


def check_against_r(name, engine="duckdb"):
    case, data = CASES[name], public(name.split("_")[0])
    row = np.arange(1, len(data) + 1)
    data = data.assign(w=0.5 + row % 4 / 2, shift=row % 5 / 8)
    settings = {"formula": "Surv(time, status) ~ karno + log(age) + celltype"}
    if "heart" in name:
        settings = {"formula": "Surv(start, stop, event) ~ age + surgery + transplant + age:surgery", "id": "id"}
    if "weighted_offset" in name:
        settings |= {"weights": "w", "offset": "shift"}
    model = run(data, fractions=[0], ties=case["ties"], **settings).model
    assert_allclose(model.coefficients, case["coefficients"], rtol=0, atol=1e-8)
    new = data.iloc[np.array(CASES["rows"]) - 1].drop(
        columns=["time", "status", "start", "stop", "event"], errors="ignore"
    )
    assert_allclose(scored(model, new, "survival", case["horizons"], engine), case["survival"], rtol=0, atol=1e-9)
    assert_array_equal(model.baseline.times, case["event_times"])
    assert_allclose(scored(model, new, "distr", engine=engine)[0], case["first_curve"], rtol=0, atol=1e-9)
    # R leaves 0/1 columns uncentred, which moves every lp by one constant.
    assert_allclose(np.diff(scored(model, new, engine=engine)), np.diff(case["lp"]), rtol=0, atol=1e-8)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("name", ["veteran", "veteran_weighted_offset", "heart"])
def test_survival_matches_survfit(name, ties):
    check_against_r(f"{name}_{ties}")


def test_survival_matches_survfit_on_each_engine(engine_name):
    check_against_r("veteran_weighted_offset_efron", engine_name)


def test_the_training_rows_are_centred_by_the_stored_preprocessing(model, cohort):
    lp = scored(model, cohort)
    assert lp.std() > 0.2
    assert abs(lp.mean()) < 1e-12
    assert_array_equal(scored(model, cohort, "crank"), lp)
    assert_allclose(scored(model, cohort, "risk"), np.exp(lp), rtol=1e-14)


def test_an_uncentred_model_moves_lp_but_not_survival(plain):
    data, uncentred = synthetic(20, flags=2), structs.replace(plain, centred=False)
    assert_allclose(scored(uncentred, data), data[plain.candidates] @ plain.coefficients, rtol=0, atol=1e-14)
    assert_array_equal(scored(uncentred, data, "survival", [50, 10]), scored(plain, data, "survival", [50, 10]))


def test_only_selected_columns_are_needed_in_any_letter_case(plain):
    data = synthetic(20, flags=2)
    sparse = structs.replace(plain, coefficients=plain.coefficients * [1, 0, 0, 0])
    assert_array_equal(scored(sparse, data[["n0"]].rename(columns=str.upper)), scored(sparse, data))
    assert_array_equal(scored(structs.replace(plain, coefficients=np.zeros(4)), data[["time"]]), np.zeros(20))


def test_a_missing_number_takes_the_fill_and_its_indicator(model, cohort):
    rows = cohort.iloc[[200, 200]].assign(n0=[np.nan, cohort.n0.median()])
    assert -np.diff(scored(model, rows)) == pytest.approx(coefficient(model, "n0[(missing)]"), abs=1e-12)


def test_unseen_and_missing_levels_follow_their_rules(model, cohort):
    reference_level = model.preprocessing.rule("site").levels[0]
    rows = cohort.iloc[[200] * 4].assign(site=[reference_level, "new", "it's", None], plan=[1, 99, 1, 1])
    with pytest.warns(UserWarning) as caught:
        lp = scored(model, rows)
    by_name = dict(zip(model.candidates, model.coefficients))
    expected = [by_name["site[(other)]"], by_name["site[it's]"], by_name["site[(missing)]"]]
    assert_allclose(lp[1:] - lp[0], expected, rtol=0, atol=1e-12)
    said = " ".join(str(warning.message) for warning in caught)
    assert "In 1 of 4 rows, 'site' has a level that the model pooled or never saw. They are scored as '(other)'" in said
    assert "In 1 of 4 rows, 'plan' has a level that the model pooled or never saw. They are scored as the ref" in said
    assert "new" not in said


def test_an_encoded_factor_gives_zero_for_missing_and_unseen_levels_in_row_order(encoded):
    encoding = encoded.preprocessing.rule("region").encoding
    levels = np.random.RandomState(0).choice(np.array([*encoding, "unseen", None], dtype=object), 300_000)
    lp = scored(encoded, synthetic(1).loc[[0] * len(levels)].assign(region=levels))
    expected = coefficient(encoded, "region") * np.array([encoding.get(level, 0) for level in levels])
    assert expected.std() > 0.01
    assert_allclose(lp - lp[0], expected - expected[0], rtol=0, atol=1e-12)


def test_a_study_that_drops_leaves_those_rows_unscored():
    data = synthetic(300).assign(site=["a", "b", "c"] * 100)
    model = run(data, fractions=[0], folds=2, missing="drop", offset="n1").model
    rows = data.head(4).assign(n0=[np.nan, 0, 0, 0], site=["a", None, "a", "a"], n1=[np.nan, 0, np.nan, 0])
    with pytest.warns(UserWarning, match=r"3 of 4 rows have no score.*'n0' \(1\), 'site' \(1\), 'n1' \(2\)"):
        survival = scored(model, rows, "survival", 30)
    assert_array_equal(np.isnan(survival), [[True], [True], [True], [False]])


def test_every_problem_is_refused_at_once(plain):
    data = synthetic(5, flags=2).assign(n0=[np.inf, -np.inf, 0, 0, 0], n1=[np.nan, 0, 0, 0, 0])
    with pytest.raises(CohortError) as raised:
        scored(plain, data.rename(columns={"f1": "f_1"}))
    absent, infinite, missing = raised.value.problems
    assert "no column 'f1'" in absent and "Did you mean 'f_1'?" in absent
    assert "'n0' is infinite" in infinite and "2 of 5 rows" in infinite
    assert "'n1' (1) of 5 rows" in missing


def test_a_value_outside_a_functions_domain_is_refused_though_winsorised(model, cohort):
    with pytest.raises(CohortError, match=r"'log\(cost\)' is infinite, or outside its function's domain, in 3 of 3"):
        scored(model, cohort.head(3).assign(cost=0.0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"type": "survival", "times": [151]}, "beyond"),
        ({"type": "survival", "times": [np.inf]}, "beyond"),
        ({"type": "survival", "times": [-1]}, "negative"),
        ({"type": "survival", "times": [np.nan]}, "not a number"),
        ({"type": "lp", "times": [10]}, "does not depend on time"),
        ({"type": "hazard"}, "Choose from"),
    ],
)
def test_unusable_options_are_refused(plain, options, message):
    with pytest.raises(OptionError, match=message):
        scored(plain, synthetic(5), **options)


def test_whole_curves_have_a_limit(plain, monkeypatch):
    monkeypatch.setattr(curves, "MAX_CURVE_POINTS", 5 * len(plain.baseline.times))
    assert scored(plain, synthetic(5), "survival").shape == (5, len(plain.baseline.times))
    with pytest.raises(OptionError, match="exceed the limit"):
        scored(plain, synthetic(6), "survival")
