import csv
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from support import cli, synthetic

from lsa_duck.errors import EngineError, OptionError
from lsa_duck.stored import storage
from lsa_duck.stored.results import Results

FILES = {"cache", "coefficients.csv", "cv_curve.csv", "model.json", "results.json"}


@pytest.fixture(scope="module")
def extract(tmp_path_factory):
    path = tmp_path_factory.mktemp("extract") / "cohort.parquet"
    synthetic().rename(columns={"n0": "=SUM(A1)"}).to_parquet(path)
    return path


@pytest.fixture(scope="module")
def reported(extract, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    return out, cli("report", extract, "--out", out, "--ties", "breslow")


def test_report_writes_every_file_and_the_contracts_keys(reported):
    out, done = reported
    assert done.returncode == 0, done.stderr
    assert "Fitting 6 Cox models" in done.stderr and "=SUM(A1)" in done.stdout and "The audit passed" in done.stdout
    tables = {"performance.csv", "characteristics.csv", "follow_up.csv", "equation.csv", "terms.csv"}
    assert {path.name for path in out.iterdir()} == FILES | {"report.html", "audit.json", "audit.sql"} | tables
    results = json.loads((out / "results.json").read_text())
    assert {"format_version", "ties", "candidates", "fractions", "mean_loss", "fraction", "coefficients"} <= set(
        results
    )
    assert {"patients", "b", "V", "q", "lambda_max", "floored"} <= set(results["full"])
    assert {"fold", "loss", "path", "preprocessing"} <= set(results["folds"][0])
    rows = list(csv.DictReader((out / "coefficients.csv").read_text().splitlines()))
    assert rows[0]["term"] == "'=SUM(A1)"
    assert [float(row["coefficient"]) for row in rows] == results["coefficients"]
    assert [float(row["unpenalised_coefficient"]) for row in rows] == results["full"]["b"]
    assert len((out / "cv_curve.csv").read_text().splitlines()) == 1 + len(results["fractions"])


def test_verify_passes_on_the_same_data_in_another_format_and_fails_on_other_data(reported, tmp_path):
    data = synthetic().rename(columns={"n0": "=SUM(A1)"})
    data[::-1].to_csv(tmp_path / "same.csv", sep=";", index=False)
    assert cli("verify", reported[0], tmp_path / "same.csv").returncode == 0
    data.assign(n1=data["n1"].mask(data.index == 3, 0.5)).to_csv(tmp_path / "edited.csv", index=False)
    done = cli("verify", reported[0], tmp_path / "edited.csv")
    assert done.returncode == 1 and "FAIL         The extract is the one" in done.stdout


def test_verify_rescores_the_whole_grid_and_trusts_no_stored_verdict(reported, extract, tmp_path):
    results = json.loads((reported[0] / "results.json").read_text())
    results["folds"][0]["loss"][3] += 1e-6
    results["mean_loss"][3] += 1e-6 / 5
    shutil.copytree(reported[0], tmp_path, dirs_exist_ok=True)
    (tmp_path / "results.json").write_text(json.dumps(results))
    done = cli("verify", tmp_path, extract)
    assert done.returncode == 1
    assert "FAIL         The held-out losses are the training fits' own (1e-06)" in done.stdout.splitlines()


def test_a_damaged_cache_is_noticed_and_fitted_again(extract, tmp_path):
    assert cli("fit", extract, "--out", tmp_path).returncode == 0
    assert {path.name for path in tmp_path.iterdir()} == FILES
    for path in (tmp_path / "cache").iterdir():
        summary = json.loads(path.read_text())
        path.write_text(json.dumps(summary | {"b": [1.001 * b for b in summary["b"]]}))
    done = cli("report", extract, "--out", tmp_path)
    assert done.returncode == 0 and done.stderr.count("is damaged, and will be fitted again") == 6


def test_flags_override_a_study_file(extract, tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(
        'method = "priority"\nfolds = 4\npenalizers = [0.05]\n[[blocks]]\nname = "flags"\ncolumns = ["f0", "F2"]\n'
    )
    assert cli("fit", extract, "--config", study, "--folds", "3", "--out", tmp_path).returncode == 0
    (block,) = json.loads((tmp_path / "results.json").read_text())["blocks"]
    assert (block["block"], block["candidates"], len(block["folds"])) == ("flags", ["f0", "f2"], 3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--folds", "1"], "'folds'"), (["--time", "days"], "no column 'days'"), (["--memory-limit", "much"], "like 2GB")],
)
def test_bad_options_exit_with_2_and_no_traceback(extract, tmp_path, flags, message):
    done = cli("fit", extract, "--out", tmp_path, *flags)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_leaves_earlier_results_whole_and_no_scratch(reported, tmp_path):
    synthetic(200_000, flags=30).to_parquet(tmp_path / "large.parquet")
    (scratch := tmp_path / "scratch").mkdir()
    before = {path: path.read_bytes() for path in reported[0].iterdir() if path.is_file()}
    command = [sys.executable, "-m", "lsa_duck", "report", tmp_path / "large.parquet", "--out", reported[0]]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if "Fitting" in line)
        assert [path.stat().st_mode & 0o777 for path in scratch.iterdir()] == [0o700]
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert process.returncode == 130 and "Traceback" not in rest and "Scoring" not in rest
    assert {path: path.read_bytes() for path in reported[0].iterdir() if path.is_file()} == before
    assert not list(scratch.iterdir())


def test_a_full_disk_is_named_and_replaces_nothing(tmp_path):
    storage.write_files(tmp_path, {"a": b"old"})
    with pytest.raises(EngineError, match="disk is full"), storage.staged(tmp_path) as stage:
        (stage / "a").write_bytes(b"new")
        raise OSError(28, "No space left on device")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("a", b"old")]


