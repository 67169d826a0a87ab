import hashlib
import re

import numpy as np
import pytest
from support import synthetic

from lsa_duck.disclosure.terms import Term, ranked_terms
from lsa_duck.report.canvas import WIDTH, chart_style, length
from lsa_duck.report.figures import CHARTED_TERMS, Figures
from lsa_duck.report.formats import fixed, number
from lsa_duck.report.notebook import plot, table_html
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.results import Supplied

HOSTILE = '<b>"a" $5$'
SCRIPT = "</text></svg><script>x()"
BLOCKS = [
    {"name": "<i>first", "columns": ["n0", "n1"]},
    {"name": "second", "columns": ["f0", "f1"]},
    {"name": "third", "columns": ["f2", "f3"], "solver": "lsa"},
]


@pytest.fixture(scope="module")
def page(written):
    return written(synthetic().rename(columns={"n0": HOSTILE, "f0": SCRIPT}))


def test_the_first_screen_has_the_verdict_the_cohort_and_the_model(page):
    first = page.text.partition("1 Leakage audit")[0]
    assert "The audit passed" in first
    assert f"600 patients {synthetic().event.sum()} with an event" in first
    assert f"{len(page.results.selected())} of 6 terms kept" in first
    assert "Harrell’s C" in first and "These folds also chose the penalty" in first


def test_coefficients_are_the_results_and_only_the_unpenalised_have_intervals(page):
    stage = page.results.stages[0]
    b, se = stage.full.b[0], np.sqrt(stage.full.V[0, 0])
    row = page.term(HOSTILE)
    assert row[:3] == [f"{np.exp(stage.coefficients[0]):.3f}", f"{stage.coefficients[0]:.4f}", "5 of 5"]
    assert row[3:] == [f"{np.exp(b):.3f}", f"{np.exp(b - 1.96 * se):.3f} to {np.exp(b + 1.96 * se):.3f}"]


def test_each_check_links_to_its_sql_which_appears_once(report, check):
    page = report(synthetic(), [check(sql=["score"]), check(key="other", sql=["score"])])
    ids = [attributes["id"] for _, attributes in page.elements if "id" in attributes]
    links = {value[1:] for _, attributes in page.elements for key, value in attributes.items() if key.endswith("href")}
    assert len(ids) == len(set(ids))
    assert "sql-score" in links and links <= set(ids)
    assert page.blocks["sql-score"] == "select 1 < 2"


def test_the_page_refers_to_nothing_outside_itself(page):
    assert not re.search(r"https?:|@import|url\((?!#)", page.html)
    assert not {"script", "link", "img", "iframe", "image"} & {tag for tag, _ in page.elements}


def test_names_stay_text_in_tables_and_charts(page):
    assert {HOSTILE, SCRIPT} <= set(page.labels) & {row[0] for row in page.rows}


def test_a_failure_heads_the_page(report, check):
    failed = check(key="leak", title="Nothing leaked", status="FAIL", figure=7e-5, threshold=1e-10, remedy="Mend it.")
    page = report(synthetic(), [check(), failed, check(key="later", title="A later check", status="FAIL")])
    head = page.text.partition("Selected model")[0]
    assert "The audit FAILED" in head and "The audit passed" not in page.text
    assert (
        "“Nothing leaked”. Its figure is 7e−5, where at most 1e−10 passes. What it means, and what to do. Mend it."
        in head
    )
    assert "perhaps for the same reason: A later check" in head
    assert "does not approve the model" in page.text


def test_an_unconverged_fit_is_announced_and_named(report):
    def alter(results):
        results.stages[0].folds[1].converged = False

    page = report(synthetic(), alter=alter, method="coxnet", n_penalizers=5)
    assert "1 fit did not converge" in page.text.partition("Selected model")[0]
    assert [page.row(name)[0] for name in ("Fold 1", "Fold 2")] == ["yes", "✕ NO"]
    assert "1 − concordance" in page.labels and "Unpenalised ratio" not in page.text


def test_each_penalised_block_has_its_curve(report):
    page = report(
        synthetic(),
        audit=Audit([], ["The order saw every fold."]),
        method="priority",
        blocks=BLOCKS,
        block1_penalization=False,
    )
    assert page.row("<i>first")[:2] == ["unpenalised", "2 of 2"]
    assert page.labels.count("Held-out loss: lower is better") == 2
    assert "These tuning choices use all patients" in page.text


def test_the_exact_comparison_and_a_supplied_fit_are_reported(report):
    def alter(results):
        results.stages[0].full.supplied = Supplied(0.012, 0.0031)
        results.stages[0].refined = True

    page = report(synthetic(), alter=alter, compare_exact=True)
    assert page.row("Mean")[1] == fixed(page.results.comparison.loss.mean(), 5)
    assert "score statistic is 0.012" in page.text and "by 0.31%" in page.text
    assert "the grid was refined" in page.text


def test_an_encoded_factor_is_summarised_without_its_levels(report):
    data = synthetic(1000).assign(code=[f"PRV{i % 200}" for i in range(1000)])
    page = report(data, encode=["code"], encoder_penalty=0.001)
    encoding = page.results.stages[0].full.preprocessing.rule("code").encoding
    assert page.row("code levels encoded as other than 0")[-1] == str(len(encoding)) != "0"
    assert "PRV" not in page.html


