import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import reference

import lsa_duck as ld
from lsa_duck.cohort.load import load_cohort
from lsa_duck.design.encoder import EncoderSettings
from lsa_duck.design.recipe import column_sql, learn_drafts
from lsa_duck.engine.base import Relation
from lsa_duck.errors import CohortError, FitError, OptionError
from lsa_duck.extract.formula import Formula
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import make_study

STORED = reference("formulas")
DATA = pd.DataFrame(STORED["cohort"])
IN_R = {case["formula"]: case for case in STORED["formulas"]}
LEFT = "Surv(time, event) ~ "


def variables_of(name):
    """A column's name as R and lsa_duck agree on it: without brackets, a TRUE level, or what a call holds."""
    name = name.replace("I(severe)", "severe")
    name = re.sub(r"\(.*?\)+(?=$|:|\[|TRUE|FALSE|[01](:|$))", "()", name)
    return re.sub(r"[][]|TRUE|(?<=diabetes)Y", "", name).replace("diabetesN", "diabetesFALSE")


@pytest.mark.parametrize("right", IN_R)
def test_a_formula_has_the_columns_that_r_estimates(right):
    study = make_study({"formula": LEFT + right, "pool_below": 0})
    with open_source(DATA, study) as source:
        cohort = load_cohort(source, study, with_folds=False)
        (recipe,) = learn_drafts(cohort, EncoderSettings("cv", "efron"), [None])
        inputs = {name: variable.column for name, variable in cohort.variables.items()}
        sums = ", ".join(f"sum(sin(row_id) * {column_sql(cohort.engine, c, recipe, inputs)})" for c in recipe.columns)
        query = Relation("probed", f"select unnest([{sums}]) as probed from {cohort.rows}", (cohort.rows,))
        probed = cohort.engine.fetch(query)["probed"]
    assert [*map(variables_of, recipe.names)] == [*map(variables_of, IN_R[right]["names"])]
    assert_allclose(probed, IN_R[right]["probed"], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    "right", ["stage:site + site:severe + age", "diabetes/age", "age + offset(dose) + offset(male / 2)"]
)
def test_the_coefficients_are_rs(right, engine_name):
    fit = ld.CoxPH(engine=engine_name).fit(LEFT + right, data=DATA)
    assert_allclose(fit.coef_, IN_R[right]["coef"], atol=1e-8)


def test_the_false_column_of_an_imputed_logical_is_one_less_its_value():
    holed = DATA.assign(severe=DATA["severe"].astype("boolean").mask(DATA.index % 9 == 0))
    fit = ld.CoxPH(missing="mean").fit(LEFT + "age:severe", data=holed)
    severe = holed["severe"].astype(float).fillna(holed["severe"].mean())
    plain = DATA.assign(a=DATA["age"] * (1 - severe), b=DATA["age"] * severe)
    by_hand = ld.CoxPH().fit(LEFT + "a + b", data=plain)
    assert fit.term_names_ == ["age:severe[FALSE]", "age:severe"]
    assert_allclose(fit.predict(holed), by_hand.predict(plain), atol=1e-9)


def test_pooled_and_unseen_levels_take_the_slope_of_the_reference():
    rare = DATA.assign(site=DATA["site"].mask(DATA.index < 3, "east"))
    merged = rare.replace({"site": {"east": "north"}})
    fit, expected = (ld.CoxPH(pool_below=5).fit(LEFT + "age:site", data=data) for data in (rare, merged))
    assert_allclose(fit.coef_, expected.coef_, atol=1e-10)
    with pytest.warns(UserWarning, match="site"):
        assert_allclose(fit.predict(rare), expected.predict(merged), atol=1e-9)


@pytest.mark.parametrize(
    ("right", "implied"),
    [
        (".", "a b c"),
        ("A + .", "b c"),
        (". + log(a)", "a b c"),
        (". + a:b", "c"),
        (".^2 - A:b", "a b c"),
        (". - c", "a b"),
        ("a * .", "b c"),
        ("a + b", ""),
        ('. + I(a == "b")', "a b c"),
    ],
)
def test_implied_variables_are_those_that_only_the_dot_brought_in(right, implied):
    formula = Formula(LEFT + right)
    assert [formula.terms(list("abc")).implied for _ in range(2)] == [set(implied.split())] * 2


