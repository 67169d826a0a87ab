"""The lasso of codes that stay rows: against glmnet, against its optimality conditions, and what chooses it."""

import json
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from lsa_duck.errors import CohortError, OptionError
from lsa_duck.run.method import as_lasso
from lsa_duck.settings.study import make_study
from lsa_duck.stored.recipe import UNCOMMON
from lsa_duck.stored.results import Results
from tests.reference.cohorts import coded
from tests.support import cli, reference, run

COHORT, CODES = coded()
GLMNET = reference("codes")
STUDY = {"keep": ["age", "female"], "fold_column": "fold", "absent": "zero", "min_prevalence": 0.01}


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    path = tmp_path_factory.mktemp("codes") / "codes.parquet"

    def fitted(cohort=COHORT, codes=CODES, **settings):
        long = codes.stack().rename_axis(["patient_id", "code"]).rename("value").reset_index()
        long[long["value"] != 0].to_parquet(path)
        roles = {*settings.get("strata", []), settings.get("weights")}
        cohort = cohort.drop(columns=[name for name in ("site", "weight") if name not in roles])
        return run(cohort, long_table=str(path), **STUDY | settings).results

    return fitted


@pytest.fixture(scope="module")
def traced(fit):
    return fit(method="coxnet", metric="deviance", n_penalizers=40)


def gaps(stage, fit, cohort=COHORT, codes=CODES, offset=0.0):
    """Each point's largest breach of the lasso's conditions under Breslow's ties, from dense arrays."""
    rows = (cohort["fold"] != fit.fold).to_numpy()
    names, time, event = fit.preprocessing.names, cohort["time"].to_numpy()[rows], cohort["event"].to_numpy()[rows]
    x = cohort.join(codes, on="patient_id")[names].to_numpy(float)[rows]
    at_risk = time[None] >= time[event == 1, None]
    if "start" in cohort:
        at_risk &= cohort["start"].to_numpy()[rows] < time[event == 1, None]
    factors = ~np.isin(names, fit.preprocessing.forced) * 1.0
    found = []
    for penalizer, beta in zip(stage.grid, fit.path[:, fit.positions(stage.candidates)]):
        risk = at_risk * np.exp(x @ beta + (offset + np.zeros(len(rows)))[rows])
        score = x.T @ (event - (risk / risk.sum(axis=1, keepdims=True)).sum(axis=0))
        pull, bound = score / (penalizer * len(x) * x.std(axis=0)), factors / factors.mean()
        found.append(np.where(beta == 0, np.abs(pull) - bound, np.abs(pull - np.sign(beta) * bound)).max())
    return np.array(found)


@pytest.mark.parametrize(
    ("case", "settings"),
    [("efron", {}), ("weighted_strata", {"ties": "breslow", "l1_ratio": 0.7, "weights": "weight", "strata": ["site"]})],
)
def test_coefficients_are_glmnets(fit, case, settings):
    (stage,) = fit(method="coxnet", metric="deviance", penalizers=GLMNET["lambdas"], **settings).stages
    for own, theirs in ((stage.full, GLMNET[case]["all"]), (stage.folds[0], GLMNET[case]["without_1"])):
        assert len(own.preprocessing.columns) == theirs["columns"] and own.preprocessing.columns[-1].is_code
        for row, expected in zip(own.path, theirs["path"], strict=True):
            assert {name: b for name, b in zip(stage.candidates, row) if b} == approx(expected, abs=2e-6)


def test_every_point_meets_its_recorded_tolerance_over_all_codes(fit):
    (stage,) = fit(method="coxnet", metric="deviance", ties="breslow").stages
    assert stage.stopped == "turned" and stage.chosen + 3 < len(stage.grid) < 50
    for own in stage.fits:
        assert (gaps(stage, own) <= own.tolerances + 1e-10).all()
        assert own.tolerances[stage.chosen] == 1e-6 and own.tolerances.max() <= 0.11
        assert own.tolerances[[stage.chosen - 1, stage.chosen + 1]].max() <= 0.02


def test_the_loose_path_chooses_as_the_tight_one_does(fit, traced):
    (loose,), (tight,) = traced.stages, fit(method="coxnet", metric="deviance", n_penalizers=40, tol=1e-8).stages
    assert tight.full.tolerances.max() == 1e-6 < loose.full.tolerances.max()
    assert loose.chosen == tight.chosen > 3
    assert loose.coefficients == approx(tight.coefficients, abs=1e-5)


