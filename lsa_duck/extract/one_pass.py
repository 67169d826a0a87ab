"""Storing a delimited file's columns in one reading of it.

A sample suggests which columns are plain flags or numbers, and those are converted on the way in. The guess
only saves time: a column in which any value contradicts it is read again as text, and judged on all its values.
"""

from lsa_duck.engine.base import Relation
from lsa_duck.engine.duckdb_sources import delimited_errors
from lsa_duck.extract.conversions import Reading, Refusal, choose, decimal_style
from lsa_duck.extract.spellings import Spellings, count_spellings
from lsa_duck.extract.table import ColumnType, Extract, Style
from lsa_duck.settings.concerns import SourceSettings

SAMPLE_ROWS = 1000
_TYPES: dict[str, ColumnType] = {"point": "double", "comma": "double", "yes": "boolean", "truth": "boolean"}


def store_once(
    extract: Extract, readings: list[tuple[str, Reading]], settings: SourceSettings
) -> tuple[Relation, dict[str, ColumnType], dict[str, Spellings]]:
    """The stored columns, and the new type and the sample of each that was converted."""
    engine = extract.engine
    columns = list(dict.fromkeys(column for column, _ in readings))
    raw = [column for column in columns if extract.types[int(column[1:])] == "raw"]
    with delimited_errors():
        sample = count_spellings(engine, extract.rows, raw, SAMPLE_ROWS)
        numeric = {column for column, reading in readings if reading in ("auto", "number")}
        style = decimal_style((sample[c] for c in raw if c in numeric), settings.decimal, extract)
        guesses = {}
        for column in raw:
            options = {_guess(sample[column], reading, style, settings) for read, reading in readings if read == column}
            if len(options) == 1 and (guess := options.pop()):
                guesses[column] = guess

        rows = _store(extract, columns, guesses)
        doubles = [column for column, guess in guesses.items() if _TYPES.get(guess) == "double"]
        others = [column for column in guesses if column not in doubles]
        wrong = engine.fetch_row("extract/contradicted", rows=rows, doubles=doubles, others=others) if guesses else {}
        if any(wrong.values()):
            guesses = {column: guess for column, guess in guesses.items() if not wrong[column]}
            rows = _store(extract, columns, guesses)
    types = {column: _TYPES.get(guess, "integer") for column, guess in guesses.items()}
    return rows, types, {column: sample[column] for column in guesses}


def _store(extract: Extract, columns: list[str], guesses: dict[str, str]) -> Relation:
    return extract.engine.store(
        "extract/guessed",
        rows=extract.rows,
        digits=[column for column, guess in guesses.items() if guess == "digits"],
        flags=[(column, guess) for column, guess in guesses.items() if guess in ("yes", "truth")],
        whole=[column for column, guess in guesses.items() if guess == "whole"],
        numbers=[(column, guess) for column, guess in guesses.items() if guess in ("point", "comma")],
        texts=[column for column in columns if column not in guesses],
    )


def _guess(sample: Spellings, reading: Reading, style: Style | None, settings: SourceSettings) -> str | None:
    """A conversion of sql/extract/guessed.sql, or None to keep the text."""
    if reading in ("id", "key") and sample.whole == sample.known:
        return "whole"
    if reading not in ("auto", "number") or sample.padded:
        return None
    choice = choose(sample, "raw", reading, style, settings.decimal)
    if isinstance(choice, Refusal) or choice == "code":
        return None
    if choice in ("point", "comma") and choice != style:
        # The file's decimal mark is in doubt, so a later 1.234 must not slip through.
        return "whole" if sample.whole == sample.known else None
    return choice
