"""Matching the people of a long table to the patients of the cohort."""

from typing import NamedTuple

from lsa_duck.engine.base import Relation
from lsa_duck.engine.duckdb_sources import delimited_errors
from lsa_duck.errors import CohortError
from lsa_duck.extract.table import ColumnType, Extract

FEW_ROWS = 10  # among no more rows to score than this, it may be chance that nothing matches the model


class Key(NamedTuple):
    """The person's or the code's column of a long table."""

    name: str
    column: str
    type: ColumnType


class Matched(NamedTuple):
    people: Relation  # see CodeTable
    persons: Relation  # sql/extract/long_people.sql
    counts: dict[str, int]  # sql/extract/long_faults.sql, and long_misspelt.sql if there is reason to look


def match_people(cohort: Extract, id_name: str, rows: Relation, person: Key) -> Matched:
    engine, (id_column, id_type) = cohort.engine, cohort.column(id_name)
    with delimited_errors():
        patients = engine.store("extract/long_patients", rows=cohort.rows, id=id_column, type=id_type)
    people = engine.store("extract/long_numbered", patients=patients)
    persons = engine.store("extract/long_people", rows=rows, person=person.column, type=person.type, people=people)
    counts = engine.fetch_row("extract/long_faults", persons=persons, patients=patients, heading=person.name)
    if counts["headless"]:
        raise CohortError("The long table starts with a patient's row. Add a line above it that names the columns.")
    if counts["unmatched"] and {id_type, person.type} != {"integer"}:
        doubles = {"person_is_double": person.type == "double", "patient_is_double": id_type == "double"}
        counts |= engine.fetch_row("extract/long_misspelt", persons=persons, patients=patients, **doubles)
    return Matched(people, persons, counts)


def key_problems(faults: dict[str, int], person: str, covariate: str, id_name: str, scoring: bool) -> list[str]:
    messages = {
        "keyless": f"The long table lacks {person!r} or {covariate!r} in {faults['keyless']:,} rows. Remove them.",
        "misspelt": f"In {faults.get('misspelt', 0):,} rows of the long table, {person!r} differs from a {id_name!r} "
        "of the cohort only in leading zeros, letter case, spaces, quotes or a zero fraction. Make both tables write "
        "the ids alike or, if those are other people, remove their rows.",
        "rounded": f"{faults.get('rounded', 0):,} ids in {person!r} or {id_name!r} are floating-point numbers that "
        "may have lost their last digits, and some rows match no patient. Export the ids again, as text.",
    }
    if scoring:  # A fit refuses or drops these rows itself.
        messages["without_id"] = (
            f"{id_name!r} is missing in {faults['without_id']:,} rows, whose covariates cannot be looked up in the "
            "long table. Fill those in, or remove those rows."
        )
    problems = [message for fault, message in messages.items() if faults.get(fault)]
    if not (scoring or faults["matched"] + faults["unmatched"] + faults["keyless"]):
        problems.append("The long table has no rows. Export it again, or leave out --long-table.")
    by_chance = scoring and faults["cohort_rows"] <= FEW_ROWS
    if faults["unmatched"] and not (faults["matched"] or faults.get("misspelt") or by_chance):
        problems.append(
            f"In none of the long table's {faults['unmatched']:,} rows is {person!r} a {id_name!r} of the cohort. "
            "Check --id and --long-columns, and that both tables write the ids alike."
        )
    return problems
