import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from support import public, reference, synthetic

from lsa_duck.errors import OptionError
from lsa_duck.run.pipeline import open_source, run_study
from lsa_duck.run.r_export import FOLDS, PLAN, R_FILES, ROWS, SCRIPT, check_exportable, export_r
from lsa_duck.settings.study import make_study
from lsa_duck.stored import assets

NAME = '"); system("x'


def export(data, folder, **settings):
    study = make_study(settings | {"export_r": True})
    with open_source(data, study) as source:
        run = run_study(source, study)
        export_r(run.cohort, run.results, folder)
    return run.results


def repeat_in_r(folder, results):
    (folder / "results.json").write_bytes(results.to_json())
    return subprocess.run(["Rscript", folder / SCRIPT], capture_output=True, text=True, check=False)


def untidy():
    data = synthetic(300, flags=2)
    site, censored = np.array(list("abc"))[data.index % 3], (data["event"] == 0) & (data.index % 5 == 0)
    return data.assign(
        n1=data["n1"].mask(data.index % 9 == 0),
        site=site,
        town=pd.Series(site).map(dict(zip("abc", "zyx"))),
        ward=np.where(censored, "0", np.where(data.index % 7 < 3, "east", "west")),
        again=data["n0"],
        not_f0=1 - data["f0"],
        remarks="ok",
        rare=(data["event"] == 0) & (data.index % 4 == 0),
    )


def interactions():
    data = pd.DataFrame(reference("formulas")["cohort"])
    return data.assign(
        site=data["site"].mask(data.index < 3, "east"),
        severe=data["severe"].astype("boolean").mask(data.index % 11 == 0),
    )


def spells():
    data = synthetic(200).assign(start=0.0, w=lambda d: 0.5 + d.index % 4, patient_id=AWKWARD_IDS)
    first = data.assign(time=data.time / 2, event=0)
    return pd.concat([first, data.assign(start=first.time)])


def everything(patients=700):
    """A curve, a count of many zeros, sites and what they absorb, families, deaths, and rows that start late."""
    data, random = synthetic(patients, seed=2, flags=2), np.random.RandomState(5)
    site = random.choice(list("abc"), patients)
    return data.assign(
        event=np.where((data.event == 0) & (random.rand(patients) < 0.4 + 0.4 * data.f1), 2, data.event),
        n0=np.exp(data.n0 / 2).mask(data.index % 13 == 0),
        visits=random.poisson(0.9, patients),
        stage=np.array(["I", "II", "III"])[data.f0 + random.randint(2, size=patients)],
        site=site,
        teaching=(site == "a") * 1,
        family=[f"={i // 3}" for i in data.index],
        year=2015 + data.index // 3 % 6,
        w=random.uniform(0.5, 3, patients),
        start=np.floor(data.time * random.rand(patients) / 3),
    )


TOGETHER = {"strata": ["site"], "event_value": 1, "competing": 2, "censor_at": 90, "missing": "median", "folds": 3}
TOGETHER |= {"missing_indicators": True, "fractions": [1, 0.5, 0.2, 0.05, 0.01, 0.001]}
AWKWARD_IDS = ["007", "7", "07", "NA1", "=1+1", "'=1+1", "@x", "-5", "-a", *(f"9{i:020d}" for i in range(191))]
HONEST = {
    "plain": (lambda: synthetic(250, seed=4), {}),
    "lung": (
        lambda: public("lung"),
        {"formula": "Surv(time, status == 2) ~ .", "missing": "median", "winsorize": 0.02},
    ),
    "untidy": (untidy, {"missing": "mean", "missing_indicators": True, "pool_below": 0, "folds": 3}),
    "interactions": (
        interactions,
        {"formula": "Surv(time, event) ~ diabetes/age + stage:site + dose:severe", "missing": "mean", "folds": 3},
    ),
    "spells": (spells, {"entry": "start", "weights": "w", "offset": "n1", "ties": "breslow", "folds": 3}),
    "whole terms": (
        everything,
        TOGETHER
        | {"formula": "Surv(start, time, event) ~ rcs(n0, 4) * f1 + rcs(visits, 5) + stage + rcs(n1, c(-1, 0, 1))"}
        | {"keep": ["f1"], "whole_factors": True, "winsorize": 0.06, "weights": "w", "cluster": "family"}
        | {"test_where": "year >= 2020", "standardize": False},
    ),
    "forced": (
        everything,
        TOGETHER | {"keep": ["n0", "stage"], "exclude": ["family", "start"], "offset": "w", "ties": "breslow"},
    ),
}
needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R, with survival, glmnet and jsonlite")


