"""The files behind a path, a folder or a pattern, and the format of each."""

import glob
import itertools
import re
from pathlib import Path
from typing import Literal

from lsa_duck.errors import CohortError, did_you_mean

Format = Literal["parquet", "duckdb", "sqlite", "sas7bdat", "xpt", "gzip", "text"]

_UNREAD = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"ARROW1": "an Arrow file",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
}


def find_files(data: str | Path) -> tuple[Path, list[Path]]:
    """The folder that was named, and the data files below it in order. Markers such as _SUCCESS are left out."""
    path = Path(data).expanduser()
    if path.is_file():
        return path.parent, [path]
    root = path if path.is_dir() else Path(*itertools.takewhile(lambda part: not glob.has_magic(part), path.parts))
    named = [path] if path.is_dir() else [Path(match) for match in glob.glob(str(path), recursive=True)]
    below = {file for match in named for file in (match.rglob("*") if match.is_dir() else [match]) if file.is_file()}
    for folder in {folder for file in below for folder in file.absolute().parents}:
        if (folder / "_delta_log").is_dir():
            raise CohortError(
                f"{str(folder)!r} is a Delta table, whose folder keeps superseded rows. Export it as plain Parquet, "
                "or read it as a catalog table with --engine spark."
            )
    files = sorted(file for file in below if not any(map(_is_marker, file.relative_to(root).parts)))
    if files:
        return root, files
    if re.search(r":.*@|(password|pwd)\s*=", str(data), re.IGNORECASE):  # a mistyped URL may hold a password
        raise CohortError("The extract is neither a file nor a URL such as postgres://user@host/database.")
    if named:
        raise CohortError(f"There are no data files in {str(data)!r}.")
    beside = [file.name for file in path.parent.glob("*")]
    raise CohortError(f"There is no file {str(data)!r}.{did_you_mean(path.name, beside)}")


def file_format(path: Path) -> Format:
    try:
        with path.open("rb") as file:
            start = file.read(32)
    except OSError as error:
        raise CohortError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    suffix = path.suffix.lower()
    if not start:
        raise CohortError(f"{str(path)!r} is empty.")
    if what := next((what for mark, what in _UNREAD.items() if start.startswith(mark)), None):
        raise CohortError(f"{str(path)!r} is {what}, which is not read. Save the table as CSV or Parquet.")
    if start.startswith(b"PAR1") or suffix == ".parquet":
        return "parquet"
    if (start[8:12] == b"DUCK" and b"\0" in start) or suffix == ".duckdb":
        return "duckdb"
    if start.startswith(b"SQLite format"):
        return "sqlite"
    if suffix == ".sas7bdat":
        return "sas7bdat"
    if suffix == ".xpt" or start.startswith(b"HEADER RECORD*******"):
        return "xpt"
    return "gzip" if start.startswith(b"\x1f\x8b") else "text"


def literal_path(path: Path) -> str:
    """A path in which DuckDB finds no pattern."""
    return glob.escape(str(path.absolute()))


def _is_marker(name: str) -> bool:
    return name.startswith(("_", ".")) and "=" not in name
