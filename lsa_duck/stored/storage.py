"""Writing files so that they appear whole or not at all, and JSON that holds arrays."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from lsa_duck.errors import EngineError, OptionError

FORMULA_STARTS = tuple("=+-@\t\r")  # a spreadsheet would run a cell that starts with one of these

Stored = TypeVar("Stored")


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A hidden folder whose files all move into `folder` once the block has ended without an error."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stage = Path(tempfile.mkdtemp(prefix=".partial-", dir=folder))
        try:
            yield stage
            for path in sorted(stage.iterdir()):
                if path.is_dir():  # Spark writes a folder of parts for a file.
                    _remove(folder / path.name)
                os.replace(path, folder / path.name)
        finally:
            shutil.rmtree(stage)
    except OSError as error:
        cause = "The disk is full" if error.errno == errno.ENOSPC else error.strerror
        raise EngineError(
            f"{cause}: cannot write to {str(folder)!r}. Free some space or choose another --out."
        ) from None


def _remove(path: Path) -> None:
    """A file, or the folder of parts that Spark wrote in its place."""
    if (path / "_SUCCESS").exists():
        shutil.rmtree(path)
    elif not path.is_dir():
        path.unlink(missing_ok=True)


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    with staged(folder) as stage:
        for name, content in files.items():
            (stage / name).write_bytes(content)


def to_builtins(value: Any) -> Any:
    return msgspec.to_builtins(value, enc_hook=lambda array: array.tolist())


def to_json(value: Any) -> bytes:
    return msgspec.json.encode(value, enc_hook=lambda array: array.tolist())


def from_builtins(value: Any, kind: type[Stored]) -> Stored:
    return msgspec.convert(value, kind, str_keys=True, dec_hook=lambda _, listed: np.array(listed, dtype=float))


@contextmanager
def reading(path: Path, migrations: list[Callable[[dict[str, Any]], None]]) -> Iterator[dict[str, Any]]:
    """The content of model.json or results.json. A fault in it, here or inside the block, is named.

    Each of the `migrations` brings the content from one format version, starting with 1, to the next.
    """
    latest = len(migrations) + 1
    try:
        content = msgspec.json.decode(path.read_bytes(), type=dict)
        if (version := content["format_version"]) not in range(1, latest + 1):
            raise ValueError(f"it has format version {version}, and this lsa_duck reads 1 to {latest}")
        for migrate in migrations[version - 1 :]:
            migrate(content)
        yield content | {"format_version": latest}
    except OSError as error:
        raise OptionError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    except (msgspec.DecodeError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise OptionError(
            f"{str(path)!r} is not the file that lsa_duck wrote: {fault}. Restore it, or run the study again."
        ) from None
