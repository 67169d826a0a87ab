"""What every engine does: name the relation that a file in sql/ yields, store it, or fetch it."""

import itertools
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from lsa_duck.engine.disk import DEBUG, SCRATCH, writing
from lsa_duck.engine.ordering import after_inputs
from lsa_duck.engine.shape import SHAPES
from lsa_duck.engine.templates import environment
from lsa_duck.settings.concerns import EngineSettings

Columns = dict[str, np.ndarray]
ByCode = dict[str, dict[int, np.ndarray]]  # for each column of codes, some numbered columns of values by code
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Relation:
    """A named select with the relations that it reads, or (without `sql`) a table in the engine."""

    name: str
    sql: str | None = None
    inputs: tuple["Relation", ...] = ()
    shared: bool = False

    def __str__(self) -> str:
        return self.name


class Engine(ABC):
    """A connection with a private scratch folder. `fetch` is the only way from the database to Python."""

    dialect: str
    version: str
    prefix = ""

    def __init__(self, settings: EngineSettings) -> None:
        self.shape = SHAPES[self.dialect]
        self._queries = itertools.count(1)
        self.queries = 0
        self._templates = environment(self.dialect)
        self.macros: Any = self._templates.globals["sql"]  # those of sql/macros/<dialect>.sql
        self._numbers = itertools.count(1)
        self._undropped: set[str] = set()
        self._lane = threading.local()
        self._pool = ThreadPoolExecutor(self.shape.lanes, initializer=self._open_lane)
        self._debug = Path(settings.debug_sql) if settings.debug_sql else None
        if self._debug:
            with writing(*DEBUG):
                self._debug.mkdir(parents=True, exist_ok=True)
        with writing(*SCRATCH):
            self._scratch = tempfile.TemporaryDirectory(prefix="lsa_duck_", ignore_cleanup_errors=True)
        self.scratch = Path(self._scratch.name)

    def name(self, stem: str) -> str:
        """A name that no other relation has."""
        return f"{self.prefix}{stem}_{next(self._numbers)}"

    def select(self, template: str, /, *, shared: bool = False, **context: Any) -> Relation:
        """The relation that sql/<template>.sql yields. Nothing runs yet.

        A `shared` relation is computed once in a query that reads it twice.
        """
        sql = self._templates.get_template(f"{template}.sql").render(context)
        values = (item for value in context.values() for item in (value if isinstance(value, list) else [value]))
        inputs = tuple(value for value in values if isinstance(value, Relation))
        return Relation(self.name(template.rpartition("/")[2]), sql, inputs, shared)

    def expression(self, macro: str, /, *arguments: Any) -> str:
        """The SQL of a macro in sql/macros/columns.sql."""
        return " ".join(
            getattr(self._templates.get_template("macros/columns.sql").module, macro)(*arguments).split("\n")
        )

    def steps(self, relation: Relation) -> list[Relation]:
        """The unstored relations that a relation reads, each after its own inputs, and then itself."""
        every = after_inputs([relation], lambda step: () if self._is_stored(step) else step.inputs)
        return [step for step in every if not self._is_stored(step)]

    def statement(self, relation: Relation) -> str:
        """The relation as one query."""
        steps = [f"{step} as {self._hint(step)}(\n{step.sql}\n)" for step in self.steps(relation)]
        return ("with " + ",\n".join(steps) + "\n" if steps else "") + f"select * from {relation}"

    def fetch(self, template: str | Relation, /, **context: Any) -> Columns:
        """Run a query of aggregates. NULL arrives as NaN in a numeric column and as None in a text column."""
        relation = self.select(template, **context) if isinstance(template, str) else template
        with self._running(relation) as statement:
            return self._fetch(statement)

    def fetch_row(self, template: str, /, **context: Any) -> dict[str, Any]:
        """Run a query that yields one row."""
        return {name: column.tolist()[0] for name, column in self.fetch(template, **context).items()}

    def store(self, template: str | Relation, /, **context: Any) -> Relation:
        """Compute a relation and keep it until the enclosing `scope` ends."""
        relation = self.select(template, **context) if isinstance(template, str) else template
        if relation.sql is None:
            return relation
        with self._running(relation) as statement:
            name = self._store(self.name(f"{relation.name.removeprefix(self.prefix)}_stored"), statement)
        return self.drop_with_scope(name)

    def upload(self, stem: str, columns: Mapping[str, np.ndarray]) -> Relation:
        """A small table of coefficients or levels, kept until the enclosing `scope` ends."""
        return self.drop_with_scope(self._upload(self.name(stem), columns))

    def upload_by_code(self, by_code: ByCode) -> Mapping[str, Relation | None]:
        """A table for each block, if the dialect's macro join_by_code joins any."""
        return dict.fromkeys(by_code)

    def write(self, relation: Relation, path: Path, names: list[str]) -> None:
        """Write patient-level rows to a .csv or .parquet file, with these column names."""
        with self._running(relation) as statement:
            self._write(statement, path, names)

    def arrow(self, relation: Relation) -> Any:
        """Patient-level rows as an Arrow table: only for scores and encodings that the caller asked to have."""
        with self._running(relation) as statement:
            return self._arrow(statement)

    def drop_with_scope(self, name: str) -> Relation:
        """Take charge of a table or view, which the enclosing `scope` will drop."""
        self._stored.append(name)
        self._undropped.add(name)
        return Relation(name)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Drop, on leaving, what was stored or uploaded inside. After an error, `close` does it."""
        earlier = len(self._stored)
        yield
        while len(self._stored) > earlier:
            if (name := self._stored.pop()) in self._undropped:
                self._drop(name)
                self._undropped.discard(name)

    def each(self, job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """`job` on each item, a few at once. A job may call this. What it leaves stored joins the caller's scope."""
        listed = list(items)
        if len(listed) < 2 or self.shape.lanes == 1:
            return [job(item) for item in listed]
        left: list[str] = []

        def run(item: Item) -> Result:
            earlier, result = len(self._stored), job(item)
            left.extend(self._stored[earlier:])
            del self._stored[earlier:]
            return result

        with self._handed_out([partial(run, item) for item in listed]) as futures:
            # A lane never waits for a job that no other lane has begun: it does that job itself.
            own = {i: job(listed[i]) for i, future in enumerate(futures) if self.in_lane and future.cancel()}
            results = [own[i] if i in own else future.result() for i, future in enumerate(futures)]
        self._stored.extend(left)
        return results

    def both(self, main: Callable[[], Item], side: Callable[[], Result]) -> tuple[Item, Result]:
        """`main` here, and `side` meanwhile, in a lane and a scope of its own."""
        scoped = self.scope()(side)
        if self.shape.lanes == 1:
            return main(), scoped()
        with self._handed_out([scoped]) as (future,):
            return main(), scoped() if future.cancel() else future.result()

    @contextmanager
    def _handed_out(self, jobs: list[Callable[[], Result]]) -> Iterator[list[Future[Result]]]:
        """The jobs, handed to the lanes. After an error, none is left running."""
        futures = [self._pool.submit(job) for job in jobs]
        try:
            yield futures
        except BaseException as error:
            begun = [future for future in futures if not future.cancel()]
            while isinstance(error, KeyboardInterrupt) and wait(begun, timeout=0.01).not_done:
                self._interrupt()
            wait(begun)
            raise

    def close(self) -> None:
        self._pool.shutdown()
        self._scratch.cleanup()

    @property
    def in_lane(self) -> bool:
        return getattr(self._lane, "is_worker", False)

    @property
    def _stored(self) -> list[str]:
        return vars(self._lane).setdefault("stored", [])

    def _open_lane(self) -> None:
        self._lane.is_worker = True

    @abstractmethod
    def _interrupt(self) -> None:
        """Stop the queries that the lanes are running."""

    @contextmanager
    def _running(self, relation: Relation) -> Iterator[str]:
        self.queries = number = next(self._queries)
        statement, started = self.statement(relation), time.perf_counter()
        yield statement
        if self._debug:
            took = f"-- {time.perf_counter() - started:.4f} s\n"
            with writing(*DEBUG):
                (self._debug / f"{number:04d}_{relation}.sql").write_text(took + statement, encoding="utf-8")

    def _is_stored(self, step: Relation) -> bool:
        return step.sql is None

    def _hint(self, step: Relation) -> str:
        return ""

    @abstractmethod
    def _fetch(self, statement: str) -> Columns: ...

    @abstractmethod
    def _store(self, name: str, statement: str) -> str: ...

    @abstractmethod
    def _upload(self, name: str, columns: Mapping[str, np.ndarray]) -> str: ...

    @abstractmethod
    def _write(self, statement: str, path: Path, names: list[str]) -> None: ...

    @abstractmethod
    def _arrow(self, statement: str) -> Any: ...

    @abstractmethod
    def _drop(self, name: str) -> None: ...
