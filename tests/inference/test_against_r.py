"""Robust covariances, tests of proportional hazards and fits by period, against R's survival package."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import public, reference

import lsa_duck as ld
from lsa_duck.engine.shape import SHAPES

R = reference("inference")
heart = public("heart").assign(w=lambda d: 0.5 + d["id"] % 4 / 2, ward=lambda d: d["id"] % 17)
veteran = public("veteran").assign(
    w=lambda d: 0.25 + (d.index + 1) % 5 / 2,
    ward=lambda d: (d.index + 1) % 23,
    months=lambda d: np.ceil(d["time"] / 30),
)
CASES = {
    "weights": ("Surv(months, status) ~ karno + celltype + offset(age / 50)", veteran, {"weights": "w"}),
    "clusters": ("Surv(months, status) ~ karno + trt + strata(celltype) + cluster(ward)", veteran, {}),
    "strata": ("Surv(time, status) ~ karno + celltype + age + strata(trt, prior)", veteran, {"weights": "w"}),
    "patients": (
        "Surv(start, stop, event) ~ age + transplant + offset(year / 10)",
        heart,
        {"weights": "w", "id": "id"},
    ),
    "everything": (
        "Surv(start, stop, event) ~ age + transplant + year + strata(surgery)",
        heart,
        {"weights": "w", "id": "id", "cluster": "ward"},
    ),
}


def fitted(case, **settings):
    formula, data, own = CASES[case]
    return ld.CoxPH(**own, **settings).fit(formula, data=data)


def assert_as_in_r(fit, r, transform="km"):
    scale = np.outer(fit.se_, fit.se_)
    assert_allclose(fit.vcov_ / scale, r["V"] / scale, atol=2e-5)
    assert_allclose(fit.robust_vcov_ / scale, r["robust"] / scale, atol=2e-5)
    assert_allclose(fit.summary().to_frame()[["z", "p", "lower", "upper"]], r["summary"], rtol=2e-4, atol=1e-9)
    assert fit.summary().concordance == pytest.approx(r["concordance"], abs=1e-9)
    assert_allclose(fit.proportional_hazards(transform)[["chisq", "df", "p"]], r[transform], rtol=1e-6)


@pytest.mark.parametrize(("ties", "transform"), [("efron", "km"), ("breslow", "identity")])
@pytest.mark.parametrize("case", CASES)
def test_a_fit_has_the_intervals_and_the_test_of_r(case, ties, transform):
    assert_as_in_r(fit := fitted(case, ties=ties), r := R[ties][case], transform)
    table, sds = fit.hazard_ratios_by_period(), {c.name: c.sd for c in fit.stored_model.preprocessing.columns}
    for (_, rows), period in zip(table.groupby("end"), r["periods"], strict=True):
        unit = np.where(rows["per_sd"], rows["term"].map(sds), 1.0)
        b, se = np.log(rows["hazard_ratio"]) / unit, np.log(rows["upper"] / rows["hazard_ratio"]) / unit / 1.959964
        finite = np.abs(period["b"]) < 10
        assert set(rows["events"]) == {period["events"]}
        assert b.notna().tolist() == finite.tolist()
        assert_allclose((b * unit)[finite], (period["b"] * unit)[finite], atol=1e-3)
        assert_allclose(se[finite], np.array(period["se"])[finite], rtol=0.02)


@pytest.mark.parametrize("case", ["strata", "everything"])
def test_the_queries_of_a_large_cohort_give_the_same(case, monkeypatch):
    monkeypatch.setitem(SHAPES, "duckdb", replace(SHAPES["duckdb"], longest_list=0, array_rows=0))
    assert_as_in_r(fitted(case), R["efron"][case])


@pytest.mark.spark
def test_spark_gives_the_same(spark, monkeypatch):
    monkeypatch.setattr("lsa_duck.inference.periods.PERIODS", 1)
    assert_as_in_r(fitted("strata", engine="spark"), R["efron"]["strata"])


def test_the_published_test_of_the_rotterdam_model():
    data = public("rotterdam").assign(event=lambda d: d["recur"] | d["death"])
    data["years"] = data["rtime"].where((data["recur"] == 1) | (data["death"] == 0), data["dtime"]) / 365.25
    formula = "Surv(years, event) ~ size + rcs(pmin(nodes, 19), c(0, 1, 9)) + I(grade == 3)"
    fit = ld.CoxPH().fit(formula, data=data)
    test = fit.proportional_hazards("identity")
    assert test["chisq"].round(3).tolist() == [19.422, 22.387, 4.144, 32.811]
    assert test["df"].tolist() == [2, 2, 1, 5]
    # The spline is one effect, which fades.
    assert fit.hazard_ratios_by_period()["term"].nunique() == 4
    assert 0.7 < test["drift"][1] < 0.9
    assert len(fit.plot().axes) == 2
    assert len(fit.plot_drift().axes) == 4


def test_both_causes_of_competing_events():
    data = public("mgus2").assign(
        w=lambda d: 1 + d["id"] % 3, status=lambda d: d["pstat"].where(d["pstat"] == 1, 2 * d["death"])
    )
    data["ended"] = data["ptime"].where(data["pstat"] == 1, data["futime"])
    fit = ld.CoxPH(weights="w", event_value="1", competing="2").fit("Surv(ended, status) ~ age + sex", data=data)
    summary, test = fit.summary().to_frame().set_index("cause"), fit.proportional_hazards().set_index("cause")
    for cause, r in {"event": R["efron"]["progression"], "competing": R["efron"]["death"]}.items():
        assert_allclose(summary.loc[cause, "coefficient"], r["b"], rtol=1e-6)
        assert_allclose(summary.loc[cause, "se"] ** 2, np.diag(r["robust"]), rtol=2e-5)
        assert_allclose(test.loc[cause, "chisq"], np.array(r["km"])[:, 0], rtol=1e-6)
    assert fit.plot(competing=True).axes
    assert_allclose(fit.stored_model.competing.coefficients, R["efron"]["death"]["b"], rtol=1e-6)
