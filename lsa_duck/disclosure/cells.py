"""Counting the patients behind each figure that the page might show."""

from dataclasses import dataclass
from typing import NamedTuple

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.disclosure.codes import Carriers

ONES, ZEROS = "= 1", "= 0"


class Cell(NamedTuple):
    """The patients whose `column` passes a test, which may end in a bound or in a list of levels."""

    column: str
    test: str
    bound: float | None = None
    levels: tuple[str, ...] = ()


class Number(NamedTuple):
    """A numeric column as the model takes it."""

    column: str
    fill: float
    low: float
    high: float
    mean: float


@dataclass(frozen=True)
class Tally:
    patients: dict[Cell, int]
    events: dict[Cell, int]
    contributors: dict[str, float]  # by column: in effect, how many patients make up its variance


def count_cells(cohort: Cohort, cells: list[Cell], numbers: list[Number], carriers: dict[str, Carriers]) -> Tally:
    """`carriers` has the counts of a long table's codes, which need not be taken again."""
    engine, by_patient = cohort.engine, {"entry", "patient"} <= cohort.roles.keys()
    # Where a patient has one row and a flag is never missing, its zeros need no counting.
    complete = {v.column for v in cohort.variables.values() if v.kind == "flag" and not v.has_missing}
    implied = {Cell(column, ZEROS) for column in complete if not by_patient}
    flags = (v for v in cohort.variables.values() if v.column in complete and v.name in carriers)
    known = {Cell(v.column, ONES): carriers[v.name] for v in flags}
    asked = [cell for cell in dict.fromkeys(cells) if cell not in implied and cell not in known]
    marked = engine.select("disclosure/marked", rows=cohort.rows, cells=asked, numbers=numbers, by_patient=by_patient)
    sizes = {"cells": len(asked), "numbers": len(numbers)}
    of_rows = of_patients = engine.fetch("disclosure/cells", marked=marked, **sizes)
    if by_patient:
        columns = [f"in_{j}" for j in range(len(asked))] + [f"deviation_{j}" for j in range(len(numbers))]
        marked = engine.select("disclosure/by_patient", marked=marked, columns=columns)
        of_patients = engine.fetch("disclosure/cells", marked=marked, **sizes)
    patients = {cell: int(of_patients[f"in_{j}"].sum()) for j, cell in enumerate(asked)}
    events = {cell: int(of_rows[f"in_{j}"] @ of_rows["has_event"]) for j, cell in enumerate(asked)}
    for cell, counted in known.items():
        patients[cell], events[cell] = counted.patients, counted.events
    whole = cohort.census()
    for cell in implied:
        ones = Cell(cell.column, ONES)
        patients[cell], events[cell] = whole.patients - patients[ones], whole.events - events[ones]
    contributors = {
        number.column: float(of_patients[f"squares_{j}"].sum() ** 2 / fourths)
        for j, number in enumerate(numbers)
        if (fourths := of_patients[f"fourths_{j}"].sum())
    }
    return Tally(patients, events, contributors)