def test_help_loads_no_database():
    probe = "import sys, lsa_duck.cli.main; print({'duckdb', 'numpy', 'rich.console'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


def test_the_console_gets_no_escape_code_and_survives_ascii(tmp_path, monkeypatch):
    data = synthetic().rename(columns={"n0": "x\x1b[2J"})
    data.assign(site=data.pop("f0").map({0: "Béziers", 1: "Nîmes\x1b]0;"})).to_parquet(tmp_path / "a.parquet")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = cli("fit", "a.parquet", cwd=tmp_path)
    assert done.returncode == 0 and r"x\x1b[2J" in done.stdout and r"site[N\xeemes" in done.stdout
    refused = cli("fit", "a.parquet", "--formula", "Surv(time, event) ~ \x1b[2J", cwd=tmp_path)
    assert refused.returncode == 2 and "\x1b" not in done.stdout + done.stderr + refused.stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda results: json.dumps(results)[:500],
        lambda results: json.dumps(results | {"folds": 3}),
        lambda results: json.dumps(results | {"blocks": [None]}),
        lambda results: json.dumps(results | {"blocks": []}),
        lambda results: json.dumps(results | {"fractions": [[1], [2, 3]]}),
        lambda results: json.dumps(results | {"fractions": []}),
        lambda results: json.dumps(results | {"coefficients": None}),
        lambda results: json.dumps(results | {"settings": {"folds": "many"}}),
        lambda results: json.dumps({key: value for key, value in results.items() if key != "fraction"}),
    ],
)
def test_damaged_results_are_named(reported, tmp_path, damage):
    (tmp_path / "results.json").write_text(damage(json.loads((reported[0] / "results.json").read_text())))
    with pytest.raises(OptionError, match=r"results\.json' is not the file that lsa_duck wrote"):
        Results.load(tmp_path / "results.json")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_behind_the_console_is_named(extract, tmp_path):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "lsa_duck", "fit", extract, "--out", tmp_path]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "disk is full" in done.stderr and "Traceback" not in done.stderr
