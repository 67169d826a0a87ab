"""Scoring with a model that was fitted to a long table."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from msgspec import structs
from numpy.testing import assert_allclose
from support import run, synthetic

from lsa_duck.errors import CohortError, OptionError
from lsa_duck.predict.export import export_sql
from lsa_duck.predict.scores import predict
from lsa_duck.settings.concerns import EngineSettings, SourceSettings

pytestmark = pytest.mark.filterwarnings("ignore:.* long table")

WIDE = synthetic(300, flags=2).rename(columns={"n0": "age", "n1": "3004", "f0": "0250", "f1": "E11"})
WIDE.loc[::3, "3004"] = np.nan
CODES = ["3004", "0250", "E11"]
PEOPLE = WIDE.drop(columns=CODES)
LONG = WIDE.melt("patient_id", CODES).dropna().query("value != 0 or variable == '3004'")
LONG = LONG.set_axis(["who", "what", "amount"], axis=1)[["amount", "who", "what"]]
SETTINGS = {"missing": "median", "fractions": [0], "folds": 2}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    LONG.to_csv(path := tmp_path_factory.mktemp("long") / "long.csv", index=False)
    return run(PEOPLE, long_table=path, long_columns=["who", "what", "amount"], absent="missing", **SETTINGS).model


@pytest.fixture
def scored(fitted, tmp_path):
    def scored(people, long, model=fitted, engine="duckdb", **settings):
        long.to_csv(tmp_path / "new.csv", index=False)
        source = SourceSettings(long_table=str(tmp_path / "new.csv"), **settings)
        return predict(model, people, type="lp", source=source, engine=EngineSettings(engine=engine))

    return scored


def by_hand(model, wide):
    filled = wide.fillna({"3004": WIDE["3004"].median()})[model.candidates]
    return (filled.to_numpy() - model.preprocessing.means) @ model.coefficients


def test_new_data_are_read_as_the_training_data_were(fitted, scored, engine_name):
    assert fitted.long_columns == {"3004": "missing", "0250": "zero", "E11": "zero"}
    assert_allclose(scored(PEOPLE, LONG, engine=engine_name), by_hand(fitted, WIDE), atol=1e-12)
    without = LONG[LONG.what == "0250"]
    with pytest.warns(UserWarning) as caught:
        lp = scored(PEOPLE, without, engine=engine_name)
    said = " ".join(str(warning.message) for warning in caught)
    assert "2 of the model's covariates have no row" in said and "'3004' is missing in all 300 rows" in said
    assert_allclose(lp, by_hand(fitted, WIDE.assign(**{"3004": np.nan, "E11": 0})), atol=1e-12)


def test_other_forms_of_the_same_data_give_the_same_scores(fitted, scored):
    expected = by_hand(fitted, WIDE)
    ohdsi = LONG.set_axis(["covariateValue", "rowId", "covariateId"], axis=1)
    assert_allclose(scored(PEOPLE, ohdsi), expected, atol=1e-12)
    assert_allclose(scored(PEOPLE, LONG.assign(what=LONG.what.str.lower())), expected, atol=1e-12)
    assert_allclose(scored(WIDE.drop(columns="E11"), LONG[LONG.what == "E11"]), expected, atol=1e-12)
    assert_allclose(predict(fitted, WIDE, type="lp"), expected, atol=1e-12)


def test_one_patient_is_scored_with_their_own_rows_with_everyones_or_with_none(fitted, scored):
    without_rows = WIDE.index[~WIDE.patient_id.isin(LONG.who)][0]
    for row in (1, without_rows):
        people, expected = PEOPLE.loc[[row]], by_hand(fitted, WIDE.loc[[row]])
        theirs = LONG[LONG.who.isin(people.patient_id)]
        assert_allclose(scored(people, theirs), expected, atol=1e-12)
        with pytest.warns(UserWarning, match=f"{len(LONG) - len(theirs)} rows of the long table match no patient"):
            assert_allclose(scored(people, LONG), expected, atol=1e-12)


def test_a_lab_value_of_one_does_not_make_the_others_zero(fitted, scored):
    long = pd.DataFrame({"who": PEOPLE.patient_id[:1], "what": "3004", "amount": 1})
    wide = WIDE[:2].assign(**{"3004": [1, np.nan], "0250": 0, "E11": 0})
    assert_allclose(scored(PEOPLE[:2], long), by_hand(fitted, wide), atol=1e-12)


@pytest.mark.parametrize(
    ("people", "long", "message"),
    [
        (PEOPLE.rename(columns={"age": "aged"}), LONG, "no column 'age'.*'aged'"),
        (PEOPLE, LONG.assign(what="dx_" + LONG.what), f"None of the long table's {len(LONG)} rows"),
        (PEOPLE, LONG[:0], "None of the long table's 0 rows"),
        (PEOPLE, LONG.assign(who=LONG.who + 1), "In none of the long table's"),
        (PEOPLE[:1], LONG.assign(who=1, what=LONG.index + 5000), "None of the long table's"),
        (PEOPLE, LONG.replace("0250", "250"), "differ from the model's only in leading .* '250'"),
        (PEOPLE[:1], LONG.replace("E11", "E 11"), "differ from the model's only in .* 'E 11'"),
        (PEOPLE, LONG.assign(amount=2), "'0250' is a flag in the model"),
        (PEOPLE.assign(patient_id=PEOPLE.patient_id.shift()), LONG, "'patient_id' is missing in 1 rows"),
        (PEOPLE.drop(columns="age"), pd.concat([LONG, LONG[:2]]), "(?s)2 problems.*'age'.*repeats 2 pairs"),
    ],
)
def test_what_would_be_guessed_is_refused(scored, people, long, message):
    with pytest.raises(CohortError, match=message):
        scored(people, long)


def test_a_pivot_that_left_absent_flags_empty_is_not_imputed(fitted, scored):
    pivoted = WIDE.assign(E11=WIDE.E11.replace(0, np.nan))
    with pytest.raises(CohortError, match=rf"'E11' \({pivoted.E11.isna().sum()}\) .* no row meant 0"):
        predict(fitted, pivoted, type="lp")
    exported = duckdb.from_df(pivoted).query("cohort", export_sql(fitted, "duckdb", "cohort", [])).df()
    assert exported.lp.isna().sum() == pivoted.E11.isna().sum()
    valueless = LONG.assign(amount=LONG.amount.where(LONG.what != "E11"))
    assert_allclose(scored(PEOPLE, valueless), by_hand(fitted, WIDE.assign(E11=WIDE.E11.median())), atol=1e-12)


def test_the_long_table_cannot_be_forgotten_or_given_another_meaning(fitted, scored):
    with pytest.raises(CohortError, match=r"lacks 3 columns .*--long-table"):
        predict(fitted, PEOPLE, type="lp")
    with pytest.raises(OptionError, match="fitted with --absent missing"):
        scored(PEOPLE, LONG, absent="zero")


def test_the_declared_decimal_mark_holds_for_the_long_table(scored, tmp_path):
    costs = pd.DataFrame({"rowId": PEOPLE.patient_id, "covariateId": 7, "covariateValue": 1000.0 + 7 * PEOPLE.index})
    grouped = costs.assign(covariateValue=[f"{cost:,.0f}".replace(",", ".") for cost in costs.covariateValue])
    grouped.to_csv(tmp_path / "long.csv", index=False)
    model = run(PEOPLE, long_table=tmp_path / "long.csv", decimal=",", absent="zero", **SETTINGS).model
    for long in (grouped, costs):
        assert_allclose(
            scored(PEOPLE, long, model), by_hand(model, WIDE.assign(**{"7": costs.covariateValue})), atol=1e-12
        )


def test_a_code_that_training_told_apart_is_no_misspelling(scored, tmp_path):
    long = LONG.replace("E11", "250")[["who", "what", "amount"]]
    long.to_csv(tmp_path / "long.csv", index=False)
    model = run(PEOPLE, long_table=tmp_path / "long.csv", covariates=["0250"], **SETTINGS).model
    assert_allclose(scored(PEOPLE, long, model), by_hand(model, WIDE), atol=1e-12)


@pytest.mark.parametrize("recorded", [None, {}], ids=["format version 1", "fitted to a wide table"])
def test_a_model_without_the_record_takes_only_what_it_is_given(fitted, scored, recorded):
    model = structs.replace(fitted, long_columns=recorded)
    assert_allclose(scored(PEOPLE, LONG, model, absent="missing"), by_hand(fitted, WIDE), atol=1e-12)
    with pytest.raises(CohortError, match=r"'3004'.*--absent"):
        scored(PEOPLE, LONG, model)
    with pytest.raises(CohortError, match=r"(?s)2 problems.*no column 'age'.*no column 'E11'"):
        scored(PEOPLE.drop(columns="age"), LONG[LONG.what != "E11"], model, absent="zero")
