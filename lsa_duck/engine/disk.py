"""The folders that an engine writes to, and what to say when it cannot."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from lsa_duck.errors import EngineError

# Each place, and its remedy.
SCRATCH = ("the scratch folder", "point TMPDIR at another folder")
DEBUG = ("the folder of --debug-sql", "name another")


@contextmanager
def writing(place: str, remedy: str) -> Iterator[None]:
    """Reword the system's refusal to write to a `place`."""
    try:
        yield
    except OSError as error:
        if error.errno is None:  # A library's complaint about what is being copied
            raise
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise EngineError(f"The disk is full: cannot write to {place}. Free some space, or {remedy}.") from None
        cause = "it is a file" if error.errno == errno.EEXIST else error.strerror
        raise EngineError(
            f"Cannot write to {place} ({cause}). Make it a folder that you may write to, or {remedy}."
        ) from None
