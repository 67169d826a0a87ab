"""Counts of patients and rows."""

from msgspec import Struct


class Census(Struct, frozen=True):
    """Who is in a sample. `digest` sums 31 bits of each row's hashed id, so one wrong patient changes it."""

    patients: int
    events: int
    rows: int
    digest: int


class Flow(Struct, frozen=True):
    """From the extract's rows to the analysed ones."""

    extract_rows: int
    dropped_rows: int
    missing: dict[str, int]  # by column, in the extract's rows
    at_time_zero: int
    unmatched_rows: int = 0  # of a long table, whose person is not in the cohort
    # Neither of these is among the extract_rows.
    held_out_rows: int = 0
    late_rows: int = 0  # that start at or after --censor-at
    codes: int = 0  # of a long table, that the study was offered
    repeated_rows: int = 0  # of that table, which only said again that a patient has a code
