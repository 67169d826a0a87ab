"""A statement as SQL text: for an engine, for audit.sql, or without its figures for the page."""

from collections.abc import Sized
from typing import Any

import numpy as np

from lsa_duck.audit.script import Statement
from lsa_duck.engine.templates import double, environment

MOST_LINES = 5_000  # more stored rows than this are written a column to a line, which DuckDB reads far sooner
_TYPES = {"i": "integer", "f": "double", "O": "string"}


class Renderer:
    """A `masked` one writes a question mark for every number and level that was learned from patients."""

    def __init__(self, dialect: str, prefix: str = "audit_", *, masked: bool = False) -> None:
        self.prefix, self._templates = prefix, environment(dialect)
        self._text = self._templates.filters["text"]
        shared = {
            "dialect": dialect,
            "masked": masked,
            "figure": _hidden if masked else _figure,
            "level": _hidden if masked else self._text,
            "numbered": numbered,
        }
        self._shared = shared | {"audit": self._templates.get_template("macros/audit.sql").make_module(shared)}

    def name(self, statement: Statement) -> str:
        return self.prefix + statement.name

    def sql(self, statement: Statement) -> str:
        if statement.template == "stored":
            return self.template("stored", self._literals(**statement.context))
        text = self.template(statement.template, {key: self._named(value) for key, value in statement.context.items()})
        return "\n".join(line for line in text.split("\n") if line.strip())

    def template(self, name: str, context: dict[str, Any]) -> str:
        return self._templates.get_template(f"audit/{name}.sql").render(self._shared | context)

    def _named(self, value: Any) -> Any:
        if isinstance(value, list) and value and isinstance(value[0], Statement):
            return [self.name(statement) for statement in value]
        return self.name(value) if isinstance(value, Statement) else value

    def _literals(self, columns: dict[str, np.ndarray]) -> dict[str, Any]:
        by_row = len(next(iter(columns.values()))) <= MOST_LINES
        # A column's numbers are read from one text, in which an infinity is only a word.
        writers: dict[str, Any] = {"i": str, "f": double if by_row else repr, "O": self._text}
        written = [list(map(writers[values.dtype.kind], values.tolist())) for values in columns.values()]
        return {
            "columns": [(name, _TYPES[v.dtype.kind], text) for (name, v), text in zip(columns.items(), written)],
            "rows": list(zip(*written)) if by_row else [],
        }


def numbered(stem: str, items: Sized) -> list[str]:
    return [f"{stem}{i}" for i in range(len(items))]


def _figure(value: float) -> str:
    return f"({double(value)})" if value < 0 else double(value)


def _hidden(_: object) -> str:
    return "?"
