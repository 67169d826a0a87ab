"""The tables for a paper as CSV. They hold what the page holds, and "hidden" where it says so."""

from collections.abc import Iterator
from typing import Any

from lsa_duck.disclosure.data import Cause, Equation, ReportData, ValidationData
from lsa_duck.disclosure.rounding import ABSENT, Moments
from lsa_duck.disclosure.samples import Trait
from lsa_duck.stored.outputs import hazard_ratio, to_csv
from lsa_duck.stored.performance import COLUMNS
from lsa_duck.stored.recipe import UNCOMMON

HEADERS = {
    "performance.csv": COLUMNS,
    "characteristics.csv": ("sample", "variable", "level", "statistic", "value"),
    "follow_up.csv": ("sample", "group", "patients", "events", "competing", "person_time", "median_follow_up"),
    "equation.csv": ("model", "part", "name", "time", "value", "centre"),
    "terms.csv": (
        *("model", "block", "term", "label", "coefficient", "step", "hazard_ratio", "folds_selected"),
        *("unpenalised_coefficient", "unpenalised_se", "mean", "sd", "set_aside"),
    ),
}
CAUSES = ("event", "competing")

Row = tuple[Any, ...]


def table_files(data: ReportData | ValidationData) -> dict[str, bytes]:
    names = list(data.samples.follow_up)
    tables: dict[str, list[Row]] = {
        "performance.csv": [row for assessment in data.assessments for row in assessment.rows],
        "characteristics.csv": [row for trait in data.samples.traits for row in _trait_rows(trait, names)],
        "follow_up.csv": list(_follow_up_rows(data)),
    }
    if isinstance(data, ReportData):
        tables["equation.csv"] = list(_equation_rows(data.equation, offset="shift" in data.roles))
        tables["terms.csv"] = [
            (model, *row) for model, cause in zip(CAUSES, data.causes) for row in _term_rows(cause, data.labels)
        ]
    return {
        name: to_csv([dict(zip(HEADERS[name], row)) for row in rows])
        if rows
        else f"{','.join(HEADERS[name])}\n".encode()
        for name, rows in tables.items()
    }


def _cell(value: Any) -> Any:
    return "hidden" if value is None else "" if value == ABSENT else value


def _trait_rows(trait: Trait, samples: list[str]) -> Iterator[Row]:
    names = {"mean": ("mean", "sd"), "quartiles": ("lower_quartile", "median", "upper_quartile")}
    statistics = names.get(trait.statistic, (trait.statistic,))
    for sample, cell in zip(samples, trait.cells):
        if cell != ABSENT:
            values = cell if isinstance(cell, Moments | list) else [None] * 3
            yield from ((sample, trait.variable, trait.level, s, _cell(v)) for s, v in zip(statistics, values))


def _follow_up_rows(data: ReportData | ValidationData) -> Iterator[Row]:
    for sample, counts in data.samples.follow_up.items():
        yield sample, "all", *map(_cell, counts if "competing" in data.roles else counts._replace(competing=0))
    for assessment in data.assessments:
        sample = "training" if assessment.sample == "out_of_fold" else assessment.sample
        yield from ((sample, g.name, _cell(g.patients), _cell(g.events), "", "", "") for g in assessment.groups[1:])


def _term_rows(cause: Cause, labels: dict[str, str]) -> Iterator[Row]:
    """The candidates by rank, and then the columns that no fit could take. A spline's numbers are in equation.csv."""
    unpenalised = {stage.block for stage in cause.stages if stage.solver != "exact"}
    for term in cause.terms:
        name, moments = term.name, cause.moments.get(term.name, ABSENT)
        effect = (term.coefficient, term.step, hazard_ratio(term.coefficient * term.step))
        rounded = [value and float(f"{value:.4g}") for value in (term.unpenalised, term.se)]  # as on the page
        second = ["hidden"] * 2 if term.sparse and term.block in unpenalised else rounded
        spread = moments[:2] if isinstance(moments, Moments) else (_cell(moments),) * 2
        figures = (*(("",) * 3 if term.spline else effect), term.folds_selected, *second, *spread)
        reason = cause.set_aside.get(name, UNCOMMON) or "constant or too rare" if term.set_aside else ""
        yield term.block, name, labels.get(name), *figures, reason
    listed = {term.name for term in cause.terms}
    for name, reason in cause.set_aside.items():
        if name not in listed:
            yield None, name, labels.get(name), *[None] * 8, reason or "constant or too rare"


def _equation_rows(equation: Equation, *, offset: bool) -> Iterator[Row]:
    for c, (cause, predictor) in enumerate(zip(CAUSES, equation.predictors)):
        yield from ((cause, "term", name, "", beta, centre) for name, beta, centre in predictor.summands)
        yield from [(cause, "offset", "", "", 1, 0)] * offset
        for variable, statistic, value in predictor.learned:
            yield cause, statistic.split()[0], variable, "", _cell(value), ""
        yield from ((cause, "encoding", name, "", "hidden", "") for name in predictor.encoded)
        for stratum, time, hazards in equation.baselines:
            yield cause, "baseline", stratum, time, _cell(hazards and hazards[c]), ""
