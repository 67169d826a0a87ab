import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import run, synthetic

import lsa_duck as ld
from lsa_duck.errors import FitError

QUICK = {"fractions": [0.1], "fold_column": "fold"}
DATA = synthetic(400, flags=2).assign(
    fold=lambda d: d.index % 3 + 1, site=lambda d: np.array(list("abcd"))[d.index % 4]
)
PLAIN = DATA.drop(columns="fold")
CENSORED = (DATA["event"] == 0) & (DATA.index % 5 == 0)
EXTRAS = {
    "same": (5.4, {"same": "constant"}),
    "never": (0, {"never": "constant"}),
    "remarks": ("ok", {"remarks": "constant"}),
    "rare": (CENSORED, {"rare": "too rare"}),
    "common": (~CENSORED, {"common": "too rare"}),
    "visits": (CENSORED * (1 + DATA.index % 3), {"visits": "too rare"}),
    "again": (DATA["n0"], {"again": "a copy of n0"}),
    "not_f0": (1 - DATA["f0"], {"not_f0": "a copy of f0"}),
    "answer": (DATA["f1"].map({0: "some", 1: "none"}), {"answer[some]": "a copy of f1"}),
    "at_a": (DATA["site"] == "a", {"at_a": "a copy of site[a]"}),
    "town": (
        DATA["site"].map(dict(zip("abcd", "zyxw"))),
        {"town[x]": "a copy of site[c]", "town[y]": "a copy of site[b]", "town[z]": "a copy of site[a]"},
    ),
}
UNTIDY = {name: values for name, (values, _) in EXTRAS.items()}
REASONS = {name: why for _, reasons in EXTRAS.values() for name, why in reasons.items()}


def recipes(data, **settings):
    return [fit.preprocessing for fit in run(data, **QUICK | settings).results.stages[0].fits]


def nonzero(fit):
    return pd.Series(fit.coef_, fit.term_names_).loc[lambda coefficients: coefficients != 0]


def test_implied_columns_are_set_aside_in_each_sample_with_a_reason(engine_name):
    for recipe, clean in zip(recipes(DATA.assign(**UNTIDY), engine=engine_name), recipes(DATA), strict=True):
        assert (recipe.reasons, set(recipe.set_aside), recipe.names) == (REASONS, set(REASONS), clean.names)


@pytest.mark.parametrize("model", [ld.CoxPH, lambda: ld.CoxNet(0.01)], ids=["CoxPH", "CoxNet"])
def test_the_model_is_that_of_the_other_columns(model):
    weights = 1 + DATA.index.to_numpy() % 7 / 3
    untidy, clean = (
        model().fit("Surv(time, event) ~ .", data=d, weights=weights) for d in (PLAIN.assign(**UNTIDY), PLAIN)
    )
    pd.testing.assert_series_equal(nonzero(untidy), nonzero(clean), atol=1e-8)
    assert_allclose(untidy.predict(PLAIN), clean.predict(PLAIN), atol=1e-8)


def test_only_the_samples_own_rows_decide():
    held_out = DATA["fold"] == 1
    data = DATA.assign(
        year=2000 + DATA["n0"] ** 2,
        almost=(2000 + DATA["n0"] ** 2).mask(held_out, 2001 + DATA["n1"] ** 2),
        seldom=CENSORED | (held_out & (DATA.index < 100)),
        lab=(DATA["n1"] ** 3).where(held_out),
    )
    reasons = [recipe.reasons for recipe in recipes(data, missing="median")]
    assert reasons == [{"almost": "a copy of year", "seldom": "too rare", "lab": "constant"}, {}, {}, {}]


def test_a_named_column_wins_over_an_earlier_implied_one():
    fit = ld.CoxPH().fit("Surv(time, event) ~ . + again", data=PLAIN.assign(again=DATA["n0"]))
    assert fit.stored_model.preprocessing.reasons == {"n0": "a copy of again"}


def test_equal_moments_do_not_make_a_copy():
    twice = pd.concat([PLAIN.assign(left=1, right=0), PLAIN.assign(left=0, right=1)], ignore_index=True)
    twice = pd.concat([twice, PLAIN.assign(left=0, right=0)]).drop(columns="patient_id")
    assert not ld.CoxPH().fit(data=twice).stored_model.preprocessing.set_aside


def test_columns_that_merely_share_their_counts_cost_no_scan(tmp_path):
    shuffled = PLAIN.groupby("event")["f0"].transform(lambda values: np.roll(values, 1))
    ld.CoxPH(debug_sql=str(tmp_path)).fit(data=PLAIN.assign(shuffled=shuffled))
    assert len(list(tmp_path.glob("*moments*"))) == 1


def test_imputed_complements_and_shared_indicators_are_copies():
    gone = DATA.index % 7 == 0
    data = PLAIN.assign(f0=DATA["f0"].mask(gone), not_f0=(1 - DATA["f0"]).mask(gone))
    reasons = ld.CoxPH(missing="mean", missing_indicators=True).fit(data=data).stored_model.preprocessing.reasons
    assert reasons == {"not_f0": "a copy of f0", "not_f0[(missing)]": "a copy of f0[(missing)]"}


def test_a_first_level_without_events_is_not_the_reference():
    recipe = ld.CoxPH().fit(data=PLAIN.assign(site=DATA["site"].mask(CENSORED, "0"))).stored_model.preprocessing
    assert (recipe.rule("site").levels[0], recipe.reasons) == ("a", {"site[0]": "too rare"})


def test_named_columns_are_refused_all_together():
    names = ["same", "remarks", "rare", "visits", "again", "not_f0"]
    with pytest.raises(FitError) as refusal:
        run(DATA.assign(**UNTIDY), covariates=["n0", "f0", *names], **QUICK)
    assert len(refusal.value.problems) == len(names)
    assert all(f"{name!r}" in str(refusal.value) for name in names)
    assert all("the whole cohort" in problem for problem in refusal.value.problems)


@pytest.mark.parametrize("right", ["dx", "dx + twin", "dx + both", "dx:n0"])
@pytest.mark.parametrize(("patients", "named"), [(1, False), (12, True)])
def test_a_refusal_names_no_level_that_few_patients_have(right, patients, named):
    chosen = DATA.index.isin(DATA.index[DATA["event"] == (right in ("dx + twin", "dx + both"))][:patients])
    data = PLAIN.assign(dx=np.where(chosen, "kuru", "flu"), twin=1 * chosen, both=2.0 * chosen, n0=DATA["n0"].abs())
    spells = pd.concat(data.assign(start=k, stop=k + 1, event=0) for k in range(12))
    spells = pd.concat([spells, data.assign(start=12, stop=12 + data["time"])])
    with pytest.raises(FitError, match="dx") as refusal:
        ld.CoxPH().fit(f"Surv(start, stop, event) ~ {right}", data=spells)
    assert ("kuru" in str(refusal.value)) == named


def test_copies_are_found_among_booleans_and_narrow_integers():
    old, far = DATA["n0"] > 0, np.where(DATA["n1"] > 0, 127, -127) + np.where(DATA["n1"] > 1, -9, 0)
    data = PLAIN.assign(old=old, young=~old, yes=old.map({True: "Y", False: "N"}), far=far, mirrored=1 - far)
    reasons = ld.CoxPH().fit(data=data).stored_model.preprocessing.reasons
    assert reasons == {"young": "a copy of old", "yes": "a copy of old", "mirrored": "a copy of far"}
