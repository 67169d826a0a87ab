"""docs/example.md is run as it is written, and must give the published figures that it prints."""

import re
import shlex
import shutil

import pandas as pd
import pytest
from support import DATA, ROOT, cli

TEXT = (ROOT / "docs" / "example.md").read_text()
TABLE = re.findall(r"^\| `(\w+)`[^|]*\| ([\d.]+) \| ([\d.]+) \|(?: ([\d.]+) to ([\d.]+))? \|$", TEXT, re.MULTILINE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    shutil.copytree(DATA, folder / "data")
    (folder / "study.toml").write_text(re.search(r"```toml\n(.*?)```", TEXT, re.DOTALL)[1])
    for command in re.findall(r"^\$ python -m lsa_duck (.*)", TEXT.replace("\\\n", ""), re.MULTILINE):
        done = cli(*shlex.split(command), cwd=folder)
        assert done.returncode == 0, done.stderr
    return folder


def test_the_model_is_the_published_one(folder):
    table = pd.read_csv(folder / "rotterdam" / "coefficients.csv")
    assert table["coefficient"].round(5).tolist() == [0.34184, 0.57355, 0.30397, -0.81117, 0.36171]
    assert table["unpenalised_se"].round(5).tolist() == [0.06542, 0.09248, 0.02810, 0.10461, 0.07133]


def test_the_validation_is_the_published_one(folder):
    table = pd.read_csv(folder / "gbsg" / "performance.csv").set_index(["measure", "horizon"])
    assert len(TABLE) == 9 and set(table["sample"]) == {"external"}
    for measure, horizon, *printed in TABLE:
        ours = table.loc[(measure, float(horizon)), ["estimate", "lower", "upper"]]
        assert [figure and f"{value:.{len(figure) - 2}f}" for value, figure in zip(ours, printed)] == printed


def test_the_scores_are_the_risks_that_were_validated(folder):
    risk = pd.read_csv(folder / "scores.csv")["incidence_5"]
    assert len(risk) == 686 and 0.5084 / risk.mean() == pytest.approx(1.017, abs=5e-4)  # 1 − Kaplan–Meier
