"""A run's results, on standard output."""

from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lsa_duck.errors import printable
from lsa_duck.settings.concerns import MAX_SELECTED_CODES
from lsa_duck.settings.study import Study
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.notes import left_out
from lsa_duck.stored.outputs import coefficient_table
from lsa_duck.stored.performance import Assessment, Figure
from lsa_duck.stored.results import Results, combined

SAMPLES = {"out_of_fold": "Out of fold", "test": "Hold-out", "external": "New patients"}
MOST_ROWS, STRONGEST = 120, 30  # of a model with more terms than the first, so many are shown
STOPS = {
    "turned": "The path ends where the held-out loss had clearly turned.",
    "limit": f"The path ends at the limit of {MAX_SELECTED_CODES:,} nonzero coefficients; less penalty may be better.",
}


def show_model(results: Results) -> None:
    console = _console()
    if results.competing:
        console.print("\nThe event", style="bold")
    _show_cause(console, results)
    if results.competing:
        console.print("\nCompeting events", style="bold")
        _show_cause(console, results.competing, with_rows=False)


def _show_cause(console: Console, results: Results, *, with_rows: bool = True) -> None:
    selected = [row for row in coefficient_table(results) if row["selected"]]
    recipe, beta = combined(results.stages, -1)
    strengths = dict(zip(recipe.names, abs(beta) * recipe.sds))
    rows = selected
    if len(selected) > MOST_ROWS:
        rows = sorted(selected, key=lambda row: (row["term"] not in recipe.forced, -strengths[row["term"]]))[:STRONGEST]
    table = Table("Selected variable", box=box.SIMPLE_HEAD)
    table.columns[0].overflow = "fold"
    for heading in ("Coefficient", "Hazard ratio", "Folds"):
        table.add_column(heading, justify="right")
    for row in rows:
        table.add_row(
            Text(printable(" ".join([row["term"], results.labels.get(row["term"], "")]).strip())),
            f"{row['coefficient']:.4g}",
            f"{row['hazard_ratio']:.4g}",
            str(row["folds_selected"]),
        )
    console.print(table)
    notes = [f"{len(selected):,} of {len(results.candidates):,} candidates selected."]
    if len(rows) < len(selected):
        notes[0] += f" These are the {len(rows)} strongest; coefficients.csv has them all."
    notes += filter(None, [results.method_reason])
    for stage in results.stages:
        chosen, _, one_se = stage.marks
        name = (f"Block {stage.block}: " if stage.block else "") + stage.grid_name
        notes.append(
            f"{name[0].upper()}{name[1:]} {stage.grid[chosen]:.4g} (one standard error: {stage.grid[one_se]:.4g})."
        )
        notes += filter(None, [STOPS.get(stage.stopped or "")])
        notes += [
            f"{name!r} is a factor with reference level {rule.levels[0]!r}"
            + (f"; {rule.pooled} rare levels are pooled." if rule.pooled else ".")
            for name, rule in stage.full.preprocessing.rules.items()
            if rule.levels
        ]
    samples = range(len(results.stages[0].fits))
    notes += left_out(results.flow if with_rows else None, [combined(results.stages, index)[0] for index in samples])
    console.print(printable("\n".join(notes)), soft_wrap=True)


def show_performance(assessments: list[Assessment], study: Study, notices: list[str]) -> None:
    """Everyone's figures, hidden where the page hides them, and why any is missing."""
    from lsa_duck.disclosure.assessment import assessment_view
    from lsa_duck.disclosure.threshold import Threshold

    console, unit = _console(), f" ({study.outcome.unit})" if study.outcome.unit else ""
    for assessment in assessments:
        view = assessment_view(assessment, Threshold(study.report.suppress_below))
        figures = view.groups[0].figures.values() if view.groups else []
        table = Table(
            SAMPLES[assessment.sample], printable(f"Horizon{unit}"), "Estimate", "95% interval", box=box.SIMPLE_HEAD
        )
        for figure in figures:
            if figure.estimate is not None:
                name = figure.measure + (f" at {figure.threshold:g}" if figure.threshold else "")
                interval = "" if figure.lower is None else f"{figure.lower:.3f} to {figure.upper:.3f}"
                table.add_row(name, f"{figure.horizon:g}", f"{figure.estimate:.3f}", interval)
        console.print(table if table.rows else f"\n{SAMPLES[assessment.sample]}")
        for line in _missing([list(group.figures.values()) for group in view.groups]):
            console.print(printable(line), soft_wrap=True)
    for notice in notices:
        console.print(printable(notice), soft_wrap=True)


def _missing(groups: list[list[Figure]]) -> Iterator[str]:
    """A line for each reason. The first group is everyone."""
    for reason in dict.fromkeys(figure.reason for figures in groups for figure in figures if figure.reason):
        places = []
        for horizon in dict.fromkeys(figure.horizon for figure in groups[0] if figure.reason == reason):
            there = [figure for figure in groups[0] if figure.horizon == horizon]
            measures = dict.fromkeys(figure.measure for figure in there if figure.reason == reason)
            whole = all(figure.reason == reason for figure in there)
            places.append(f"{'every figure' if whole else ', '.join(measures)} at {horizon:g}")
        if any(figure.reason == reason for figures in groups[1:] for figure in figures):
            places.append("some subgroups' figures")
        yield f"Not given ({'; '.join(places)}): {reason}."


def show_audit(audit: Audit) -> None:
    console = _console()
    for check in audit.checks:
        figure = "" if check.figure is None else f" ({check.figure:.3g})"
        style = {"PASS": "green", "FAIL": "bold red"}.get(check.status, "")
        console.print(Text.assemble((f"{check.status:<13}", style), check.title + figure), soft_wrap=True)
        for line in filter(None, (check.note, check.remedy)) if check.status == "FAIL" else ():
            console.print(f"{'':13}{printable(line)}", soft_wrap=True)
    console.print("The audit passed." if audit.passed else "THE AUDIT FAILED.", style="bold")


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)
