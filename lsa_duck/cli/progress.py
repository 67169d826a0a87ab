"""The steps that a command logs, on standard error."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lsa_duck.errors import printable

if TYPE_CHECKING:
    from rich.progress import Progress

BAR = 25  # characters


class _Progress(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._started = time.time()
        self._bar: Progress | None = None

    def emit(self, record: logging.LogRecord) -> None:
        """On a terminal, a path's progress is one bar. Elsewhere it is a line for each penalty."""
        line = printable(record.getMessage())
        if position := getattr(record, "progress", None):
            done, total, message = position
            if sys.stderr.isatty():
                return self._advance(done, total, message)
            filled = BAR * done // total
            line = f"[{'#' * filled}{'.' * (BAR - filled)}] {line}"
        self.close()
        return print(f"[{record.created - self._started:5.1f} s] {line}", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None

    def _advance(self, done: int, total: int, message: str) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress

        if not self._bar:
            columns = ("Penalties", BarColumn(), MofNCompleteColumn(), "{task.description}")
            self._bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False)
            self._bar.add_task(message)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, description=message, refresh=True)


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
        handler.close()
        log.setLevel(level)
