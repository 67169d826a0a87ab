import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import run, synthetic

import lsa_duck as ld
from lsa_duck.design import within_strata
from lsa_duck.errors import FitError

DATA = synthetic(480, flags=1).assign(fold=lambda d: d.index % 3 + 1, site=lambda d: d.index % 8)
QUICK = {"fold_column": "fold", "strata": ["site"]}
SITES = DATA.assign(
    beds=100.5 * DATA.site**2,
    teaching=DATA.site < 3,
    region=np.array(list("nnnsswww"))[DATA.site],
    moved=DATA.site + ((DATA.fold == 2) & (DATA.site == 7)),  # It varies only between the folds of the last site.
)


@pytest.mark.parametrize("glance", [100, within_strata.GLANCE])
def test_an_implied_column_is_set_aside_by_each_samples_own_rows(glance, monkeypatch):
    monkeypatch.setattr(within_strata, "GLANCE", glance)
    for fit in run(SITES, fractions=[0.1], **QUICK).results.stages[0].fits:
        absorbed = ["beds", "teaching", "region[s]", "region[w]", *["moved"] * (fit.fold == 2)]
        assert fit.preprocessing.reasons == dict.fromkeys(absorbed, "constant within strata")


def test_the_model_is_that_of_the_other_columns(engine_name):
    model = ld.CoxPH(strata=["site"], exclude=["fold", "moved"], engine=engine_name)
    model.fit("Surv(time, event) ~ . - n0 + rcs(n0, 4)", data=SITES)
    plain = ld.CoxPH().fit("Surv(time, event) ~ n1 + f0 + rcs(n0, 4) + strata(site)", data=DATA)
    assert_allclose(model.coef_[model.coef_ != 0], plain.coef_, rtol=1e-7)


@pytest.mark.parametrize("settings", [{"covariates": ["n0", "beds"]}, {"keep": ["beds"]}])
@pytest.mark.parametrize("method", ["lsa", "coxnet"])
def test_a_named_column_is_refused(method, settings):
    with pytest.raises(FitError, match="'beds' is constant within every stratum of the whole cohort"):
        run(SITES, method=method, **QUICK | settings)


def test_an_encoding_compares_patients_within_strata():
    # Each ward lies mostly in one site, and the sites' hazards differ.
    ward = np.array(list("abcd"))[np.where(DATA.index % 5 == 0, DATA.index // 8 % 4, DATA.site // 2)]
    data = DATA.assign(ward=ward, time=DATA.time / (1 + DATA.site) ** 2, nested=DATA.site // 2)
    encoder = ld.CoxEncoder(1e-9, strata=["site"]).fit("Surv(time, event) ~ ward + factor(nested)", data=data)
    of_ward, of_nested = ([*mapping.values()] for mapping in encoder.mapping_.values())
    expected = ld.CoxPH().fit("Surv(time, event) ~ ward + strata(site)", data=data).coef_
    assert_allclose(of_ward[1:], expected, atol=1e-5)
    assert not any(of_nested)
