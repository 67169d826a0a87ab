"""SAS data sets and transport files, read in chunks."""

import codecs
import io
import itertools
import mmap
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from lsa_duck.engine.base import Engine
from lsa_duck.errors import CohortError
from lsa_duck.extract.frames import open_batches
from lsa_duck.extract.table import Extract, chosen_table
from lsa_duck.settings.concerns import SourceSettings

CHUNK_VALUES = 5_000_000
MOST_CHUNKS = 20  # of a data set, so that skipping to each one's first row adds a fixed share to the time
LINE = 80  # the bytes in a line of a transport file
DAYS_FROM_1960_TO_1970 = 3653

# SAS keeps a date as a number of days or of seconds, and only its display format says so.
_LANGUAGES = "EUR|AFR|CAT|CRO|CSY|DAN|DES|DEU|ENG|ESP|FIN|FRA|FRS|HUN|ITA|MAC|NLD|NOR|POL|PTG|RUS|SLO|SVE"
_SECONDS = re.compile(
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)|NLDATM[A-Z]*|(E|B|IS)8601(D[TNZX]|LX)"
    rf"|({_LANGUAGES})DFDT|JDATETM"
)
_DAYS = re.compile(
    r"DATE|(YYMMDD|MMDDYY|DDMMYY|YYMM|MMYY|YYQR?)[BCDNPS]?|MONYY|YYMON|JULIAN|JULDAY|PDJUL[GI]|(WORD|WEEK)DAT[EX]"
    r"|DAY|DOWNAME|WEEKDAY|(YY)?WEEK[UVW]|MONTH|MONNAME|QTRR?|YEAR|NLDATE[A-Z]*|(E|B|IS)8601DA|XYYMMDD"
    rf"|({_LANGUAGES})DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|NENGO|MINGUO|H(EB)?DATE|JDATE[A-Z]*|JNENGO[A-Z]*"
)

Read = Callable[..., tuple[Any, Any]]  # pyreadstat's frame and description


def open_sas(engine: Engine, path: Path, format_: str, settings: SourceSettings) -> Extract:
    # Without --encoding, a data set is read in the encoding that it declares.
    encoding = _iconv_name(settings.encoding)

    def read(source: Any, **part: Any) -> Any:
        reader: Any = pyreadstat.read_xport if format_ == "xpt" else pyreadstat.read_sas7bdat
        try:
            return reader(source, encoding=encoding, disable_datetime_conversion=True, **part)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError):
            raise CohortError(
                f"{str(path)!r} cannot be read as a SAS {format_} file. Check that it is whole and was not made by "
                "PROC CPORT, or name the encoding of its text with --encoding, such as cp1252."
            ) from None

    chunks = _transport_chunks(path, settings.table, read) if format_ == "xpt" else _data_set_chunks(path, read)
    return open_batches(engine, chunks, str(path), [path])


def _iconv_name(encoding: str) -> str | None:
    name = codecs.lookup(encoding).name.upper()
    return None if name.startswith("UTF-8") else name.replace("ISO8859", "ISO-8859").replace("EUC_", "EUC-")


def _data_set_chunks(path: Path, read: Read) -> Iterator[pa.Table]:
    _, about = read(str(path), metadataonly=True)
    yield _table({name: [] for name in about.column_names}, about)
    rows = about.number_rows or 0
    for offset in range(0, rows, size := max(_chunk_rows(about), -(-rows // MOST_CHUNKS))):
        yield _table(read(str(path), row_offset=offset, row_limit=size)[0], about)


def _transport_chunks(path: Path, table: str | None, read: Read) -> Iterator[pa.Table]:
    """Each run of rows is read as a file of its own. To reach an offset, the reader would read all before it."""
    cut_short = CohortError(f"{str(path)!r} is cut short: it ends within a row. Copy it again, in binary mode.")
    read(str(path), metadataonly=True)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        starts, members = _header_lines(content, b"MEMB"), {}
        for start, end in itertools.pairwise([*starts, len(content)]):
            first_row = content.find(b"HEADER RECORD*******OBS", start, end) + LINE
            if first_row < start or end % LINE:
                raise cut_short
            header = content[: starts[0]] + content[start:first_row]
            _, about = read(io.BytesIO(header), metadataonly=True)
            members[about.table_name or ""] = header, about, first_row, end
        header, about, first_row, end = members[chosen_table(path, list(members), table)]
        row_bytes = sum(about.variable_storage_width.values())
        rows = (end - first_row) // row_bytes
        if len(padding := content[first_row + rows * row_bytes : end]) >= LINE or padding.strip(b" \0"):
            raise cut_short
        # Spaces fill the last line, and there they can be as long as a row.
        while (last := first_row + (rows - 1) * row_bytes) > max(end - LINE, first_row - 1) and content[
            last:end
        ].isspace():
            rows -= 1
        yield _table({name: [] for name in about.column_names}, about)
        for offset in range(0, rows, size := _chunk_rows(about)):
            count, start = min(size, rows - offset), first_row + offset * row_bytes
            part = io.BytesIO(header + content[start : start + count * row_bytes])
            yield _table(read(part, row_limit=count)[0], about)


def _header_lines(content: mmap.mmap, kind: bytes) -> list[int]:
    places = (match.start() for match in re.finditer(re.escape(b"HEADER RECORD*******" + kind), content))
    return [place for place in places if place % LINE == 0]


def _chunk_rows(about: Any) -> int:
    return max(CHUNK_VALUES // len(about.column_names), 1)


def _table(columns: Any, about: Any) -> pa.Table:
    """Types come from the file's description, so that every chunk has the same."""
    arrays = {}
    for name, values in columns.items():
        shown = (about.original_variable_types.get(name) or "").upper().rstrip("0123456789.")
        if about.readstat_variable_types[name] == "string":
            arrays[name] = pa.array(values, pa.string(), from_pandas=True)
        elif per_day := 86_400 if _SECONDS.fullmatch(shown) else 1 if _DAYS.fullmatch(shown) else None:
            days = np.floor(np.asarray(values, dtype=float) / per_day) - DAYS_FROM_1960_TO_1970
            arrays[name] = pa.array(days, from_pandas=True).cast(pa.int32(), safe=False).cast(pa.date32())
        else:
            arrays[name] = pa.array(np.asarray(values, dtype=float), from_pandas=True)
    return pa.table(arrays)