@pytest.mark.parametrize(
    ("right", "message"),
    [
        (".^4", "more than 1,000 terms"),
        ("*".join(f"x{j}" for j in range(24)), "more than 1,000 terms"),
        (":".join(f"x{j}" for j in range(21)), "20 variables"),
        ("+".join(["(.^2):(x0:x1)", *["(x0+x1+x2+x3+x4+x5+x6+x7+x8)^9"] * 300]), "pairs of terms"),
        ("log1p(" * 25 + "x0" + ")" * 25, "2,000 parts"),
        ("I(" + "1/(" * 25 + "x0" + ")" * 26, "2,000 parts"),
        ("abs(" * 60 + "x0" + ")" * 60, "may nest 50"),
        ("abs(" * 900 + "x0" + ")" * 900, "may nest 50"),
        ("I(" + "+".join(["x0"] * 20_000) + ")", "may nest 50"),
        ("x1+(" * 5000 + "x0" + ")" * 5000, "may nest 50"),
        ("x0+" * 40_000 + "x0", "100,000 characters"),
        ("-" * 50_000 + "x0", "may nest 50"),
        ("x0^" * 30_000 + "2", "may nest 50"),
        ("x0^1", "from 2 up"),
        ("x0^x1", "from 2 up"),
        ("x0 * 2", "not a formula"),
        ("x0:1", "no variable on one side"),
        ("x0 > 1", "inside I"),
        ("x0 %o% x1", "not a formula"),
        ("x0 x1", "not a formula"),
        ("x0 +", "not a formula"),
        ("(x0", "not a formula"),
        ("", "not a formula"),
        ("x0 ~ x1", "not a formula"),
        ("x0 | x1", "cannot hold '|'"),
        ("I(x0 * 1_000)", "not a number"),
        ("I(x0 * 1e999)", "not a number"),
        ("30day", "backticks"),
        ("'x0'", "backticks"),
        ("I(1 < x0 < 2)", "cannot hold"),
        ("x0:offset(x1)", "offset cannot"),
        ("`log(x0)` + log(x0)", "same name"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_too_large_or_no_formula_is_refused(right, message):
    with pytest.raises(OptionError, match=re.escape(message)):
        Formula(LEFT + right).terms([f"x{j}" for j in range(40)])


def test_a_formula_within_the_limits_is_expanded():
    names = [f"x{j}" for j in range(1000)]
    assert len(Formula(LEFT + " +\n".join(names)).terms([]).terms) == 1000
    assert Formula(LEFT + "(x0 + x1)^1e9").terms([]).terms == [("x0",), ("x1",), ("x0", "x1")]


def test_the_columns_of_an_interaction_are_counted_before_they_are_made():
    flags = pd.DataFrame(np.random.default_rng(0).random((len(DATA), 20)) < 0.5).add_prefix("x")
    with pytest.raises(CohortError, match="1,048,576 coefficients"):
        ld.CoxPH().fit(LEFT + ":".join(flags), data=DATA.join(flags))


@pytest.mark.parametrize(
    "right", ["I(log(male) > -1)", "I(1 / log(dose - 1))", "exp(-1 / male)", "I((dose - 1)^0.5 < 1)"]
)
def test_a_value_outside_a_domain_is_refused_whatever_is_done_with_it(right):
    with pytest.raises(CohortError, match="domain"):
        ld.CoxPH().fit(LEFT + right, data=DATA)


def test_named_arguments_of_surv_go_to_their_own_places():
    assert Formula("Surv(e, time = t) ~ x").outcome == {"stop": ["column", "t"], "event": ["column", "e"]}
    assert Formula("Surv(event = e, time2 = b, time = a) ~ x").outcome_names() == ["a", "b", "e"]


def test_a_block_codes_its_terms_as_the_whole_formula_does():
    blocks = [["age", "severe", "stage"], ["age:severe", "age:stage"]]
    fit = ld.PriorityLasso(blocks, penalizers=[0.1], folds=2).fit(LEFT + "age * (severe + stage)", data=DATA)
    assert fit.term_names_[4:] == ["age:severe", "age:stage[II]", "age:stage[III]"]


@pytest.mark.parametrize("right", ['I(age + "a")', "I(factor(age) * 2)", "I(log(age) == 'a')"])
def test_a_text_takes_no_arithmetic(right):
    with pytest.raises(OptionError, match="compared with a text"):
        ld.CoxPH().fit(LEFT + right, data=DATA)


@pytest.mark.parametrize("absent", [("I", "north"), ("II", "south"), ("III", "west")])
def test_factors_that_lack_a_pair_of_levels_are_refused_with_a_remedy(absent):
    data = DATA[(DATA[["stage", "site"]] != list(absent)).any(axis=1)]
    with pytest.raises(FitError, match="one factor with a level for each pair"):
        ld.CoxPH().fit(LEFT + "stage * site", data=data)
    assert len(ld.CoxPH().fit(LEFT + "pair", data=data.assign(pair=data["stage"] + data["site"])).coef_) == 7


def test_the_names_taken_away_from_a_dot_are_reported():
    assert Formula(LEFT + ". - b - misspelt - a:c").terms(list("abc")).removed == ("b", "misspelt")
