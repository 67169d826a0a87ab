"""The pages of a model of codes, whether those stay rows or become columns."""

import re

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from lsa_duck import load_model
from lsa_duck.cli.main import app
from lsa_duck.disclosure.labels import Labels
from lsa_duck.report.formats import LONGEST_LABEL, MOST_ROWS
from lsa_duck.report.notebook import plot, table_html

PATIENTS, COMMON, ONCE = 1500, 12, 520
HOSTILE = "=</text></td><script>x()</script> $5$"


@pytest.fixture(scope="module")
def delivery(tmp_path_factory):
    """Each code that starts with SECRET has under 11 patients."""
    random, folder = np.random.default_rng(3), tmp_path_factory.mktemp("delivery")
    has = {f"C{j:02}.1": np.flatnonzero(random.random(PATIENTS) < 0.25) for j in range(COMMON)}
    has |= {"SECRET_strong": np.arange(10), "SECRET_twin": np.arange(10), "eleven": np.arange(20, 31)}
    has |= {"twin": has["C01.1"], "dose": np.arange(100, 400), "cost": np.arange(300, 340)}
    has |= {f"SECRET_{j}": np.array([500 + j]) for j in range(ONCE)}
    age, rank = random.normal(size=PATIENTS), np.arange(PATIENTS)
    risk = 0.4 * age + 0.9 * np.isin(rank, has["C00.1"]) - 0.7 * np.isin(rank, has["C01.1"]) + 3 * (rank < 31)
    time = np.ceil(100 * random.exponential(np.exp(-risk)))
    cohort = pd.DataFrame({"patient_id": rank, "time": time.clip(max=90), "event": (time <= 90) * 1, "age": age})
    long = pd.concat([pd.DataFrame({"patient_id": ids, "code": code, "value": 1.0}) for code, ids in has.items()])
    long.loc[long.code == "dose", "value"] = random.uniform(1, 3, 300)
    long.loc[long.code == "cost", "value"] = 1.15 ** np.arange(40)  # In effect, 7 patients make up its variance.
    labels = {code: f"CONFIDENTIAL {code[7:]}" for code in has if code.startswith("SECRET")}
    labels |= {"C00.1": HOSTILE, "C01.1": f"any condition in the {'long ' * 60}past: Gout"}
    long.to_parquet(folder / "codes.parquet")
    pd.DataFrame(labels.items(), columns=["code", "label"]).to_csv(folder / "labels.csv", index=False)
    flags = ["--long-table", folder / "codes.parquet", "--absent", "zero", "--labels", folder / "labels.csv"]
    return cohort, long, flags


@pytest.fixture(scope="module", params=["coxnet", "lsa"])
def page(request, written, delivery):
    cohort, _, flags = delivery
    return written(cohort, *flags, "--method", request.param, "--folds", 3, "--horizons", 30, "--min-prevalence", 0.003)


def test_no_code_that_few_patients_have_is_named(page):
    cleared = ("performance.csv", "characteristics.csv", "follow_up.csv", "equation.csv", "terms.csv")
    assert not re.search("SECRET|CONFIDENTIAL", page.html + "".join(page.files[name].decode() for name in cleared))
    assert "SECRET_strong" in page.results.selected()
    terms = page.table("terms.csv").set_index("term")
    strong = dict(zip(page.results.candidates, page.results.coefficients))["SECRET_strong"]
    assert terms.loc["(rare code 1)", ["coefficient", "mean", "label"]].tolist() == [str(strong), "hidden", ""]
    assert "a copy of (rare code 1)" in set(terms.set_aside) and "eleven" in terms.index


def test_the_first_screen_accounts_for_every_code(page):
    first = page.text.partition("1 Leakage audit")[0]
    selected = len(set(page.results.selected()) - {"age"})
    assert f"{COMMON + ONCE + 6} codes delivered {ONCE} in under 0.3% of patients 2 exact copies" in first
    assert f"{COMMON + 4} codes offered {selected} selected" in first
    stage = page.results.stages[0]
    always = np.all([stage.coefficients, *(fit.path[stage.chosen] for fit in stage.folds)], axis=0)
    assert page.row("Every fold")[0] == str(sum(always) - always[stage.candidates.index("age")])


