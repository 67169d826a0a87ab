"""report.html: one offline file of aggregates."""

from collections import Counter
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lsa_duck.disclosure.data import ReportData
from lsa_duck.report import formats, provenance
from lsa_duck.report.figures import CHARTED_TERMS, draw_figures
from lsa_duck.stored import assets
from lsa_duck.stored.outputs import hazard_ratio


def render_report(data: ReportData) -> str:
    checks, unit = data.audit.checks, data.study.outcome.unit
    context = vars(data) | {
        "checks": checks,
        "failures": [check for check in checks if check.status == "FAIL"],
        "tally": Counter(check.status for check in checks),
        "selected": sum(term.coefficient != 0 for term in data.terms),
        "figures": draw_figures(data.stages, data.terms, data.measures, unit),
        "unit": unit,
        "settings": provenance.settings(data.study),
        "repeat": provenance.repeat(data.stamp.command, data.study),
    }
    return _environment().get_template("audit.html.j2").render(context)


@cache
def _environment() -> Environment:
    env = Environment(
        loader=FileSystemLoader(assets.TEMPLATES),
        undefined=StrictUndefined,
        autoescape=True,
        lstrip_blocks=True,
    )
    env.filters.update(tally=formats.count, number=formats.number, fixed=formats.fixed, plural=formats.plural)
    env.filters.update(
        cell=formats.cell, coefficient=formats.coefficient, time=formats.time, per=formats.per, ratio=hazard_ratio
    )
    env.globals.update(HIDDEN=formats.HIDDEN, CHARTED_TERMS=CHARTED_TERMS, zip=zip)
    return env
