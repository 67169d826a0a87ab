"""A run's results, on standard output."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lsa_duck.errors import printable
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.notes import left_out
from lsa_duck.stored.outputs import coefficient_table
from lsa_duck.stored.results import Results, combined


def show_model(results: Results) -> None:
    console = _console()
    rows = [row for row in coefficient_table(results) if row["selected"]]
    table = Table("Selected variable", box=box.SIMPLE_HEAD)
    table.columns[0].overflow = "fold"
    for heading in ("Coefficient", "Hazard ratio", "Folds"):
        table.add_column(heading, justify="right")
    for row in rows:
        table.add_row(
            Text(printable(row["term"])),
            f"{row['coefficient']:.4g}",
            f"{row['hazard_ratio']:.4g}",
            str(row["folds_selected"]),
        )
    console.print(table)
    notes = [f"{len(rows)} of {len(results.candidates)} candidates selected."]
    for stage in results.stages:
        chosen, _, one_se = stage.marks
        name = (f"Block {stage.block}: " if stage.block else "") + stage.grid_name
        notes.append(
            f"{name[0].upper()}{name[1:]} {stage.grid[chosen]:.4g} (one standard error: {stage.grid[one_se]:.4g})."
        )
        notes += [
            f"{name!r} is a factor with reference level {rule.levels[0]!r}"
            + (f"; {rule.pooled} rare levels are pooled." if rule.pooled else ".")
            for name, rule in stage.full.preprocessing.rules.items()
            if rule.levels
        ]
    samples = range(len(results.stages[0].fits))
    notes += left_out(results.flow, [combined(results.stages, index)[0] for index in samples])
    console.print(printable("\n".join(notes)), soft_wrap=True)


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
