"""A run loses nothing that was in its folder."""

import logging

import pytest
from support import DATA, REFERENCE, cli, synthetic

import lsa_duck as ld
from lsa_duck.errors import OptionError
from lsa_duck.stored.folder import MODEL_FILES, R_FILES, REPORT_FILES


@pytest.fixture(scope="module")
def fit():
    return ld.cv_lsa(data=synthetic(300), folds=2, fractions=[0.5, 0.01])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("name", MODEL_FILES + REPORT_FILES + R_FILES)
def test_anothers_file_is_refused_before_anything_is_written(fit, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(OptionError, match=f"holds '{name}', which lsa_duck did not write"):
        fit.report(tmp_path, export_r=True)
    assert contents(tmp_path) == {name: b"mine"}


def test_the_command_refuses_before_it_reads_the_extract(tmp_path):
    (tmp_path / "model.json").write_text('{"format_version": 1, "layers": 3}')
    done = cli("fit", "absent.csv", "--out", tmp_path)
    assert done.returncode == 2 and "'model.json', which lsa_duck did not write" in done.stderr


def test_files_that_a_run_does_not_write_are_left_alone(fit, tmp_path):
    for name in ("report.html", "audit.json", "folds.csv", "notes.txt"):
        (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    fit.save(tmp_path)
    assert before.items() < contents(tmp_path).items()


def test_each_earlier_run_moves_whole_to_a_folder_of_its_own(fit, tmp_path, caplog):
    runs = []
    for write in (lambda: fit.report(tmp_path, export_r=True), lambda: fit.save(tmp_path)):
        write()
        runs.append(contents(tmp_path))
    with caplog.at_level(logging.WARNING):
        ld.CoxPH().fit(data=synthetic(300)).save(tmp_path)
    places = sorted(tmp_path.glob("earlier-20*"))
    assert [contents(place) for place in places] == runs and set(runs[0]) == {*MODEL_FILES, *REPORT_FILES, *R_FILES}
    assert list(contents(tmp_path)) == ["model.json"] and str(places[-1]) in caplog.text


def test_saving_the_same_files_again_moves_nothing(fit, tmp_path):
    fit.save(tmp_path)
    fit.save(tmp_path)
    assert not list(tmp_path.glob("earlier-*"))


def test_a_run_of_the_first_release_is_recognised_and_the_console_says_where_it_went(tmp_path):
    stored = contents(REFERENCE / "format_1")
    for name, content in stored.items():
        (tmp_path / name).write_bytes(content)
    done = cli("fit", DATA / "flchain.csv", "--config", tmp_path / "study.toml", "--out", tmp_path)
    (place,) = tmp_path.glob("earlier-*")
    assert str(place) in done.stderr
    assert contents(place) == {name: stored[name] for name in ("model.json", "results.json")}
