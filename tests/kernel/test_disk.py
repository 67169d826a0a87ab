"""A folder that cannot be written to gets an error that names it and a remedy."""

import shutil
import tempfile
from pathlib import Path

import pytest
from support import run, synthetic

from lsa_duck.engine.base import Relation
from lsa_duck.engine.connect import connect
from lsa_duck.errors import EngineError
from lsa_duck.settings.concerns import EngineSettings

LARGE = Relation("large", "select random() as x from range(6000000)")
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")


@pytest.mark.parametrize("folder", ["file", "file/below"])
def test_a_debug_folder_that_cannot_be_made_is_refused(tmp_path, folder):
    (tmp_path / "file").write_text("kept")
    with pytest.raises(EngineError, match="Cannot write to the folder of --debug-sql"):
        run(synthetic(100), debug_sql=str(tmp_path / folder))
    assert (tmp_path / "file").read_text() == "kept"


@needs_full_device
def test_a_debug_folder_that_fills_up(tmp_path):
    (tmp_path / "0001_one.sql").symlink_to("/dev/full")
    with (
        connect(EngineSettings(debug_sql=str(tmp_path))) as engine,
        pytest.raises(EngineError, match=r"full.*--debug-sql"),
    ):
        engine.fetch(Relation("one", "select 1 as x"))


def test_a_scratch_folder_that_cannot_be_made_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(EngineError, match=r"scratch folder.*TMPDIR"):
        run(synthetic(100))


def test_a_scratch_folder_that_is_gone_does_not_blame_the_extract():
    with connect(EngineSettings(memory_limit="20MB", threads=1)) as engine:
        shutil.rmtree(engine.scratch)
        with pytest.raises(EngineError, match=r"scratch folder.*TMPDIR"):
            engine.store(LARGE)


def test_a_scratch_folder_that_fills_up():
    with connect(EngineSettings(memory_limit="20MB", threads=1)) as engine:
        engine.connection.execute("set max_temp_directory_size = '1MB'")
        with pytest.raises(EngineError, match="The disk is full"):
            engine.store(LARGE)
