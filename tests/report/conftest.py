import io
import re
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from lsa_duck.cli.main import app
from lsa_duck.cohort.load import load_cohort
from lsa_duck.evaluate.evaluation import evaluate
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.inference.drift import proportional_hazards
from lsa_duck.run.page import page_files, stamp
from lsa_duck.run.pipeline import open_source, run_study
from lsa_duck.settings.study import make_study
from lsa_duck.stored.checks import Audit, Check
from lsa_duck.stored.results import Results


class Page(HTMLParser):
    """A report as a reader meets it: its text, its table rows, its charts' labels and its elements."""

    def __init__(self, html, results=None, files=None):
        super().__init__()
        self.html, self.results, self.files = html, results, files or {}
        self.elements, self.rows, self.labels, self.blocks = [], [], [], {}
        self._pieces, self._open = [], {}
        self.feed(html)
        self.text = self._since(0)

    def _since(self, start):
        return " ".join("".join(self._pieces[start:]).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        if tag in ("td", "th", "dd", "dt", "li", "text"):
            self._pieces.append(" ")
        self._open[tag] = (len(self._pieces), dict(attributes).get("id"))
        if tag == "tr":
            self.rows.append([])

    def handle_endtag(self, tag):
        start, name = self._open.get(tag, (0, None))
        if tag in ("td", "th"):
            self.rows[-1].append(self._since(start))
        elif tag == "text":
            self.labels.append(self._since(start))
        elif tag == "pre":
            self.blocks[name] = "".join(self._pieces[start:])

    def handle_data(self, data):
        if self.lasttag != "style":
            self._pieces.append(data)

    def row(self, first):
        """The other cells of the last row that starts so."""
        return [row[1:] for row in self.rows if row[0] == first][-1]

    def table(self, name):
        """One of the CSV files that come with it, as text."""
        return pd.read_csv(io.BytesIO(self.files[name]), dtype=str, keep_default_na=False)

    def section(self, name):
        return Page(self.html.partition(f'<section id="{name}">')[2].partition("</section>")[0])

    def holds(self, text):
        """Whether the page or any of its files does."""
        return any(text in content.decode() for content in self.files.values()) or text in self.text

    def _term(self, name):
        named = (row for row in self.rows if name in (row[0], row[0].partition(" (per ")[0]))
        return next(row for row in named if any(re.fullmatch(r"\d+ of \d+|forced in", cell) for cell in row))

    def term(self, name):
        """The other cells of its row in the model's table."""
        return self._term(name)[1:]

    def step(self, name):
        """The difference that its hazard ratio compares."""
        return float(self._term(name)[0].partition(" (per ")[2].strip(")").replace(",", "") or 1)


@pytest.fixture(scope="session")
def parse():
    return Page


@pytest.fixture(scope="session")
def check():
    def make(**fields):
        usual = {"key": "made_up", "title": "A made-up check", "proves": "It proves a point.", "sql": []}
        return Check(**usual | {"status": "PASS", "figure": 0.0, "threshold": 0.0, "passes_when": "at most"} | fields)

    return make


@pytest.fixture(scope="session")
def report():
    """The Page of a study with a made-up audit: these `checks`, or this `audit`. `alter` changes the results first."""

    def make(data, checks=(), audit=None, alter=lambda results: None, drift=False, **settings):
        study, audit = make_study(settings), audit or Audit(list(checks), [], {"score": "select 1 < 2"})
        with open_source(data, study) as source:
            run, cohort = run_study(source, study), load_cohort(source, study)
            results, performance, test = run.results, measure_performance(cohort, run.results), None
            if source.test:
                held_out = load_cohort(source.test, study, with_folds=False)
                test = held_out, evaluate(run.model, held_out, sample="test", horizons=performance.horizons)
            moved = proportional_hazards(cohort, results) if drift else None
            alter(results)
            stamped = stamp(source.extract, study, Path("out"))
            files = page_files(cohort, results, audit, performance, stamped, run.model, test, moved)
            return Page(files["report.html"].decode(), results, files)

    return make


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """The Page that the command writes, with the real audit."""

    def make(data, *flags):
        folder = tmp_path_factory.mktemp("written")
        data.to_parquet(folder / "cohort.parquet")
        words = ["report", folder / "cohort.parquet", "--out", folder / "run", *flags]
        CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        page = Page((folder / "run/report.html").read_text(encoding="utf-8"), Results.load(folder / "run/results.json"))
        page.folder = folder / "run"
        page.files = {path.name: path.read_bytes() for path in page.folder.glob("*.csv")}
        return page

    return make
