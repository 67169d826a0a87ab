"""The page in Chromium. It has no script of its own, so another page frames it and takes the measurements."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from support import synthetic

from lsa_duck.stored.checks import Audit

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
WIDTHS = (390, 640, 1280)
LONG_NAME = "number_of_emergency_admissions_in_the_prior_year"

FRAMES = """<!doctype html><pre></pre><script>
function measure(frame) {
  const view = frame.contentWindow, page = view.document, all = selector => [...page.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const lines = element => { const range = page.createRange(); range.selectNodeContents(element);
                             return range.getClientRects().length; };
  const sql = page.getElementById("sql-score"), folded = !sql.checkVisibility();
  page.querySelector('a[href="#sql-score"]').click();
  const link = {folded, opened: sql.checkVisibility(), top: box(sql).top};
  const back = page.querySelector("a.top"), reachable = box(back).bottom <= view.innerHeight && view.scrollY > 0;
  back.click();
  const home = reachable && view.scrollY;
  all("details").forEach(details => details.open = true);
  const table = page.querySelector("#model table"), last = table.rows[table.rows.length - 1];
  last.scrollIntoView({block: "end"});
  const outside = text => { const inner = box(text), outer = box(text.closest("svg"));
                            return inner.left < outer.left - 1 || inner.right > outer.right + 1; };
  return {link, home,
    spill: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    letters: Math.min(...all("svg text").map(text => {
      const {a, b} = text.getScreenCTM();
      return parseFloat(view.getComputedStyle(text).fontSize) * Math.hypot(a, b); })),
    cut: all("svg text").filter(outside).map(text => text.textContent),
    broken: all("td .name").filter(name => lines(name) > 1).map(name => name.textContent),
    header: box(table.rows[0].cells[0]).top, first_row: box(table.rows[1]).top};
}
onload = () => document.querySelector("pre").textContent =
  JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
</script>"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


def chromium(page, *flags):
    quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
    command = [CHROMIUM, "--headless", *quiet.split(), "--disable-sync", f"--user-data-dir={page.with_suffix('')}"]
    command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command += ["--enable-logging=stderr", "--dump-dom", *flags, page.as_uri()]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)


@pytest.fixture(scope="module")
def saved(report, check, tmp_path_factory):
    """A failed run with more terms than a window holds, and some pages of folded SQL."""
    data = synthetic(1500, flags=40).rename(columns={"n0": LONG_NAME, "f0": "dx_atrial_fibrillation"})
    failed = check(sql=["score"], status="FAIL", figure=1.0, by_fit={"fold 1": 1.0, "fold 2": 0.0}, remedy="Stop.")
    audit = Audit([failed], [], {"score": "select 1\n" * 2000})
    page = report(data, audit=audit, fractions=np.geomspace(1, 1e-3, 8), time_unit="days")
    path = tmp_path_factory.mktemp("browser") / "report.html"
    path.write_text(page.html, encoding="utf-8")
    return page, path


@pytest.fixture(scope="module")
def measured(saved):
    frames = saved[1].with_name("frames.html")
    framed = "".join(f'<iframe src="report.html" width="{width}" height="600"></iframe>' for width in WIDTHS)
    frames.write_text(FRAMES + framed, encoding="utf-8")
    shown = chromium(frames, "--allow-file-access-from-files", "--hide-scrollbars").stdout
    return dict(zip(WIDTHS, json.loads(html.unescape(re.search("<pre>(.*?)</pre>", shown)[1]))))


@pytest.mark.parametrize("width", WIDTHS)
def test_charts_and_names_are_readable_in_any_window(measured, width):
    window = measured[width]
    assert window["spill"] == 0 and window["letters"] >= 10.5 and window["cut"] == []
    assert set(window["broken"]) <= ({LONG_NAME} if width < 1000 else set())


@pytest.mark.parametrize("width", WIDTHS)
def test_a_link_opens_its_folded_sql_and_another_leads_back(measured, width):
    link = measured[width]["link"]
    assert link["folded"] and link["opened"] and 0 <= link["top"] < 100
    assert measured[width]["home"] is not False and measured[width]["home"] == 0


@pytest.mark.parametrize("width", WIDTHS)
def test_a_long_table_keeps_its_header_in_view(measured, width):
    assert measured[width]["first_row"] < 0 <= measured[width]["header"] < 300


def test_chromium_shows_the_page_as_written_and_prints_what_is_folded(saved, parse):
    page, path = saved
    done = chromium(path, f"--print-to-pdf={path.with_suffix('.pdf')}")
    shown = parse(done.stdout)
    # The page's policy forbids every request, and Chromium logs any that it blocks.
    assert "default-src 'none'" in done.stdout and "Content Security Policy" not in done.stderr
    assert shown.labels == page.labels and shown.rows == page.rows
    # The SQL alone takes over twenty pages, and the rest about ten.
    assert 28 < len(re.findall(rb"/Type\s*/Page\b", path.with_suffix(".pdf").read_bytes())) < 45