def test_late_entry_and_several_rows_a_patient(fit):
    cut = COHORT["time"] // 2
    first = COHORT.assign(start=0.0, time=cut, event=0)[(cut > 0) & (COHORT.index % 3 > 0)]
    cohort = pd.concat([first, COHORT.assign(start=cut)], ignore_index=True)
    (stage,) = fit(cohort, method="coxnet", metric="deviance", ties="breslow", entry="start", penalizers=[0.02]).stages
    assert all(gaps(stage, own, cohort) <= 1e-6 for own in stage.fits) and np.count_nonzero(stage.coefficients) > 8


def test_a_held_out_fold_reaches_nothing_of_its_training_fit(fit):
    """Its outcomes and codes change: a rare code becomes common there, and a copy differs from its original."""
    held_out, cohort, codes = (COHORT["fold"] == 1).to_numpy(), COHORT.copy(), CODES.copy()
    cohort.loc[held_out, "time"] = cohort.loc[held_out, "time"].to_numpy()[::-1]
    codes.loc[held_out] = np.roll(codes[held_out].to_numpy(), 10, axis=1)
    codes.loc[held_out, "C619"] = 1.0
    # A loose point depends on every step that led to it, so this sees a leak into the curvature too.
    with patch("lsa_duck.methods.code_fits.CodeFits.largest", lambda _: 0.15):
        settings = {"method": "coxnet", "metric": "deviance", "min_prevalence": 0.02}
        (before,), (after,) = fit(**settings).stages, fit(cohort, codes, **settings).stages
    one, other = before.folds[0], after.folds[0]
    assert one.preprocessing.names == other.preprocessing.names and "C619" not in other.preprocessing.names
    assert other.preprocessing.reasons == {"C031": "a copy of C021"} and "C031" in after.folds[1].preprocessing.names
    assert "C619" in after.folds[1].preprocessing.names
    loose = np.flatnonzero((one.tolerances[:10] > 0.1) & (other.tolerances[:10] > 0.1))
    paths = [own.path[loose][:, own.positions(stage.candidates)] for own, stage in ((one, before), (other, after))]
    assert np.count_nonzero(paths[0][-1]) > 5 and paths[0] == approx(paths[1], abs=1e-7)


def test_each_sample_sifts_by_its_own_patients(fit):
    codes = CODES.assign(everyone=1.0, twice=2 * CODES["C010"], again=CODES["C010"])
    (stage,) = fit(codes=codes, method="coxnet", penalizers=[0.1], min_events=3).stages
    for own in stage.fits:
        rows = (COHORT["fold"] != own.fold).to_numpy()
        common = (codes[rows] != 0).mean() >= 0.01
        events = (codes[rows & (COHORT["event"] == 1).to_numpy()] != 0).sum()
        few = common & (events < 3) & (codes.max() == 1)
        expected = dict.fromkeys(few.index[few], "too rare") | {"everyone": "constant"}
        recipe = own.preprocessing
        assert recipe.reasons == expected | {"C031": "a copy of C021", "again": "a copy of C010"}
        assert recipe.rare_codes == (~common).sum() > 0 and "twice" in recipe.names
        kept = codes[rows][recipe.names[2:]]
        assert recipe.means[2:] == approx(kept.mean().to_numpy()) and recipe.sds[2:] == approx(kept.std().to_numpy())


def test_few_codes_go_to_lsa_as_the_same_columns_would(fit):
    with patch("lsa_duck.design.codes.MANY_BLOCKS", 1):  # Rare flags are then scanned as rows.
        results = fit(min_prevalence=0.06)
    assert results.settings.choice.method == "lsa" and "within its limit" in results.method_reason
    always = [
        name for name in results.code_columns if all(name in f.preprocessing.names for f in results.stages[0].fits)
    ]
    assert 10 < len(always) < len(results.code_columns)
    assert any(UNCOMMON in own.preprocessing.reasons.values() for own in results.stages[0].fits)
    fold = results.stages[0].folds[1]
    columns = COHORT.join(CODES, on="patient_id")[["patient_id", "time", "event", "fold", *fold.preprocessing.names]]
    wide = run(columns, keep=["age", "female"], fold_column="fold").results.stages[0].folds[1]
    assert fold.path[:, fold.positions(results.candidates)] == approx(wide.path, abs=1e-7)
    assert fold.loss == approx(wide.loss, abs=1e-7)


def test_an_unnamed_method_is_the_lasso_where_lsa_cannot_be(fit, traced):
    with patch("lsa_duck.run.method.MAX_COEFFICIENTS", 100), pytest.raises(OptionError, match="--method coxnet"):
        fit(method="lsa")
    results = fit()
    assert (results.settings.choice.method, results.stages[0].metric) == ("coxnet", "deviance")
    assert "needs as many events" in results.method_reason and traced.method_reason is None
    assert results.coefficients == approx(traced.coefficients, abs=1e-6)
    collinear = CODES.assign(either=CODES["C010"] + CODES["C020"] + CODES["C000"])
    results = fit(codes=collinear, min_prevalence=0.1)
    assert results.settings.choice.method == "coxnet" and "collinear" in results.method_reason
    assert not results.code_columns


