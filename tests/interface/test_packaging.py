import os
import subprocess
import sys
import zipfile

from support import ROOT


def test_a_wheel_built_from_the_sdist_runs_the_report_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True, capture_output=True
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    program = "import lsa_duck.stored.assets, lsa_duck.cli.main as cli; print(lsa_duck.stored.assets.SQL); cli.main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-c", program, "report"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(tmp_path / "site")) and "dx_heart_failure" in done.stdout
    assert "built-in synthetic claims cohort" in done.stderr
    assert "<svg" in (tmp_path / "lsa_duck_out" / "report.html").read_text(encoding="utf-8")