def test_labels_are_text_and_only_the_table_has_them_whole(page):
    labels = page.table("terms.csv").set_index("term").label
    assert labels["C00.1"] == f"'{HOSTILE}" and len(labels["C01.1"]) > 300
    assert f"C00.1 {HOSTILE}" in {row[0] for row in page.rows} & set(page.labels) and "C01.1 Gout" in page.labels
    assert max(len(row[0]) for row in page.rows if row[0].startswith("C01.1")) < LONGEST_LABEL + 20
    assert "script" not in {tag for tag, _ in page.elements}
    assert "C01.1 Gout" in {text.get_text() for text in plot(page.results).axes[-1].texts}


def test_a_codes_mean_is_rounded_or_hidden_as_a_columns_is(page, delivery):
    terms, long = page.table("terms.csv").set_index("term"), delivery[1]
    dose = np.append(long.value[long.code == "dose"], np.zeros(PATIENTS - 300))
    assert float(terms["mean"]["C00.1"]) == round((long.code == "C00.1").sum() / PATIENTS, 2)
    assert terms.loc["dose", ["mean", "sd"]].astype(float).tolist() == [dose.mean().round(1), dose.std(ddof=1).round(1)]
    assert terms.loc["cost", ["mean", "sd"]].tolist() == ["hidden"] * 2


def test_the_equation_gives_predicts_risk(page, delivery):
    (cohort, long, flags), rows = delivery, page.table("equation.csv")
    values = long.pivot(index="patient_id", columns="code", values="value").reindex(cohort.index).fillna(0)
    values = values.assign(**{"age": cohort.age, "(rare code 1)": values.SECRET_strong})
    terms = rows[rows.part == "term"]
    lp = (values[terms.name] - terms.centre.astype(float).to_numpy()) @ terms.value.astype(float).to_numpy()
    survival = np.exp(-float(rows.value[rows.part == "baseline"].item()) * np.exp(lp))
    expected = load_model(page.folder).predict(cohort, times=[30], long_table=str(flags[1]))
    np.testing.assert_allclose(survival, np.ravel(expected), atol=1e-5)


def test_a_validation_names_no_rare_code(page, delivery, parse, tmp_path):
    cohort, long, _ = delivery
    cohort.to_parquet(tmp_path / "new.parquet")
    spread = pd.DataFrame({"patient_id": range(700, 800), "code": "SECRET_strong", "value": 1.0})
    pd.concat([long[long.code != "eleven"], spread]).to_parquet(tmp_path / "codes.parquet")
    words = [
        "validate",
        page.folder / "model.json",
        tmp_path / "new.parquet",
        "--long-table",
        tmp_path / "codes.parquet",
    ]
    CliRunner().invoke(app, [*map(str, words), "--out", str(tmp_path / "out")], catch_exceptions=False)
    files = {path.name: path.read_text(encoding="utf-8") for path in (tmp_path / "out").iterdir()}
    assert len(files) == 4 and not re.search("SECRET|CONFIDENTIAL", "".join(files.values()))
    shown, share = parse(files["validation.html"]), f"{(long.code == 'C00.1').sum() / PATIENTS:.0%}"
    assert shown.row(f"C00.1 {HOSTILE} yes")[:2] == [share, share] and ["hidden", "7%"] in [
        row[1:3] for row in shown.rows if row[0].startswith("(rare code")
    ]
    assert ("None of these patients has 1 of them" in shown.text) == (page.results.stages[0].solver == "exact")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("E11", "(rare code 1)"),
        ("E11.9", "E11.9"),
        ("age:dx:B20", "age:(rare code 2)"),
        ("a copy of E11[(missing)]", "a copy of (rare code 1)[(missing)]"),
        ("E11:dx:B20", "(rare code 1):(rare code 2)"),
    ],
)
def test_only_a_whole_part_of_a_name_is_replaced(name, shown):
    assert Labels([], ["E11", "dx:B20", "dx", "B20"])(name) == shown


def test_a_notebook_shows_the_largest_of_many_coefficients(parse):
    table = parse(table_html([{"term": f"c{j}", "coefficient": -j} for j in range(5000)], "A model."))
    assert len(table.rows) == MOST_ROWS + 1 and table.rows[1] == ["c4999", "-4999"] and "of 5,000" in table.text
