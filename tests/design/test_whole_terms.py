import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import run, synthetic

import lsa_duck as ld
from lsa_duck.errors import FitError
from lsa_duck.stored.storage import to_json

DATA = synthetic(450, flags=2).assign(
    fold=lambda d: d.index % 3 + 1,
    stage=lambda d: np.array(["I", "II", "III"])[d.f0 + d.index % 2],
    ward=lambda d: np.array(list("abc"))[d.index % 7 % 3],
    year=lambda d: 2000 + d.n1,
    w=lambda d: 0.5 + d.index % 4,
)
QUICK = {"fold_column": "fold", "whole_factors": True}
METHODS = {
    "lsa": {"fractions": np.geomspace(1, 1e-4, 15).tolist()},
    "net": {"method": "coxnet", "metric": "deviance", "n_penalizers": 5, "eps": 0.02, "l1_ratio": 0.5},
}
FORMULA = "Surv(time, event) ~ rcs(n0, 4) + rcs(n1, 3) + stage + ward + f1"


def test_a_whole_terms_covariance_is_that_of_its_samples_weighted_rows():
    formula = "Surv(time, event) ~ rcs(year, c(1999, 2000, 2001)) + stage * n0 + stage * ward"
    stage = pd.get_dummies(DATA.stage, drop_first=True).to_numpy(float)
    ward = pd.get_dummies(DATA.ward, drop_first=True).to_numpy(float)
    cubes = np.maximum(DATA[["year"]].to_numpy() - [1999, 2000, 2001], 0) ** 3
    expected = {
        "rcs(year, c(1999, 2000, 2001))": np.column_stack([DATA.year, cubes @ [1, -2, 1] / 4]),
        "stage": stage,
        "ward": ward,
        "stage:n0": stage * DATA[["n0"]].to_numpy(),
        "stage:ward": np.column_stack([stage * level[:, None] for level in ward.T]),
    }
    for fit in run(DATA, formula=formula, weights="w", fractions=[0.1], **QUICK).results.stages[0].fits:
        rows, terms = DATA.fold != fit.fold, {term.name: term.covariance for term in fit.preprocessing.whole_terms}
        assert terms.keys() == expected.keys()
        for name, x in expected.items():
            covariance = np.cov(x[rows].T, aweights=DATA.w[rows], ddof=0) * rows.sum() / (rows.sum() - 1)
            assert_allclose(terms[name], covariance, rtol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_a_term_is_selected_whole_and_whatever_its_coding(method, tmp_path):
    recoded = DATA.assign(n0=5000 - 300 * DATA.n0, n1=DATA.n1 / 1000)
    references = {"stage": {"reference": "III"}, "ward": {"reference": "c"}}
    first = run(DATA, formula=FORMULA, **QUICK | METHODS[method])
    second = run(recoded, formula=FORMULA, columns=references, **QUICK | METHODS[method])
    (stage,), (other,) = first.results.stages, second.results.stages
    for fit in stage.fits:
        assert len(fit.preprocessing.whole_terms) == 4
        for term in fit.preprocessing.whole_terms:
            inside = fit.path[:, [stage.candidates.index(name) for name in term.columns]] != 0
            assert (inside.all(axis=1) == inside.any(axis=1)).all()
        assert len({tuple(row != 0) for row in fit.path}) > 2
    assert stage.candidates != other.candidates
    assert_allclose(stage.losses, other.losses, atol=1e-6)
    assert 0 < np.count_nonzero(stage.coefficients) == np.count_nonzero(other.coefficients)
    assert_allclose(
        predictions(first, DATA, tmp_path / "a.json"), predictions(second, recoded, tmp_path / "b.json"), atol=1e-5
    )


def predictions(found, data, path):
    path.write_bytes(to_json(found.model))
    return ld.load_model(path).predict(data)


def test_factors_go_level_by_level_unless_asked_and_a_forced_term_is_not_whole():
    data = DATA.assign(n0=DATA.n0.mask(DATA.index % 9 == 0), n1=DATA.n1.mask(DATA.index % 8 == 0))
    settings = {"missing": "mean", "missing_indicators": True, "fractions": [1], "keep": ["n0"]}
    stage = run(data, formula=FORMULA, **settings).results.stages[0]
    for fit in stage.fits:
        assert [term.columns for term in fit.preprocessing.whole_terms] == [["rcs(n1, 3)", "rcs(n1, 3)'"]]
        assert (
            fit.preprocessing.forced == stage.candidates[:4] == [stage.candidates[j] for j in fit.path[0].nonzero()[0]]
        )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("values", "refusal"),
    [
        (DATA.fold == 2, "'kept' is constant in the training patients of fold 2"),
        ((DATA.event == 0) & (DATA.index % 5 == 0), "'kept' diverges"),
        (np.where(DATA.fold == 2, DATA.ward, "a"), "'kept' is constant in the training patients of fold 2"),
        (np.where(DATA.index < 3, "b", "a"), "'kept' is forced in, but its levels are all pooled"),
    ],
)
def test_a_forced_column_is_refused_and_never_set_aside(method, values, refusal):
    data = DATA[["time", "event", "fold", "n0"]].assign(kept=values)
    with pytest.raises(FitError, match=f"(?s){refusal}.*--keep"):
        run(data, keep=["kept"], min_events=2, **QUICK | METHODS[method])


def test_a_forced_flag_needs_no_minimum_of_events():
    data = DATA[["time", "event", "fold", "n0", "f0", "f1"]]
    recipe = run(data, keep=["f0"], min_events=150, fractions=[0.1], **QUICK).model.preprocessing
    assert "f0" in recipe.names
    assert recipe.reasons == {"f1": "too rare"}
