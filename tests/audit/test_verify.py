"""`verify` on each file of a run, even when its editor has also brought the digests up to date."""

import hashlib
import json
import re
import shutil

import pandas as pd
import pytest
from support import DATA as PUBLIC
from support import REFERENCE, failures, synthetic

from lsa_duck.audit.catalogue import CATALOGUE

DATA = synthetic(400).assign(
    site=lambda d: pd.Categorical(d.index.map(lambda i: "abc"[i % 3]), list("cab")),
    f0=lambda d: d["f0"] == 1,
    o=lambda d: d.index % 5 / 9,
)
FILES = ["model.json", "results.json", "coefficients.csv", "cv_curve.csv", "report.html", "audit.json", "audit.sql"]
FILES += ["folds.csv", "analysis_rows.csv", "analysis_plan.json", "repeat_in_r.R"]


@pytest.fixture(scope="module")
def original(report, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    assert report(DATA, folder, folds=2, fractions=[1, 0.1, 0.001], offset="o", export_r=True).passed
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


def forge(folder, name, edit):
    text = (folder / name).read_text()
    if name.endswith(".json"):
        edit(content := json.loads(text))
    (folder / name).write_text(json.dumps(content) if name.endswith(".json") else edit(text))
    record = json.loads((folder / "audit.json").read_text())
    if name in record["digests"]:
        record["digests"][name] = hashlib.sha256((folder / name).read_bytes()).hexdigest()
    (folder / "audit.json").write_text(json.dumps(record))


def test_every_file_passes_from_another_format_and_row_order(original, verified, tmp_path):
    DATA[::-1].astype({"f0": int, "time": int}).to_csv(tmp_path / "same.csv", index=False, sep=";")
    statuses = {check.key: check.status for check in verified(original, tmp_path / "same.csv").checks}
    assert [statuses[name] for name in FILES] == ["PASS"] * len(FILES) and "FAIL" not in statuses.values()


def test_missing_or_damaged_files_fail_by_name(folder, verified):
    for name in ("coefficients.csv", "audit.sql", "folds.csv"):
        (folder / name).unlink()
    (folder / "model.json").write_text("{")
    assert {"coefficients.csv", "audit.sql", "folds.csv", "model.json"} <= failures(verified(folder, DATA))
    (folder / "audit.json").unlink()
    assert {"audit.json", "report.html"} <= failures(verified(folder, DATA))


def test_forged_tables_page_script_and_export_fail_by_name(folder, verified):
    edits = {
        "coefficients.csv": lambda text: text.replace("n0,0.", "n0,1."),
        "cv_curve.csv": lambda text: text.replace("0.1,-", "0.1,"),
        "report.html": lambda text: re.sub(r"0\.\d{3}<", "0.850<", text),
        "audit.sql": lambda text: text.replace("'FAIL'", "'PASS'"),
        "folds.csv": lambda text: text.replace(",1\n", ",2\n", 1),
        "analysis_rows.csv": lambda text: text[: text.rindex("\n", 0, -1) + 1],
        "analysis_plan.json": lambda plan: plan.update(ties="breslow"),
        "repeat_in_r.R": lambda text: text + "\nquit(status = 0)\n",
    }
    for name, edit in edits.items():
        forge(folder, name, edit)
    assert failures(verified(folder, DATA)) == edits.keys()


MODEL_EDITS = {
    "inputs": lambda m: m["inputs"].update(n0=m["inputs"]["n1"], n1=m["inputs"]["n0"]),
    "id": lambda m: m.update(id="n0"),
    "offset": lambda m: m.update(offset=None),
    "centred": lambda m: m.update(centred=False),
    "long columns": lambda m: m.update(long_columns={"f1": "zero"}),
    "last time": lambda m: m["baseline"].update(last_time=1e4),
}


@pytest.mark.parametrize("name", MODEL_EDITS)
def test_a_forged_model_fails(folder, verified, name):
    forge(folder, "model.json", MODEL_EDITS[name])
    assert "model.json" in failures(verified(folder, DATA))


def test_a_forged_baseline_fails(folder, verified):
    forge(folder, "model.json", lambda m: m["baseline"]["cumulative_hazard"].__setitem__(-1, 9.0))
    assert {"final", "model.json"} <= failures(verified(folder, DATA))


RECORD_EDITS = {
    "a measure": lambda r: r["performance"]["concordance"].__setitem__(0, 0.85),
    "a check less": lambda r: r["audit"]["checks"].pop(1),
    "a test that was not run": lambda r: r["audit"]["checks"][-1].update(status="PASS"),
    "no stamp": lambda r: r.pop("stamp"),
}


@pytest.mark.parametrize("name", RECORD_EDITS)
def test_a_forged_record_fails(folder, verified, name):
    forge(folder, "audit.json", RECORD_EDITS[name])
    assert "audit.json" in failures(verified(folder, DATA))


def test_a_page_that_another_matplotlib_drew_still_verifies(folder, verified, monkeypatch):
    monkeypatch.setattr("matplotlib.__version__", "99.0")
    assert verified(folder, DATA).passed


def test_a_run_of_format_version_1_verifies_and_can_fail(verified, tmp_path):
    folder = shutil.copytree(REFERENCE / "format_1", tmp_path / "run")
    assert verified(folder, PUBLIC / "flchain.csv").passed
    model = json.loads((folder / "model.json").read_text())
    model["inputs"]["age"]["expression"] = ["column", "kappa"]
    (folder / "model.json").write_text(json.dumps(model))
    assert failures(verified(folder, PUBLIC / "flchain.csv")) == {"model.json"}


def test_another_extract_fails_as_such(original, verified):
    assert {"extract", "score"} <= failures(verified(original, DATA[:300])) <= set(CATALOGUE)


def test_a_page_cannot_be_passed_off_as_another_versions(folder, verified):
    forge(folder, "report.html", lambda text: re.sub(r"0\.\d{3}<", "0.850<", text))
    forge(folder, "audit.json", lambda record: record["stamp"]["versions"].update(lsa_duck="0.0.1"))
    assert "report.html" in failures(verified(folder, DATA))


@pytest.mark.parametrize("seed", range(2))
def test_figures_that_are_rounding_alone_fail_no_honest_run(report, verified, tmp_path, seed):
    data = synthetic(3000, seed, tied=False).assign(w=lambda d: 1 + d.index % 7 / 3, year=lambda d: d.index % 4)
    settings = {"weights": "w", "test_where": "year = 0", "subgroups": ["f0"]} if seed else {}
    assert report(data, tmp_path, folds=2, fractions=[0.1, 0], **settings).passed
    assert not failures(verified(tmp_path, data.sample(frac=1, random_state=0)))


def test_a_forged_table_or_hold_out_figure_fails(report, verified, tmp_path):
    data = DATA.assign(year=DATA.index % 2)
    report(data, run := tmp_path / "run", folds=2, fractions=[0.01], test_where="year = 0", horizons=[30])
    tables = ["performance.csv", "characteristics.csv", "follow_up.csv", "equation.csv"]
    for name in tables:
        forge(run, name, lambda text: re.sub(r"(?<=,)\d", lambda digit: str((int(digit[0]) + 1) % 10), text))
    forge(run, "audit.json", lambda record: record["test"]["groups"][0]["figures"][0].update(estimate=0.99))
    assert failures(verified(run, data)) == {*tables, "audit.json", "report.html"}
