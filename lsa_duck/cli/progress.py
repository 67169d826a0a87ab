"""The steps that a command logs, on standard error."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lsa_duck.errors import printable


class _Progress(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._started = time.time()

    def emit(self, record: logging.LogRecord) -> None:
        print(
            f"[{record.created - self._started:5.1f} s] {printable(record.getMessage())}", file=sys.stderr, flush=True
        )


@contextmanager
def showing_progress() -> Iterator[None]:
    """Print each step that is logged, after the seconds since now."""
    handler, log = _Progress(), logging.getLogger("lsa_duck")
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
