import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lsa_duck.cli.main import app
from lsa_duck.cohort.load import load_cohort
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.run.page import draw_page, stamp
from lsa_duck.run.pipeline import open_source, run_study
from lsa_duck.settings.study import make_study
from lsa_duck.stored.checks import Audit, Check
from lsa_duck.stored.results import Results


class Page(HTMLParser):
    """A report as a reader meets it: its text, its table rows, its charts' labels and its elements."""

    def __init__(self, html, results=None):
        super().__init__()
        self.html, self.results = html, results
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

    def _term(self, name):
        named = (row for row in self.rows if name in (row[0], row[0].partition(" (per ")[0]))
        return next(row for row in named if any(re.fullmatch(r"\d+ of \d+", cell) for cell in row))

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

    def make(data, checks=(), audit=None, alter=lambda results: None, **settings):
        study, audit = make_study(settings), audit or Audit(list(checks), [], {"score": "select 1 < 2"})
        with open_source(data, study) as source:
            results, cohort = run_study(source, study).results, load_cohort(source, study)
            performance = measure_performance(cohort, results)
            alter(results)
            stamped = stamp(source.extract, study, Path("out"))
            return Page(draw_page(cohort, results, audit, performance, stamped), results)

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
        return page

    return make
