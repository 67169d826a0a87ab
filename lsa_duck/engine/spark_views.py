"""A job's temporary views on Spark, which outlive the executors that hold their rows.

Spark would plan a cached table's whole history again in every query that reads it. A local checkpoint has no history,
so Spark cannot replace a lost part of it. The history is kept here instead, and costs nothing until it is needed.
"""

import logging
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lsa_duck.engine.ordering import after_inputs

ATTEMPTS = 5  # at one query


@dataclass(eq=False)
class View:
    name: str
    frame: Any
    statement: str | None = None  # of which the frame is a checkpoint
    inputs: tuple["View", ...] = ()  # those that the statement read, which may since have been dropped


class Views:
    def __init__(self, session: Any, prefix: str) -> None:
        self.session = session
        self.interrupted = False
        self._names = re.compile(rf"{prefix}\w+")
        self._live: dict[str, View] = {}
        self._lock = threading.RLock()
        self._losses = self._mended = 0

    def __contains__(self, name: str) -> bool:
        return name in self._live

    def add(self, name: str, frame: Any) -> None:
        """A view of a frame that Spark itself can compute again."""
        self._add(View(name, frame))

    def store(self, name: str, statement: str) -> None:
        inputs = tuple(self._live[read] for read in set(self._names.findall(statement)) if read in self._live)
        self.run(lambda: View(name, self._checkpoint(statement), statement, inputs), self._add)

    def drop(self, name: str) -> None:
        with self._lock:
            self._release(self._live.pop(name))

    def run(self, query: Callable[[], Any], finish: Callable[[Any], Any] = lambda answer: answer) -> Any:
        """Run a query and `finish` with its answer. If any thread finds rows lost meanwhile, start again."""
        failures = 0
        while True:
            losses = self._losses
            try:
                self._mend()
                answer = query()
            except Exception:
                failures += 1
                if failures == ATTEMPTS or self.interrupted or not self._lost_since(losses):
                    raise
            else:
                with self._lock:
                    if losses == self._losses:
                        return finish(answer)

    def _add(self, view: View) -> None:
        with self._lock:
            view.frame.createTempView(view.name)
            self._live[view.name] = view

    def _checkpoint(self, statement: str) -> Any:
        return self.session.sql(statement).localCheckpoint()

    def _release(self, view: View) -> None:
        self.session.catalog.dropTempView(view.name)
        # Over Spark Connect, the server frees the blocks once nothing refers to the frame.
        if view.statement and (frame := view.frame) is not None:
            view.frame = None
            if "_jdf" in vars(frame):
                frame._jdf.queryExecution().logical().rdd().unpersist(False)

    def _lost_since(self, losses: int) -> bool:
        """Whether rows were lost, which only reading them shows: Spark reports it in many ways."""
        with self._lock:
            if self._mended == self._losses == losses:
                try:
                    for view in self._live.values():
                        if view.statement:
                            view.frame.count()
                    return False
                except Exception:
                    self._losses += 1
            return True

    def _mend(self) -> None:
        """Compute every checkpoint again, even a whole one, since row numbers agree only within one computation."""
        with self._lock:
            if self._mended == self._losses:
                return
            logging.getLogger("lsa_duck").warning("Spark lost an executor. Its rows are being computed again.")
            history = after_inputs(self._live.values(), lambda view: view.inputs)
            try:
                for view in history:
                    self._release(view)
                    if view.statement:
                        view.frame = self._checkpoint(view.statement)
                    view.frame.createTempView(view.name)
            finally:
                for view in history:
                    if view.name not in self._live:
                        self._release(view)
            self._mended = self._losses
