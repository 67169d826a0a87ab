import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import public, run, synthetic

import lsa_duck as ld
from lsa_duck.design.terms.spline import knot_shares
from lsa_duck.errors import FitError

DATA = synthetic(450, flags=1).assign(fold=lambda d: d.index % 3 + 1, cost=lambda d: np.exp(d.n0))
QUICK = {"fractions": [0.1], "fold_column": "fold"}
HARRELL = {
    3: [0.1, 0.5, 0.9],
    4: [0.05, 0.35, 0.65, 0.95],
    5: [0.05, 0.275, 0.5, 0.725, 0.95],
    6: [0.05, 0.23, 0.41, 0.59, 0.77, 0.95],
    7: [0.025, 0.55 / 3, 1.025 / 3, 0.5, 1.975 / 3, 2.45 / 3, 0.975],
}


def basis(x, t):
    cubes = np.maximum(np.asarray(x)[:, None] - t, 0) ** 3
    tails = [cubes[:, -1] * (t[-2] - knot) - cubes[:, -2] * (t[-1] - knot) for knot in t[:-2]]
    return np.column_stack([x, (cubes[:, :-2] + np.transpose(tails) / (t[-1] - t[-2])) / (t[-1] - t[0]) ** 2])


def fits(data, terms, **settings):
    return run(data, formula=f"Surv(time, event) ~ {terms}", **QUICK | settings).results.stages[0].fits


def test_the_published_model_of_the_rotterdam_cohort():
    data = public("rotterdam")
    data["years"] = np.where((data.death == 1) & (data.recur == 0), data.dtime, data.rtime) / 365.25
    data["event"] = data.recur | data.death
    formula = "Surv(years, event) ~ size + rcs(pmin(nodes, 19), c(0, 1, 9)) + I(grade == 3)"
    model = ld.CoxPH(censor_at=5, columns={"size": {"reference": "<=20"}}).fit(formula, data=data)
    assert_allclose(model.coef_, [0.34184, 0.57355, 0.30397, -0.81117, 0.36171], atol=5e-6, rtol=0)
    assert_allclose(model.se_, [0.06542, 0.09248, 0.02810, 0.10461, 0.07133], atol=5e-6, rtol=0)


@pytest.mark.parametrize("count", HARRELL)
def test_the_default_quantiles_are_harrells(count):
    assert_allclose(knot_shares(count), HARRELL[count], rtol=1e-14)


def test_knots_are_the_quantiles_of_each_training_samples_known_values():
    data = DATA.assign(cost=DATA.cost.mask(DATA.index % 7 == 0))
    for fit in fits(data, "rcs(cost, 4)", missing="zero"):
        expected = data.cost[data.fold != fit.fold].quantile(HARRELL[4])
        assert_allclose(fit.preprocessing.rule("rcs(cost, 4)").knots, expected, rtol=1e-12)


def test_a_spline_is_its_basis_of_the_imputed_and_winsorised_values():
    data = DATA.assign(cost=DATA.cost.mask(DATA.index % 7 == 0))
    settings = {"missing": "median", "missing_indicators": True, "winsorize": 0.08}
    model = ld.CoxPH(**settings).fit("Surv(time, event) ~ rcs(cost, 4) * f0", data=data)
    curve = ["rcs(cost, 4)", "rcs(cost, 4)'", "rcs(cost, 4)''"]
    assert list(model.term_names_) == [*curve, "rcs(cost, 4)[(missing)]", "f0", *(f"{name}:f0" for name in curve)]

    held = data.cost.fillna(data.cost.median()).clip(*data.cost.quantile([0.08, 0.92]))
    x = basis(held, data.cost.quantile([0.08, 0.35, 0.65, 0.92]).to_numpy())
    x = np.column_stack([x, data.cost.isna(), data.f0, x * data[["f0"]].to_numpy()])
    by_hand = ld.CoxPH().fit(
        "Surv(time, event) ~ .", data=pd.DataFrame(x).add_prefix("x").join(data[["time", "event"]])
    )
    assert_allclose(model.coef_, by_hand.coef_, rtol=1e-6)
    with duckdb.connect() as connection:
        connection.register("cohort", data)
        exported = connection.sql(model.export_sql()).df()["lp"]
    for lp in (model.predict(data), exported):
        assert_allclose(lp, (x - x.mean(0)) @ model.coef_, atol=1e-9)


def test_a_spline_is_straight_however_far_past_its_knots():
    model = ld.CoxPH().fit("Surv(time, event) ~ rcs(cost, 5)", data=DATA)
    for far in ([-1e9, -1e3, -2, -1], [1e9, 1e3, 30, 20]):
        slopes = np.diff(model.predict(pd.DataFrame({"cost": far}))) / np.diff(far)
        assert_allclose(slopes, slopes[0], rtol=1e-9)


@pytest.mark.parametrize(("zeros", "columns"), [(0.5, 2), (0.8, 1)])
def test_quantiles_that_coincide_give_one_knot(zeros, columns):
    data = DATA.assign(visits=0.1 + DATA.cost * (DATA.index >= zeros * len(DATA)))
    with pytest.warns(UserWarning, match="knots coincide"):
        recipes = [fit.preprocessing for fit in fits(data, "rcs(visits, 4)")]
    for recipe in recipes:
        assert (len(recipe.columns), len(recipe.whole_terms)) == (columns, columns - 1)
    assert recipes[-1].rule("rcs(visits, 4)").knots == (
        pytest.approx(data.visits.quantile([0.05, 0.65, 0.95]).tolist()) if columns > 1 else None
    )


@pytest.mark.parametrize("method", ["lsa", "coxnet"])
def test_more_knots_than_the_values_can_bear_are_refused(method):
    data = DATA.assign(grade=1 + DATA.index % 7 % 3)
    with pytest.raises(FitError, match=r"rcs\(grade.*collinear with the other columns of its term.*fewer knots"):
        run(data, formula="Surv(time, event) ~ n0 + rcs(grade, c(1, 1.5, 2.5, 3))", method=method)


@pytest.mark.parametrize("model", [ld.CoxPH, lambda **settings: ld.CoxNet(1e-9, max_iter=40, **settings)])
def test_a_skewed_number_is_fitted_though_its_columns_are_nearly_collinear(model):
    data = DATA.assign(cost=np.exp(1.6 * DATA.n0))
    x = basis(data.cost, data.cost.quantile(HARRELL[5]).to_numpy())
    apart = pd.DataFrame(np.linalg.qr(x - x.mean(0))[0]).add_prefix("x").join(data[["time", "event"]])
    expected = ld.CoxPH(vouch=["x0", "x1", "x2", "x3"]).fit("Surv(time, event) ~ .", data=apart).predict(apart)
    curve = model(vouch=["cost"]).fit("Surv(time, event) ~ rcs(cost, 5)", data=data)
    assert_allclose(curve.predict(data), expected, atol=1e-5)


@pytest.mark.parametrize("keep", [[], ["cost"]])
def test_a_spline_too_skewed_to_compute_is_refused_with_a_remedy_that_works(keep):
    data, settings = DATA.assign(cost=np.exp(2.5 * DATA.n0)), {"vouch": ["cost"], "keep": keep}
    with pytest.raises(FitError, match=r"or very nearly.*the log of a very skewed number"):
        fits(data, "f0 + rcs(cost, 6)", **settings)
    assert len(fits(data, "f0 + rcs(log(cost), 6)", **settings)[-1].b) == 6