@pytest.mark.parametrize(("given", "length"), [({}, 40), ({"n_penalizers": 50}, 50)])
def test_an_unnamed_lasso_keeps_the_length_of_grid_that_was_given(given, length):
    assert as_lasso(make_study(given)).net.grid_length == length


def test_codes_are_a_block_of_the_priority_lasso(fit):
    blocks = [{"name": "basics", "columns": ["age", "female"]}, {"name": "claims", "codes": True}]
    basics, claims = fit(method="priority", blocks=blocks, ties="breslow").stages
    assert all(column.is_code for column in claims.full.preprocessing.columns) and claims.coefficients.any()
    for first, second in zip(basics.fits, claims.fits):
        offset = COHORT[basics.candidates].to_numpy() @ first.path[basics.chosen]
        assert (gaps(claims, second, offset=offset) <= second.tolerances + 1e-10).all()


def test_a_spline_and_a_lab_value_stand_beside_the_codes(fit):
    """The lab is missing where it has no row, so it needs a column."""
    flags = CODES.drop(columns=CODES.columns[::10]).copy().assign(lab=CODES["C010"] * 1.5)
    cohort = COHORT.assign(bmi=27 + COHORT["time"].rank() % 7 - np.log(COHORT["time"]))
    settings = {"formula": "Surv(time, event) ~ . - bmi + rcs(bmi, 4)", "absent": "missing", "missing": "median"}
    results = fit(cohort, flags, method="coxnet", metric="deviance", **settings)
    recipe = results.stages[0].full.preprocessing
    assert results.code_columns == ["lab"] and recipe.rules["lab"].fill == flags["lab"][flags["lab"] > 0].median()
    assert set(recipe.whole_terms[0].columns) < set(results.selected()) and "C001" in results.selected()


def test_a_measure_far_from_zero_keeps_its_digits(fit):
    days = np.arange(len(CODES)) % 28.0
    near, far = (fit(codes=CODES.assign(day=start + days), method="coxnet", penalizers=[0.02]) for start in (1, 2e9))
    assert (near.code_columns, far.code_columns) == ([], ["day"])
    assert dict(zip(far.candidates, far.coefficients)) == approx(
        dict(zip(near.candidates, near.coefficients)), abs=1e-6
    )


def test_limits_are_refused_or_end_the_path(fit):
    with patch("lsa_duck.methods.code_fits.MAX_SELECTED_CODES", 8):
        (stage,) = fit(method="coxnet").stages
        assert stage.stopped == "limit" and max(np.count_nonzero(own.path[-1]) for own in stage.fits) <= 8
        with pytest.raises(OptionError, match="more than 8 nonzero"):
            fit(method="coxnet", penalizers=[0.01])
    with pytest.raises(OptionError, match="above 0"):
        fit(method="coxnet", penalizers=[0.1, 0])
    with (
        patch("lsa_duck.cohort.code_counts.MAX_COMMON_CODES", 50),
        pytest.raises(CohortError, match="Raise --min-prev"),
    ):
        fit()


def test_paths_are_stored_sparsely_and_whole(traced, tmp_path):
    (path := tmp_path / "results.json").write_bytes(traced.to_json())
    stored, (stage,) = json.loads(path.read_text()), traced.stages
    assert [len(row["values"]) for row in stored["full"]["path"]] == np.count_nonzero(stage.full.path, axis=1).tolist()
    assert Results.load(path).to_json() == traced.to_json()
    stored["full"]["path"][1]["positions"][0] = len(stage.candidates)
    path.write_text(json.dumps(stored))
    with pytest.raises(OptionError, match="not the file that lsa_duck wrote"):
        Results.load(path)


def test_the_console_gives_the_method_and_its_progress(tmp_path):
    cohort, codes = coded(codes=1500)
    long = codes.stack().rename_axis(["patient_id", "code"]).reset_index()
    long[long[0] != 0][["patient_id", "code"]].to_csv(tmp_path / "codes.csv", index=False)
    cohort[["patient_id", "time", "event"]].to_csv(tmp_path / "cohort.csv", index=False)
    done = cli("fit", "cohort.csv", "--long-table", "codes.csv", "--folds", 3, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "adaptive LSA takes 1,000" in done.stdout and "C001" in done.stdout and "[##......" in done.stderr
