import hashlib
import json
import re
import shlex

import duckdb
import pytest
from support import synthetic
from typer.testing import CliRunner

from lsa_duck.cli.main import app
from lsa_duck.cohort.load import load_cohort
from lsa_duck.disclosure.clear import public_study
from lsa_duck.disclosure.data import QUERY
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.extract.table import Extract
from lsa_duck.report import provenance
from lsa_duck.run.page import file_digests, page_files, stamp
from lsa_duck.run.pipeline import open_source, run_study
from lsa_duck.settings.study import make_study
from lsa_duck.stored import storage
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.results import Results


def test_the_printed_command_repeats_the_run(report, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    extract = tmp_path / "my cohort's.parquet"
    synthetic().rename(columns={"n1": "a, b", "f1": 'é "q"'}).to_parquet(extract)
    settings = {"exclude": ["a, b"], "columns": {'é "q"': {"missing": "zero"}}, "fractions": [1, 0.1, 0.01]}
    page = report(extract, seed=-3, standardize=False, ties="breslow", **settings)
    assert hashlib.sha256(extract.read_bytes()).hexdigest() in page.text
    listed = set(re.findall(r"<dt>(\w+)", page.html.partition('class="settings"')[2]))
    assert {"seed", "folds", "fractions", "columns"} <= listed and not {"l1_ratio", "cvoffset", "offset"} & listed

    (tmp_path / "study.toml").write_text(page.blocks["study-toml"], encoding="utf-8")
    words = shlex.split(page.blocks["command"])
    assert words[:4] == ["python", "-m", "lsa_duck", "report"]
    assert CliRunner().invoke(app, ["fit", *words[4:]]).exit_code == 0
    again = Results.load(tmp_path / "out" / "results.json")
    assert again.settings == page.results.settings
    assert again.coefficients == pytest.approx(page.results.coefficients)


def test_a_query_is_not_shown(report, tmp_path):
    with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
        connection.from_df(synthetic()).create("cohort")
    page = report(tmp_path / "warehouse.duckdb", query="select * from cohort where patient_id <> 7100013")
    assert "7100013" not in page.html and "A query was given" in page.text
    assert shlex.split(page.blocks["command"])[4:] == [
        str(tmp_path / "warehouse.duckdb"),
        "--out",
        "out",
        "--query",
        QUERY,
    ]


@pytest.mark.parametrize("address", ["sc://host:15002/;token=s3cret", "spark://me:s3cret@host", "x://host?key=s3cret"])
def test_an_address_loses_its_secrets(address):
    study = make_study({"engine": "spark", "spark_master": address, "table": "t"})
    extract = Extract(None, None, ["time"], ["double"], address)
    stamped = stamp(extract, study, "out")
    shown = str([provenance.settings(public_study(study)), stamped])
    assert "://host" in shown and "s3cret" not in shown


def test_many_parts_share_one_digest_and_are_not_named(tmp_path):
    parts = [tmp_path / f"day=2020-01-0{day}" for day in range(1, 7)]
    for part in parts:
        part.write_text(part.name)
    ((name, digest),) = file_digests(parts)
    assert "2020" not in name and file_digests(parts[::-1])[0][1] == digest
    parts[3].write_text("changed")
    assert file_digests(parts)[0][1] != digest


def test_the_stored_run_draws_the_same_page(tmp_path):
    data = synthetic().assign(region=lambda frame: (frame.index % 3).astype(str), lab=lambda frame: frame.n1**2)
    study = make_study({"winsorize": 0.05, "compare_exact": True, "horizons": [20, 149]})
    with open_source(data, study) as source:
        run, cohort = run_study(source, study), load_cohort(source, study)
        results, model = run.results, run.model
        others = (Audit([], []), measure_performance(cohort, results), stamp(source.extract, study, tmp_path), model)
        (tmp_path / "results.json").write_bytes(results.to_json())
        stored = [storage.from_builtins(json.loads(storage.to_json(part)), type(part)) for part in others]
        again = page_files(load_cohort(source, study), Results.load(tmp_path / "results.json"), *stored)
        assert again == page_files(cohort, results, *others)
