"""report.html and validation.html: each one offline file of aggregates."""

from collections import Counter
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lsa_duck.disclosure.assessment import WITHHELD
from lsa_duck.disclosure.condition import MASK
from lsa_duck.disclosure.data import ReportData, ValidationData, learned_name
from lsa_duck.disclosure.terms import count_terms
from lsa_duck.report import formats, provenance
from lsa_duck.report.figures import CHARTED_SPLINES, CHARTED_TERMS, Figures
from lsa_duck.stored import assets
from lsa_duck.stored.outputs import hazard_ratio


def render_report(data: ReportData) -> str:
    checks = data.audit.checks
    return _render(
        "audit.html.j2",
        data,
        checks=checks,
        failures=[check for check in checks if check.status == "FAIL"],
        tally=Counter(check.status for check in checks),
        settings=provenance.settings(data.study),
        repeat=provenance.repeat(data.stamp.command, data.study),
    )


def render_validation(data: ValidationData) -> str:
    return _render("validation.html.j2", data)


def _render(template: str, data: ReportData | ValidationData, **more: Any) -> str:
    unit = data.study.outcome.unit
    shared = {"unit": unit, "figures": Figures(unit), "competing": "competing" in data.roles}
    return _environment().get_template(template).render(vars(data) | shared | more)


@cache
def _environment() -> Environment:
    env = Environment(
        loader=FileSystemLoader(assets.TEMPLATES),
        undefined=StrictUndefined,
        autoescape=True,
        lstrip_blocks=True,
    )
    env.filters.update(tally=formats.count, number=formats.number, fixed=formats.fixed, plural=formats.plural)
    env.filters.update(cell=formats.cell, coefficient=formats.coefficient, time=formats.time, per=formats.per)
    env.filters.update(ratio=hazard_ratio, count_terms=count_terms, periods=formats.periods, percent=formats.percent)
    env.filters.update(trait=formats.trait, learned=learned_name, p_value=formats.p_value)
    env.globals.update(HIDDEN=formats.HIDDEN, WITHHELD=WITHHELD, MASK=MASK, zip=zip)
    env.globals.update(CHARTED_TERMS=CHARTED_TERMS, CHARTED_SPLINES=CHARTED_SPLINES)
    return env
