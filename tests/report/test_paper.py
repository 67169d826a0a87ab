"""What a paper takes from the page: the model's terms, its validation, and an equation that gives predict's risks."""

import numpy as np
import pandas as pd
import pytest
from support import public, synthetic
from typer.testing import CliRunner

from lsa_duck.cli.main import app

QUICK = ["--fractions", "1,0.1,0.01,0.001"]
CURVE = "rcs(age, 4)"


def command(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output


def predicted(page, horizon):
    extract, out = page.folder.with_name("cohort.parquet"), page.folder.with_name("scores.csv")
    command("predict", page.folder / "model.json", extract, "--horizons", horizon, "--out", out)
    return pd.read_csv(out)[f"incidence_{horizon}"].to_numpy()


def value_of(column, data, knots):
    """A column of the equation, as the page's text defines it."""
    if column.endswith("]"):
        name, level = column[:-1].split("[")
        return data[name] == level
    if not column.startswith("rcs("):
        return data[column]
    x, j = data[column[4:].partition(",")[0]], column.count("'")
    c, t = [np.maximum(x - knot, 0) ** 3 for knot in knots], knots
    bend = c[j - 1] - (c[-2] * (t[-1] - t[j - 1]) - c[-1] * (t[-2] - t[j - 1])) / (t[-1] - t[-2])
    return bend / (t[-1] - t[0]) ** 2 if j else x


def ratios(rows, data):
    """exp(lp), from one model's rows of equation.csv."""
    knots = rows[rows.part == "knot"].value.astype(float).tolist()
    terms = rows[rows.part == "term"].astype({"value": float, "centre": float})
    lp = sum(term.value * (value_of(term.name, data, knots) - term.centre) for term in terms.itertuples())
    return np.exp(lp + (data.extra if (rows.part == "offset").any() else 0)).to_numpy()


@pytest.fixture(scope="module")
def data():
    data = synthetic(1500, flags=2, numbers=2).assign(year=lambda frame: 2010 + frame.index % 4)
    data["age"], data["extra"] = (60 + 11 * data.n0).round(), 0.3 + data.n1 / 10
    data["site"], data["sex"] = np.where(data.index % 3, "north", "<south>"), np.where(data.f1, "F", "M")
    return data.assign(stage=np.where(data.f0, "III", np.where(data.index % 5 < 2, "I", "II")), w=1 + data.index % 2)


@pytest.fixture(scope="module")
def page(written, data):
    formula = f"Surv(time, event) ~ {CURVE} + stage + sex + strata(site) + offset(extra)"
    flags = ["--keep", "sex", "--whole-factors", "--test-where", "year >= 2013", "--subgroups", "sex", "--weights", "w"]
    return written(data, "--formula", formula, *flags, "--horizons", "20,50", "--time-unit", "days", *QUICK)


def test_a_risk_by_hand_is_that_of_predict(page, data):
    rows = page.table("equation.csv")
    baseline = rows[(rows.part == "baseline") & (rows.time == "50.0")].set_index("name").value.astype(float)
    hazard = data.site.map(lambda site: baseline[baseline.index.str.endswith(site)].item()).to_numpy()
    assert 1 - np.exp(-hazard * ratios(rows, data)) == pytest.approx(predicted(page, 50), abs=1e-5)
    shown = page.section("equation")
    for term in rows[rows.part == "term"].itertuples():
        printed = [float(cell.replace("−", "-")) for cell in shown.row(term.name)]
        assert printed == pytest.approx([float(term.value), float(term.centre)], rel=1e-5)
    assert float(shown.rows[-1][-1]) == pytest.approx(baseline.iloc[-1], rel=1e-4)


def test_a_spline_is_one_curve_a_whole_factor_one_term_and_a_forced_term_is_marked(page):
    model = page.section("model")
    assert model.term(CURVE)[:2] == ["a curve", "several"] and f"{CURVE}'" not in model.text
    assert "keeps 3 of 3 candidate terms" in model.text and model.term("sex[M]")[2] == "forced in"
    assert {"a curve", "forced", "unpenalised, 95%"} <= set(model.labels)


def test_weighted_intervals_are_robust_and_say_so(page):
    stage = page.results.stages[0]
    j = stage.candidates.index("sex[M]")
    low, high = np.exp(stage.full.b[j] + np.array([-1.96, 1.96]) * stage.full.robust_V[j, j] ** 0.5)
    assert page.term("sex[M]")[-1] == f"{low:.3f} to {high:.3f}" and "They are robust, by patient" in page.text


def test_the_hold_out_leads_and_every_figure_of_the_csv_is_on_the_page(page, data):
    first, table = page.text.partition("1 Leakage audit")[0], page.table("performance.csv")
    c = table[(table["sample"] == "test") & (table.measure == "harrell_c") & (table.horizon == "50.0")].iloc[0]
    assert f"{float(c.estimate):.3f}" in first.partition("Hold-out at 50 days")[2]
    assert f"is the 375 patients, {data[data.year == 2013].event.sum()} with an event, for whom year >= 2013" in first
    shown = page.section("performance")
    assert {"smoothed", "risk groups", "treat all"} <= set(shown.labels) and set(table.group) == {
        "all",
        "sex=F",
        "sex=M",
    }
    for row in table[(table.lower != "") & table.measure.isin(["uno_c", "auc", "observed_expected"])].itertuples():
        assert f"{float(row.estimate):.3f} ({float(row.lower):.3f} to {float(row.upper):.3f})" in shown.text


def test_the_samples_stand_side_by_side(page, data):
    shown, samples = page.section("patients"), [data[data.year < 2013], data[data.year == 2013]]
    assert shown.row("Events")[:2] == [str(sample.event.sum()) for sample in samples]
    for j, sample in enumerate(samples):
        assert float(shown.row("Person-time (days)")[j].replace(",", "")) == pytest.approx(sample.time.sum(), rel=0.005)
        assert float(shown.row("stage III")[j].strip("%")) == pytest.approx(100 * sample.f0.mean(), abs=2.5)
        assert shown.row("age median (quartiles)")[j].startswith(f"{sample.age.median():.0f} (")


def test_strata_are_told_from_stratified_folds_and_hazards_are_tested(page):
    assert "The model has 2 strata, by site." in page.text and "“stratified” folds only balance the events" in page.text
    hazards = page.section("hazards")
    assert hazards.rows[0][1] == "Drift" and hazards.row("All terms")[-2] == "6" and "not tested" not in page.text
    links = {value[1:] for _, attributes in page.elements for key, value in attributes.items() if key.endswith("href")}
    assert links <= {attributes.get("id") for _, attributes in page.elements}


def test_competing_events_have_two_models_and_an_incidence_by_hand(written):
    data = public("mgus2").dropna(subset="mspike")
    data["time"], data["event"] = (
        data.ptime.where(data.pstat == 1, data.futime),
        np.where(data.pstat, 1, 2 * data.death),
    )
    data = data[["time", "event", "age", "sex", "mspike"]]
    page = written(data, "--event-value", 1, "--competing", 2, "--horizons", 120, *QUICK)
    counts = data.event.value_counts()
    assert f"{counts[1]} with an event {counts[2]} with a competing event {counts[0]} censored" in page.text
    assert page.section("model").text.count("The model keeps") == 2 and "Kaplan–Meier’s" not in page.text
    rises = []
    for _, rows in page.table("equation.csv").groupby("model", sort=False):
        hazards = rows[rows.part == "baseline"].value.astype(float)
        rises.append(np.outer(np.diff(hazards, prepend=0), ratios(rows, data)))
    free, incidence = 1.0, 0.0
    for a, b in zip(*rises):
        incidence, free = incidence + free * a / (a + b) * (1 - np.exp(-a - b)), free * np.exp(-a - b)
    assert incidence == pytest.approx(predicted(page, 120), abs=0.005)


@pytest.mark.parametrize("made_by", ["report", "fit"])
def test_a_validation_shows_a_shift_in_case_mix_and_no_few_training_patients(parse, tmp_path, made_by):
    def extract(name, data, rare):
        data["rare"], data["region"] = data.index < rare, np.where(data.index % 2, "a", "b")
        data.loc[data.index[data.event == 1][10:17], "region"] = "Zembla"
        data.to_parquet(tmp_path / name)
        return tmp_path / name

    new = synthetic(800, seed=1, flags=1, numbers=2).assign(n0=lambda frame: frame.n0 + 1)
    old = extract("old.parquet", synthetic(1000, flags=1, numbers=2), 9)
    command(made_by, old, "--keep", "rare,region", "--min-events", 1, "--out", tmp_path / "run", *QUICK)
    command("validate", tmp_path / "run/model.json", extract("new.parquet", new, 80), "--out", tmp_path / "out")
    page = parse((tmp_path / "out/validation.html").read_text(encoding="utf-8"))
    assert "lsa_duck validation</title>" in page.html and page.row("Patients")[:2] == ["1,000", "800"]
    assert float(page.row("n0 mean (SD)")[2]) == pytest.approx(1, abs=0.15)
    assert page.row("rare yes")[:2] == ["hidden", "10%"] and {"smoothed", "treat all"} <= set(page.labels)
    assert not any("Zembla" in path.read_text(encoding="utf-8") for path in (tmp_path / "out").iterdir())
