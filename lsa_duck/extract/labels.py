"""What other tables say of a long table's codes: their names, and what it means to have no row."""

from collections import Counter
from typing import NamedTuple

from lsa_duck.engine.base import Relation
from lsa_duck.engine.duckdb_sources import delimited_errors
from lsa_duck.errors import CohortError, OptionError, quoted
from lsa_duck.extract.delivery import LABEL_COLUMNS, Tables
from lsa_duck.extract.table import Extract


class Described(NamedTuple):
    """Each is by the code in lower case."""

    labels: dict[str, str]
    meanings: dict[str, str]


def describe_codes(tables: Tables, written: Relation, keeps_points: bool, scoring: bool) -> Described:
    """Of the codes in `written`: see sql/extract/long_codes.sql. --labels outranks an export's own names."""
    described = Described({}, {})
    if tables.references:
        described = _fetch(tables.references, tables.analyses, written, keeps_points)
    if table := tables.labels:
        given = _fetch(table, None, written, keeps_points).labels
        if not (given or scoring):
            raise CohortError(
                f"--labels names none of the long table's codes in {_columns(table)[0]!r}. Put the codes first and "
                "their names second, under a header, and write the codes as the long table does."
            )
        code, label = _columns(table)  # In a file without a header, these are its first row.
        described.labels.update({code.casefold(): label} | given)
    return described


def _columns(table: Extract) -> list[str]:
    for names in [*LABEL_COLUMNS, table.names]:
        if len(names) == 2 and len(spelled := list(filter(None, map(table.find, names)))) == 2:
            return spelled
    raise OptionError(
        f"--labels has {len(table.names):,} columns. Keep two, the codes and then their names, or call those "
        f"{quoted(LABEL_COLUMNS[-1])}."
    )


def _fetch(table: Extract, analyses: Extract | None, written: Relation, keeps_points: bool) -> Described:
    engine = table.engine

    def column(of: Extract, name: str) -> tuple[str, str]:
        return of.column(of.find(name) or name)

    code, label = map(table.column, _columns(table))
    stated = {name: column(analyses, name) for name in ("analysisId", "isBinary", "missingMeansZero") if analyses}
    rows = engine.select(
        "extract/long_references",
        rows=table.rows,
        code=code[0],
        label=label,
        analysis=analyses and column(table, "analysisId"),
        analyses=analyses and analyses.rows,
        stated=stated,
    )
    spelled = engine.select("extract/long_spelled", rows=rows, type=code[1], keeps_points=keeps_points)
    with delimited_errors():
        found = engine.fetch("extract/long_labels", references=spelled, codes=written)
    names = [name.casefold() for name in found["name"].tolist()]
    if repeated := sum(count > 1 for count in Counter(names).values() if not analyses):
        raise CohortError(f"--labels gives {repeated:,} codes more than one name. Keep one row for each code.")
    labels, meanings = (
        {name: text for name, text in zip(names, found[what].tolist()) if text} for what in ("label", "meaning")
    )
    return Described(labels, meanings)
