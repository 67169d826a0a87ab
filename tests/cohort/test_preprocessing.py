import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import run, synthetic

import lsa_duck as ld

QUICK = {"fractions": [0.1]}


def digests(found):
    return [fit.held_out for fit in found.results.stages[0].folds]


@pytest.mark.parametrize("columns", [[], ["patient_id"]])
def test_folds_are_balanced_and_follow_the_seed_not_the_row_order_or_types(columns):
    data = synthetic(303).drop(columns=columns)
    folds = digests(run(data, **QUICK))
    assert np.ptp([fold.events for fold in folds]) <= 1 and np.ptp([fold.patients - fold.events for fold in folds]) <= 1
    assert digests(run(data.sample(frac=1, random_state=0).astype(float), **QUICK)) == folds
    assert digests(run(data, seed=2, **QUICK)) != folds


@pytest.mark.parametrize("how", ["median", "mean", "zero"])
def test_each_fold_is_the_fit_to_its_own_preprocessed_training_rows(how):
    data = synthetic(flags=2).assign(fold=lambda d: d.index % 3, site=lambda d: np.array(list("aabbc"))[d.index % 5])
    data = data.assign(n0=data["n0"].mask(data.index % 7 == 0), f0=data["f0"].mask(data.index % 11 == 0))
    data.loc[[1, 2, 4], "site"], data.loc[data.index % 13 == 0, "site"] = "rare", None
    found = run(
        data,
        fold_column="fold",
        missing=how,
        missing_indicators=True,
        winsorize=0.1,
        columns={"site": {"reference": "b"}},
        **QUICK,
    )
    (stage,) = found.results.stages
    rows = data[data["fold"] != 0]
    fills = {name: 0 if how == "zero" else getattr(rows[name], how)() for name in ("n0", "f0")}
    x = rows[["n0", "n1", "f0", "f1"]].fillna(fills)
    for name in ("n0", "n1"):
        x[name] = x[name].clip(*rows[name].quantile([0.1, 0.9]))
    x = x.assign(**{f"{name}[(missing)]": rows[name].isna() for name in fills})
    x = x.assign(**{f"site[{level}]": rows["site"].fillna("(missing)") == level for level in ("a", "c", "(missing)")})
    fit = stage.folds[0]
    assert set(fit.preprocessing.names) == set(x)  # "rare" has too few events even when pooled, and joins the reference
    x = x[fit.preprocessing.names].astype(float)
    assert_allclose(
        fit.b[fit.positions(stage.candidates)], ld.CoxPH().fit(ld.Surv(rows["time"], rows["event"]), x).coef_, atol=1e-9
    )
    assert_allclose(fit.preprocessing.sds, x.std(), rtol=1e-12)


def test_rare_levels_are_pooled_and_rare_flags_set_aside_fold_by_fold():
    data = synthetic().assign(fold=lambda d: d.index % 3 + 1)
    events = data.index[data["event"] == 1]
    data["site"] = np.where(data.index < 60, data.index.map("s{}".format).str[:3], np.where(data.index % 2, "a", "b"))
    data["rare"] = data.index.isin([*events[events % 3 == 0][:4], *data.index[data["event"] == 0][:30]])
    (stage,) = run(data, fold_column="fold", min_events=3, **QUICK).results.stages
    assert stage.candidates[-3:] == ["site[b]", "site[(other)]", "rare"]
    assert [fit.preprocessing.set_aside for fit in stage.fits] == [["rare"], [], [], []]
    assert stage.folds[0].unseen == {"site": 20}
    assert not stage.folds[0].path[:, -1].any()


def test_dropped_rows_are_counted_by_column():
    data = synthetic()
    holed = data.assign(n0=data["n0"].mask(data.index < 10), time=data["time"].mask(data.index.isin([9, 10])))
    found, clean = run(holed, missing="drop", **QUICK).results, run(data[11:], **QUICK).results
    assert (found.flow.dropped_rows, found.flow.missing) == (11, {"time": 2, "n0": 10})
    assert_allclose(found.coefficients, clean.coefficients, atol=1e-10)


@pytest.mark.parametrize(
    ("change", "settings"),
    [
        ({"event": lambda d: 1 - d["event"]}, {"event_value": "0"}),
        ({"event": lambda d: d["event"].map({0: "Alive", 1: "Dead"})}, {"event_value": "dead"}),
        ({"event": lambda d: d["event"].map({0: "no'", 1: "it's"})}, {"formula": 'Surv(time, event == "it\'s") ~ .'}),
        (
            {"start": pd.Timestamp("2019-12-30"), "end": lambda d: d["start"] + pd.to_timedelta(d["time"], "D")},
            {"index_date": "START", "end_date": "end", "exclude": ["time"]},
        ),
    ],
)
def test_other_codings_of_the_outcome_give_the_same_fit(change, settings):
    data = synthetic(200)
    assert_allclose(
        ld.CoxPH(**settings).fit(data=data.assign(**change)).coef_, ld.CoxPH().fit(data=data).coef_, atol=1e-10
    )


def test_hostile_names_and_levels_stay_text(engine_name):
    data = synthetic(200, flags=0, numbers=1)
    levels = np.array(["a", "it's; drop table x --", "${b}\\", "two\nlines"])
    plain, hostile = (
        data.assign(**{name: own[data.index % 4]})
        for name, own in (("g", np.array(list("bcad"))), ('<b>"g" $5$', levels))
    )
    expected = ld.CoxPH().fit("Surv(time, event) ~ n0:g", data=plain)
    fit = ld.CoxPH(engine=engine_name).fit('Surv(time, event) ~ n0:`<b>"g" $5$`', data=hostile)
    assert fit.term_names_[-1] == 'n0:<b>"g" $5$[two\nlines]'
    assert_allclose(fit.coef_, expected.coef_, atol=1e-10)
