"""report.html and validation.html: each one offline file of aggregates."""

from collections import Counter
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from lsa_duck.disclosure.assessment import WITHHELD
from lsa_duck.disclosure.condition import MASK
from lsa_duck.disclosure.data import AuditData, ReportData, ValidationData, learned_name
from lsa_duck.disclosure.terms import count_terms
from lsa_duck.report import formats, provenance
from lsa_duck.report.canvas import chart_style
from lsa_duck.report.figures import CHARTED_SPLINES, CHARTED_TERMS, Figures
from lsa_duck.stored import assets
from lsa_duck.stored.compiled import Compiled
from lsa_duck.stored.outputs import hazard_ratio

# The sections that say nothing of the audit. "overview" is the first screen below the verdict.
DRAFTED = ("overview", "cohort", "patients", "selection", "model", "hazards", "performance", "equation", "fits")


def prepare() -> None:
    """Compile the templates, which can be done while a fit runs."""
    for name in _environment().list_templates(["j2", "css"]):
        _environment().get_template(name)


def draft_report(data: ReportData) -> dict[str, Markup]:
    """The sections that can be drawn while the audit runs, which have all the charts."""
    with chart_style():
        context = _context(data)
        return {key: Markup(_render(f"sections/{key}.html.j2", context)) for key in DRAFTED}


def render_report(data: ReportData, drafted: dict[str, Markup], audited: AuditData) -> str:
    checks = audited.audit.checks
    more = {
        "drafted": drafted,
        "checks": checks,
        "failures": [check for check in checks if check.status == "FAIL"],
        "tally": Counter(check.status for check in checks),
        "settings": provenance.settings(data.study),
        "repeat": provenance.repeat(data.stamp.command, data.study),
    }
    return _render("audit.html.j2", _context(data) | vars(audited) | more)


def render_validation(data: ValidationData) -> str:
    with chart_style():
        return _render("validation.html.j2", _context(data) | {"drafted": {}})


def _context(data: ReportData | ValidationData) -> dict[str, Any]:
    unit = data.study.outcome.unit
    return vars(data) | {"unit": unit, "figures": Figures(unit, data.labels), "competing": "competing" in data.roles}


def _render(template: str, context: dict[str, Any]) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    env = Environment(
        loader=FileSystemLoader(assets.TEMPLATES),
        undefined=StrictUndefined,
        autoescape=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=Compiled("page"),
    )
    env.filters.update(tally=formats.count, number=formats.number, fixed=formats.fixed, plural=formats.plural)
    env.filters.update(cell=formats.cell, coefficient=formats.coefficient, time=formats.time, per=formats.per)
    env.filters.update(ratio=hazard_ratio, count_terms=count_terms, periods=formats.periods, percent=formats.percent)
    env.filters.update(trait=formats.trait, learned=learned_name, p_value=formats.p_value, label=formats.label)
    env.globals.update(HIDDEN=formats.HIDDEN, WITHHELD=WITHHELD, MASK=MASK, zip=zip)
    env.globals.update(CHARTED_TERMS=CHARTED_TERMS, CHARTED_SPLINES=CHARTED_SPLINES, MOST_ROWS=formats.MOST_ROWS)
    return env
