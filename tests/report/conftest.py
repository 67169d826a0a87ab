from html.parser import HTMLParser
from pathlib import Path

import pytest

from lsa_duck.audit.run import run_audit
from lsa_duck.cohort.load import load_cohort
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.run.page import draw_page, stamp
from lsa_duck.run.pipeline import Progress, open_source, run_study
from lsa_duck.settings.study import make_study
from lsa_duck.stored.checks import Audit, Check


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
    """The Page of a study. The audit runs only if `checks` is None; `alter` changes the results first."""

    def make(data, checks=(), alter=lambda results: None, **settings):
        study = make_study(settings)
        with open_source(data, study) as source:
            say = Progress()
            run = run_study(source, study, say)
            cohort, results = load_cohort(source, study), run.results
            audit = Audit(list(checks or []), [], {"score": "select 1 < 2"})
            if checks is None:
                audit = run_audit(cohort, results, run.model, say, everywhere=False)
            performance = measure_performance(cohort, results)
            alter(results)
            return Page(
                draw_page(cohort, results, audit, performance, stamp(source.extract, study, Path("out"))), results
            )

    return make