@needs_r
@pytest.mark.filterwarnings("ignore:So many values")
@pytest.mark.parametrize("name", HONEST)
def test_r_agrees_with_an_honest_run(name, tmp_path):
    data, settings = HONEST[name]
    done = repeat_in_r(tmp_path, export(data(), tmp_path, **settings))
    assert (done.returncode, "agrees" in done.stdout) == (0, True), done.stdout + done.stderr


@needs_r
def test_r_differs_from_an_altered_run(tmp_path):
    results = export(synthetic(200), tmp_path, folds=2, fractions=[0.1])
    results.stages[0].folds[0].loss += 1e-6
    done = repeat_in_r(tmp_path, results)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "differs: loss")


@needs_r
def test_r_differs_from_an_altered_model_of_the_competing_events(tmp_path):
    settings = {"formula": "Surv(time, event) ~ n1 + f0", "weights": "w", "folds": 2, "fractions": [0.1]}
    results = export(everything(300), tmp_path, **TOGETHER | settings)
    results.competing.stages[0].full.robust_V *= 1.0001
    done = repeat_in_r(tmp_path, results)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "differs: robust_V")


def test_ids_stay_text_and_distinct(tmp_path, engine_name):
    export(
        synthetic(200).assign(patient_id=AWKWARD_IDS, g=["a", "b"] * 100),
        tmp_path,
        engine=engine_name,
        folds=2,
        fractions=[0.1],
    )
    expected = {"007", "7", "07", "NA1", "'=1+1", "''=1+1", "'@x", "-5", "'-a", *AWKWARD_IDS[9:]}
    for path in (tmp_path / FOLDS, tmp_path / ROWS):
        parts = path.glob("part-*.csv") if path.is_dir() else [path]
        assert set(pd.concat(pd.read_csv(part, dtype=str) for part in parts)["id"]) == expected


def test_the_rows_are_exported_before_preprocessing_and_names_only_as_data(tmp_path):
    data = synthetic().assign(**{NAME: ["=b", "a'", "c,\n"] * 200})
    data.loc[:40, "n0"] = np.nan
    results = export(data, tmp_path, missing="median", winsorize=0.1)
    assert {path.name for path in tmp_path.iterdir()} == set(R_FILES)
    assert (tmp_path / SCRIPT).read_bytes() == (assets.TEMPLATES / SCRIPT).read_bytes()

    rows = pd.read_csv(tmp_path / ROWS).sort_values("id", ignore_index=True)
    factor = json.loads((tmp_path / PLAN).read_text())["variables"][-1]
    np.testing.assert_array_equal(rows[["id", "stop", "event", "v0"]], data[["patient_id", "time", "event", "n0"]])
    assert [factor["levels"][code - 1] for code in rows[factor["column"]]] == data[factor["name"]].tolist()

    folds = pd.read_csv(tmp_path / FOLDS).sort_values("id", ignore_index=True)
    assert folds.equals(rows[["id", "fold"]])
    for fit in results.stages[0].folds:
        assert fit.preprocessing.rule("n0").fill == pytest.approx(data.n0[folds.fold != fit.fold].median())


def test_a_patient_with_several_rows_has_one_fold_row(tmp_path):
    data = synthetic(200).assign(start=0.0)
    first = data.assign(time=data.time / 2, event=0)
    export(pd.concat([first, data.assign(start=first.time)]), tmp_path, entry="start")
    assert (len(pd.read_csv(tmp_path / FOLDS)), len(pd.read_csv(tmp_path / ROWS))) == (200, 400)


def test_without_an_id_the_folds_go_by_row_number(tmp_path):
    export(synthetic(200).drop(columns="patient_id"), tmp_path)
    assert pd.read_csv(tmp_path / FOLDS)["row"].tolist() == list(range(1, 201))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"method": "coxnet"}, "method 'coxnet'"),
        ({"encode": ["code"]}, "encoded factors"),
        ({"columns": {"code": {"type": "encoded"}}}, "encoded factors"),
        ({"full_fit": "fit.json"}, "a supplied full fit"),
    ],
)
def test_what_r_cannot_repeat_is_refused_only_if_asked_for(settings, named):
    check_exportable(make_study(settings))
    with pytest.raises(OptionError, match=named):
        check_exportable(make_study(settings | {"export_r": True}))
