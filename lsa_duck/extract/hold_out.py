"""Parting an extract's rows by the condition of --test-where, before any other column is read."""

from dataclasses import replace

from lsa_duck.engine.duckdb_sources import delimited_errors
from lsa_duck.errors import CohortError, OptionError, did_you_mean
from lsa_duck.extract.expressions import requests, to_field
from lsa_duck.extract.fields import read_fields
from lsa_duck.extract.long_table import absent_problems
from lsa_duck.extract.table import Extract
from lsa_duck.settings.concerns import SourceSettings
from lsa_duck.stored.model import Expression


def split(extract: Extract, condition: Expression, settings: SourceSettings) -> tuple[Extract, Extract, int]:
    """The training rows, the held-out rows, and how many of those there are."""
    engine, wanted = extract.engine, list(dict.fromkeys(requests(condition, "number")))
    if unknown := [name for name, _ in wanted if name not in extract.names]:
        raise OptionError(
            *(
                f"--test-where reads {name!r}, which is not a column."
                + (did_you_mean(name, extract.nameable) or " Put text in single quotes.")
                for name in dict.fromkeys(unknown)
            )
        )
    with delimited_errors():
        fields = read_fields(extract, wanted, settings, beside=True)
        problems = absent_problems(extract, [name for name, _ in wanted]) + [
            f"--test-where reads {name!r} as a number, and it {refusal.fault}. Correct the column, or compare it "
            "with 'text' or with a date such as '2020-01-31'."
            if reading == "number"
            else f"--test-where reads {name!r}, which {refusal.fault}. {refusal.remedy}"
            for (name, reading), refusal in fields.refused.items()
        ]
        if problems:
            raise CohortError(*problems)
        held_out = to_field(engine, condition, "number", fields.by_request).column
        n_rows, training, test = engine.fetch_row("extract/sides", rows=fields.rows, held_out=held_out).values()
    if neither := n_rows - training - test:
        raise CohortError(
            f"--test-where is neither true nor false in {neither:,} of {n_rows:,} rows, as when a value is missing. "
            "Say where those belong, by adding 'or COLUMN is null' or 'and COLUMN is not null'."
        )
    if not (training and test):
        raise CohortError(
            f"--test-where holds out {test:,} of {n_rows:,} rows, so one side is empty. Change the condition; "
            "text must match in letter case."
        )
    sides = [
        engine.select("extract/side", rows=fields.rows, width=len(extract.names), held_out=held_out, side=side)
        for side in (0, 1)
    ]
    return replace(extract, rows=sides[0]), replace(extract, rows=sides[1]), test