def test_one_candidate_and_a_model_without_terms(report):
    def alter(results):
        results.stages[0].coefficients[:] = 0

    page = report(synthetic(), alter=alter, covariates=["n1"], fractions=[1.0])
    assert "No term was selected" in page.text and "n1" in page.labels


def test_a_thousand_terms_chart_only_the_first(parse):
    terms = [Term(f"{'long name ' * 9}{j}", None, 1.0, 1 / (j + 1), j % 6, 1 / (j + 1), 50.0) for j in range(1000)]
    with chart_style():
        charts = Figures(None, {}).forests(terms, 5)
    names = [label for chart in charts for label in parse(chart).labels if label.startswith("long")]
    assert len(set(names)) == CHARTED_TERMS and max(map(length, names)) < WIDTH


def test_a_number_is_charted_per_round_step_and_a_flag_per_unit(report):
    data = synthetic().assign(n0=lambda frame: 60 + 11 * frame.n0, f1=lambda frame: frame.f1 * frame.f3)
    steps = {term.name: term.step for term in ranked_terms(report(data).results)}
    assert (steps["n0"], steps["n1"], steps["f1"]) == (10, 1, 1)


@pytest.mark.parametrize(
    ("value", "text"), [(0.0, "0"), (-0.0, "0"), (1234.5, "1,230"), (-2.5e-7, "−2.5e−7"), (np.inf, "∞"), (np.nan, "–")]
)
def test_numbers_are_printed_plainly(value, text):
    assert number(value) == text


def test_a_notebook_gets_an_escaped_table_and_a_picture(page, parse):
    table = parse(table_html([{"term": HOSTILE, "ratio": 1.23456}, {"term": "x", "n": 3}], "<i>"))
    assert table.rows == [["term", "ratio", "n"], [HOSTILE, "1.235", ""], ["x", "", "3"]]
    assert not {"b", "i"} & {tag for tag, _ in table.elements}
    figure = plot(page.results)
    assert len(figure.axes) == 3 and figure._repr_png_().startswith(b"\x89PNG")


def test_a_costs_hazard_ratio_is_for_a_round_step(report):
    page = report(synthetic().assign(n0=lambda frame: 20_000 + 4_800 * frame.n0))
    beta = page.results.coefficients[0]
    assert page.step("n0") == 5000 and page.term("n0")[:2] == [f"{np.exp(5000 * beta):.3f}", number(beta)]
    assert "1.000" not in " ".join(page.term("n0"))


@pytest.mark.parametrize(("settings", "words"), [({}, "time 1"), ({"time_unit": "years"}, "1 year")])
def test_times_have_their_unit(report, settings, words):
    page = report(synthetic().assign(time=lambda frame: frame.time / 40), horizons=[1], **settings)
    assert f"Risk by {words}" in page.labels and f"At {words} " in page.text and f"Brier score at {words} " in page.text
    assert ("--time-unit names" in page.text) == (not settings)


@pytest.mark.parametrize(
    ("fractions", "advice"), [([1, 0.99, 0.98], "No penalty at all did best"), ([1, 0.1, 0.03, 0.01, 1e-3], None)]
)
def test_no_penalty_at_all_is_said_to_end_the_grid(report, fractions, advice):
    page = report(synthetic(), fractions=fractions)
    assert ("at the end of the grid" in page.text) == bool(advice) and (advice or "") in page.text


@pytest.mark.parametrize(("penalizers", "advice"), [([0.2, 0.15, 0.1], "smaller"), ([0.002, 0.001], "larger")])
def test_a_best_penalty_at_the_grids_end_is_announced(report, penalizers, advice):
    page = report(synthetic(flags=12), method="coxnet", metric="deviance", penalizers=penalizers)
    assert f"run again with {advice} values in --penalizers" in page.text.partition("Selected model")[0]


def test_the_one_standard_error_rule_is_stated_as_it_is_applied(page):
    stage = page.results.stages[0]
    bound = float(re.search(r"that lowest one: here (\S+)\. ", page.text)[1].replace("−", "-"))
    assert stage.grid[np.argmax(stage.mean_loss <= bound)] == stage.choice.one_se != stage.choice.best


def test_what_the_analyst_decided_is_shown(report):
    data = synthetic().assign(practice=lambda frame: frame.index % 60, copy=lambda frame: frame.f0)

    def alter(results):
        results.stages[0].full.preprocessing.reasons["copy"] = "a copy of f0"
        results.stages[0].full.preprocessing.set_aside.append("copy")

    page = report(data, alter=alter, cluster="practice", vouch=["n1"], exclude=["copy"])
    assert "vouched for 1 column" in page.text.partition("Selected model")[0] and "on one value: n1." in page.text
    assert "Patients who share a value of practice are a cluster" in page.text
    assert page.row("copy") == ["a copy of f0"]


def test_the_signature_says_what_is_signed(page):
    assert page.blocks["digest"] == hashlib.sha256((page.folder / "results.json").read_bytes()).hexdigest()
    assert re.search(r"I have reviewed this report of \d{4}-\d\d-\d\d on .* none failed", page.text)


def test_the_real_audit_shows_sql_and_no_unexplained_word(page):
    assert not re.search(r"\{%|\{\{|equation \(", page.text, re.IGNORECASE)
    statements = [text for name, text in page.blocks.items() if str(name).startswith("sql-")]
    assert statements and all("select" in text for text in statements)
