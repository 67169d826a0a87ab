"""Columns' names for an error message, which must not give away a level that few patients have."""

from collections.abc import Iterable

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.extract.entries import FEWEST_NAMED
from lsa_duck.stored.recipe import Column, Component


def safe_names(cohort: Cohort, columns: Iterable[Column]) -> list[str]:
    """This counts the levels' patients, so call it only to refuse."""
    common: dict[str, set[str]] = {}

    def safe(part: Component) -> str:
        if part.level is not None and part.variable not in common:
            levels = cohort.engine.fetch(
                "design/common_levels",
                rows=cohort.rows,
                column=cohort.variables[part.variable].column,
                patient="patient" if "patient" in cohort.roles else "row_id",
                fewest=FEWEST_NAMED,
            )
            common[part.variable] = set(levels["level"])
        is_rare = part.level is not None and part.level not in common[part.variable]
        return f"{part.variable}[(a rare level)]" if is_rare else part.name

    return [":".join(map(safe, column.parts)) for column in columns]
