"""Delimited text. The header and the separator are found here, and DuckDB reads every value as text."""

import codecs
import csv
import gzip
import itertools
import mmap
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from lsa_duck.engine.base import Engine
from lsa_duck.engine.disk import SCRATCH, writing
from lsa_duck.errors import CohortError, quoted
from lsa_duck.extract.files import literal_path
from lsa_duck.extract.table import Extract
from lsa_duck.settings.concerns import SourceSettings

SEPARATORS = ",;\t|"
HEAD_LINES = 100
_UTF8 = ("utf-8", "utf-8-sig")
_BLANK = " \t\n\x1a"  # The last is DOS's end of file.
_A_VALUE = re.compile(r"[-+]?[\d.,/: -]*\d")


class Header(NamedTuple):
    separator: str
    line: int  # how many lines come before it
    cells: list[str]


def open_delimited(engine: Engine, path: Path, gzipped: bool, settings: SourceSettings, header: list[str]) -> Extract:
    readable = path
    with _text(path, gzipped, settings.encoding) as text:
        lines = list(itertools.islice(text, HEAD_LINES))
        separator, skip, cells = _find_header(lines, header, path)
        # DuckDB checks no gzip checksum, and takes a quote above the header for the start of a value.
        if (
            gzipped
            or codecs.lookup(settings.encoding).name not in _UTF8
            or '"' in "".join(lines[:skip])
            or _is_untidy(path)
        ):
            readable = engine.scratch / engine.name("utf8")
            with writing(*SCRATCH), readable.open("w", encoding="utf-8") as copy:
                copy.write("\n" * skip)
                copy.writelines(line if line.strip(_BLANK) else "\n" for line in itertools.chain(lines[skip:], text))
    # A column without a name is a row number from R or pandas, or what a spreadsheet left at the edge.
    places = itertools.count()
    columns = [f"c{next(places)}" if name else f"unnamed{place}" for place, name in enumerate(cells)]
    names = {column: name for column, name in zip(columns, cells) if name}
    rows = engine.select(
        "extract/delimited",
        path=literal_path(readable),
        separator=separator,
        skip=skip,
        columns=columns,
        kept=list(names),
        header=dict(list(names.items())[1:4]) or names,  # The first name may follow a byte-order mark.
    )
    return Extract(engine, rows, list(names.values()), ["raw"] * len(names), str(path), [path], separator=separator)


def _is_untidy(path: Path) -> bool:
    """Whether the file has a line of spaces or two kinds of line ending, which DuckDB does not read in place."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        odd_ending = rb"(?<!\r\n)|" if content.find(b"\r") >= 0 else b""
        return bool(re.search(rb"\n(?:" + odd_ending + rb"[ \t\x1a]+(?:[\r\n]|\Z))", content))


@contextmanager
def _text(path: Path, gzipped: bool, encoding: str) -> Iterator[IO[str]]:
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name in _UTF8 else encoding
        with gzip.open(path, "rt", encoding=codec) if gzipped else path.open(encoding=codec) as text:
            yield text
    except UnicodeError:
        raise CohortError(
            f"{str(path)!r} is not text in {encoding}. Name its encoding with --encoding, such as cp1252 or utf-16."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "its compressed data are damaged or cut short"
        raise CohortError(f"Cannot read {str(path)!r}: {cause}.") from None


def _find_header(lines: list[str], wanted: list[str], path: Path) -> Header:
    """The first line that names the most of the `wanted` columns; failing any, the first that is full."""
    if any("\0" in line for line in lines):
        raise UnicodeError
    names = {name.casefold() for name in wanted}
    splits = [
        Header(separator, line, _cells(lines[line:], separator))
        for line in range(len(lines))
        for separator in SEPARATORS
    ]

    def named(split: Header) -> int:
        cells = {cell.casefold() for cell in split.cells}
        return len(names & cells) if names <= cells or not _has_values(cells - names) else 0

    # Among lines that name equally many, a title or a note has fewer cells than the header.
    best = max(splits, key=lambda split: (named(split), sum(map(bool, split.cells))), default=None)
    if best and named(best):
        return best
    shapes = Counter((split.separator, len(split.cells)) for split in splits if len(split.cells) > 1)
    for (separator, width), _ in shapes.most_common(1):
        full = (s for s in splits if (s.separator, len(s.cells)) == (separator, width))
        # A gap between names marks the upper row of a header of two.
        named_enough = (split for split in full if sum(map(bool, split.cells)) > width / 2)
        first = next((split for split in named_enough if "\0\0" not in "\0".join(split.cells).strip("\0")), None)
        if first and not _has_values(first.cells):
            return first
    raise CohortError(
        f"None of the first {HEAD_LINES} lines of {str(path)!r} is a header that names {quoted(wanted)}. Name the "
        "right columns, as with --time and --event or --long-columns, and separate the fields with commas, "
        "semicolons, tabs or bars."
    )


def _has_values(cells: Iterable[str]) -> bool:
    """Names appear in messages, so a line with numbers or dates, which may be a patient's, is not taken for them."""
    return any(_A_VALUE.fullmatch(cell) for cell in cells)


def _cells(lines: list[str], separator: str) -> list[str]:
    """The record that starts on the first of these lines."""
    try:
        return [cell.strip() for cell in next(csv.reader(lines, delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return []
