"""report.html: one offline file of aggregates."""

from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.report import formats
from lsa_duck.report.context import build_context
from lsa_duck.stored import assets
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.outputs import hazard_ratio
from lsa_duck.stored.performance import Performance
from lsa_duck.stored.results import Results
from lsa_duck.stored.stamp import Stamp


def render_report(cohort: Cohort, results: Results, audit: Audit, performance: Performance, stamp: Stamp) -> str:
    context = build_context(cohort, results, audit, performance, stamp)
    return _environment().get_template("audit.html.j2").render(context)


@cache
def _environment() -> Environment:
    env = Environment(
        loader=FileSystemLoader(assets.TEMPLATES),
        undefined=StrictUndefined,
        autoescape=True,
        lstrip_blocks=True,
    )
    env.filters.update(
        tally=formats.count, number=formats.number, fixed=formats.fixed, plural=formats.plural, ratio=hazard_ratio
    )
    env.globals.update(HIDDEN=formats.HIDDEN, zip=zip)
    return env
