"""SAS data sets and transport files, read in chunks."""

import io
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from lsa_duck.engine.base import Engine
from lsa_duck.errors import CohortError
from lsa_duck.extract.frames import open_batches
from lsa_duck.extract.table import Extract
from lsa_duck.settings.concerns import SourceSettings

CHUNK_VALUES = 5_000_000
LINE = 80  # the bytes in a line of a transport file
DAYS_FROM_1960_TO_1970 = 3653

# SAS keeps a date as a number of days or of seconds, and only its display format says so.
_SECONDS = re.compile(r"DATETIME|DATEAMPM|MDYAMPM|DTDATE|NLDATM|(E|B|IS)8601D[TNZ]", re.IGNORECASE)
_DAYS = re.compile(
    r"DATE|YYMM|MMDDYY|DDMMYY|MMYY|MONYY|YYMON|YYQ|JULIAN|WORDDAT|WEEKDAT|NLDATE|(E|B|IS)8601DA", re.IGNORECASE
)


def open_sas(engine: Engine, path: Path, format_: str, settings: SourceSettings) -> Extract:
    return open_batches(engine, _chunks(path, format_, settings.encoding), str(path), [path])


def _chunks(path: Path, format_: str, encoding: str) -> Iterator[pa.Table]:
    reader: Any = pyreadstat.read_xport if format_ == "xpt" else pyreadstat.read_sas7bdat
    # Without --encoding, a data set is read in the encoding that it declares.
    options = {"encoding": None if encoding == "utf-8" else encoding, "disable_datetime_conversion": True}

    def read(source: Any = str(path), **part: Any) -> Any:
        try:
            return reader(source, output_format="dict", **options, **part)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError):
            raise CohortError(
                f"{str(path)!r} cannot be read as a SAS {format_} file. Check that it is whole and was not made by "
                "PROC CPORT, or name the encoding of its text with --encoding, such as cp1252."
            ) from None

    _, about = read(metadataonly=True)
    yield _table({name: [] for name in about.column_names}, about)
    size = max(CHUNK_VALUES // len(about.column_names), 1)
    if format_ == "xpt":
        for part, rows in _transport_parts(path, sum(about.variable_storage_width.values()), size):
            yield _table(read(part, row_limit=rows)[0], about)
    else:
        for offset in range(0, about.number_rows or 0, size):
            yield _table(read(row_offset=offset, row_limit=size)[0], about)


def _transport_parts(path: Path, row_bytes: int, size: int) -> Iterator[tuple[io.BytesIO, int]]:
    """Each run of rows as a file of its own, and their number. To reach an offset, the reader would read all before."""
    if path.stat().st_size % LINE:
        raise CohortError(f"{str(path)!r} is cut short: it ends within a record. Copy it again, in binary mode.")
    with path.open("rb") as file:
        header = b""
        while not header[-LINE:].startswith(b"HEADER RECORD*******OBS") and (line := file.read(LINE)):
            header += line
        while records := file.read(size * row_bytes):
            if rows := math.ceil(len(records.rstrip(b" ")) / row_bytes):  # Spaces fill the last line.
                yield io.BytesIO(header + records), rows


def _table(columns: dict[str, Any], about: Any) -> pa.Table:
    """Types come from the file's description, so that every chunk has the same."""
    arrays = {}
    for name, values in columns.items():
        shown = about.original_variable_types.get(name) or ""
        if about.readstat_variable_types[name] == "string":
            arrays[name] = pa.array(values, pa.string(), from_pandas=True)
        elif per_day := 86_400 if _SECONDS.match(shown) else 1 if _DAYS.match(shown) else None:
            days = np.floor(np.asarray(values, dtype=float) / per_day) - DAYS_FROM_1960_TO_1970
            arrays[name] = pa.array(days, from_pandas=True).cast(pa.int32(), safe=False).cast(pa.date32())
        else:
            arrays[name] = pa.array(np.asarray(values, dtype=float), from_pandas=True)
    return pa.table(arrays)
