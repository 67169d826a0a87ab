"""The steps of a run: each is logged on the logger "lsa_duck", and timed."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("lsa_duck")

_prefix: ContextVar[str | None] = ContextVar("prefix", default="")
_starts: ContextVar[tuple[tuple[str, float], ...]] = ContextVar("starts", default=())


def start(message: str) -> None:
    """The first step of a run."""
    _starts.set(())
    step(message)


def step(message: str) -> None:
    if (prefix := _prefix.get()) is None:
        log.debug(message)
    else:
        log.info(prefix + message)
        _starts.set((*_starts.get(), (prefix + message, time.perf_counter())))


def advance(done: int, total: int, message: str) -> None:
    """How far the current step has come. The record's `progress` is for a bar."""
    if _prefix.get() is not None:
        log.info("%d of %d: %s", done, total, message, extra={"progress": (done, total, message)})


def seconds() -> dict[str, float]:
    """How long each step since `start` took."""
    starts = _starts.get()
    ends = [*(began for _, began in starts[1:]), time.perf_counter()]
    return {message: round(end - began, 3) for (message, began), end in zip(starts, ends)}


@contextmanager
def within(prefix: str | None) -> Iterator[None]:
    """Steps inside start with `prefix`. With None they are details of the current step, logged for debugging."""
    token = _prefix.set(None if (outer := _prefix.get()) is None or prefix is None else outer + prefix)
    try:
        yield
    finally:
        _prefix.reset(token)
