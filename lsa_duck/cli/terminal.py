"""What the terminal shows. Progress goes to standard error and results to standard output."""

import sys
import time
from collections.abc import Callable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lsa_duck.stored.checks import Audit
from lsa_duck.stored.outputs import coefficient_table
from lsa_duck.stored.results import Results


def step_printer() -> Callable[[str], None]:
    started = time.perf_counter()
    return lambda step: print(f"[{time.perf_counter() - started:5.1f} s] {step}", file=sys.stderr, flush=True)


def show_model(results: Results) -> None:
    console = _console()
    rows = [row for row in coefficient_table(results) if row["selected"]]
    table = Table("Selected variable", box=box.SIMPLE_HEAD)
    table.columns[0].overflow = "fold"
    for heading in ("Coefficient", "Hazard ratio", "Folds"):
        table.add_column(heading, justify="right")
    for row in rows:
        table.add_row(
            Text(row["term"]), f"{row['coefficient']:.4g}", f"{row['hazard_ratio']:.4g}", str(row["folds_selected"])
        )
    console.print(table)
    notes = [f"{len(rows)} of {len(results.candidates)} candidates selected."]
    for stage in results.stages:
        chosen, _, one_se = stage.marks
        name = (f"Block {stage.block}: " if stage.block else "") + (
            "fraction" if stage.solver == "lsa" else "penalizer"
        )
        notes.append(
            f"{name[0].upper()}{name[1:]} {stage.grid[chosen]:.4g} (one standard error: {stage.grid[one_se]:.4g})."
        )
        recipe = stage.full.preprocessing
        notes += [
            f"{name!r} is a factor with reference level {rule.levels[0]!r}"
            + (f"; {rule.pooled} rare levels are pooled." if rule.pooled else ".")
            for name, rule in recipe.rules.items()
            if rule.levels
        ]
        if recipe.set_aside:
            notes.append(f"Set aside as constant or too rare: {', '.join(recipe.set_aside)}.")
    if results.flow.dropped_rows:
        notes.append(
            f"{results.flow.dropped_rows:,} of {results.flow.extract_rows:,} rows were dropped for missing values."
        )
    console.print("\n".join(notes), soft_wrap=True)


def show_audit(audit: Audit) -> None:
    console = _console()
    for check in audit.checks:
        figure = "" if check.figure is None else f" ({check.figure:.3g})"
        style = {"PASS": "green", "FAIL": "bold red"}.get(check.status, "")
        console.print(Text.assemble((f"{check.status:<13}", style), check.title + figure), soft_wrap=True)
        if check.status == "FAIL" and check.note:
            console.print(f"{'':13}{check.note}", soft_wrap=True)
    console.print("The audit passed." if audit.passed else "THE AUDIT FAILED.", style="bold")


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)
