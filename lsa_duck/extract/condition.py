"""The condition of --test-where, from SQL as people write it to an expression. Its text never enters a query."""

import math
import re
from collections.abc import Container
from datetime import date
from itertools import accumulate

import sqlglot
from sqlglot import exp

from lsa_duck.errors import OptionError
from lsa_duck.extract.expressions import MAX_DEPTH, check_size, column
from lsa_duck.extract.formula import QUOTED
from lsa_duck.stored.model import Expression

MAX_LENGTH = 10_000
MAX_VALUES = 300

_COMPARISONS = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Mod: "%"}
_TAKES = (
    "It takes comparisons of columns with numbers, 'text' or dates such as '2020-01-31', and: and, or, not, in, "
    "between, is null, year(), +, -, * and %."
)


def parse_condition(text: str, dates: Container[str] = ()) -> Expression:
    """1 where it holds, 0 where it does not, and missing where SQL calls it unknown.

    `dates` are the columns, in lower case, that the extract has typed as dates.
    """
    try:
        depths = accumulate((letter == "(") - (letter == ")") for letter in text)
        if len(text) > MAX_LENGTH or max(depths, default=0) > MAX_DEPTH:
            raise RecursionError
        # SQLite's grammar takes == too, and names in double quotes, backticks or square brackets.
        tree = sqlglot.parse_one(text, read="sqlite", into=exp.Condition)
        return check_size(_Reader(dates).read(tree))
    except sqlglot.errors.SqlglotError:
        raise OptionError(f"--test-where {text[:QUOTED]!r} is not a condition. {_TAKES}") from None
    except RecursionError:
        raise OptionError("--test-where is too long or too deeply nested. Compute a flag in the extract.") from None


class _Reader:
    def __init__(self, dates: Container[str]) -> None:
        self._dates = dates

    def read(self, node: exp.Expression) -> Expression:
        node = node.unnest()
        match node:
            case exp.Column():
                return column(".".join(part.name for part in node.parts))
            case exp.Literal(is_string=False) if math.isfinite(float(node.name)):
                return ["number", float(node.name)]
            case exp.Boolean():
                return ["number", float(node.this)]
            case exp.Neg():
                return ["-", ["number", 0.0], self.read(node.this)]
            case exp.And() | exp.Or():
                return [node.key, *map(self.read, node.flatten())]
            case exp.Not():
                return ["not", self.read(node.this)]
            case exp.Between() if not node.args.get("symmetric"):
                low, high = node.args["low"], node.args["high"]
                return ["and", self._compared(">=", node.this, low), self._compared("<=", node.this, high)]
            case exp.In(expressions=[_, *_] as values):
                if len(values) > MAX_VALUES:
                    raise OptionError(f"--test-where may list {MAX_VALUES} values. Compute a flag in the extract.")
                return ["or", *(self._compared("=", node.this, value) for value in values)]
            case exp.Is(expression=exp.Null() | exp.Boolean() as value):
                tested = self.read(node.this)
                found: Expression = ["missing", ["factor", tested]]
                if isinstance(value, exp.Boolean):
                    found = ["and", ["not", found], ["=", tested, self.read(value)]]
                return ["not", found] if node.args.get("negate") else found
            case exp.Year():
                return ["year", self.read(node.this)]
            case exp.Extract() if node.name.lower() == "year":
                return ["year", self.read(node.expression)]
            case exp.Binary() if type(node) in _COMPARISONS:
                return self._compared(_COMPARISONS[type(node)], node.left, node.right)
            case exp.Binary() if type(node) in _ARITHMETIC:
                return [_ARITHMETIC[type(node)], self.read(node.left), self.read(node.right)]
        raise OptionError(f"--test-where cannot hold {node.sql()[:QUOTED]!r}. {_TAKES}")

    def _compared(self, sign: str, *nodes: exp.Expression) -> Expression:
        sides = [self._side(node.unnest(), ordered=sign not in ("=", "<>")) for node in nodes]
        if any(side[0] == "date" or (side[0] == "column" and side[1].casefold() in self._dates) for side in sides):
            if not all(side[0] in ("date", "column") for side in sides):
                raise OptionError("In --test-where, compare a date with one such as '2020-01-31', or use year().")
            sides = [["number", side[1]] if side[0] == "date" else ["day", side] for side in sides]
        elif any(side[0] == "text" for side in sides) and not all(side[0] in ("text", "column") for side in sides):
            raise OptionError("In --test-where, 'text' can only be compared with a column.")
        return [sign, *sides]

    def _side(self, node: exp.Expression, ordered: bool) -> Expression:
        """Text that starts with a digit is never put in order as text, where '10' comes before '9'."""
        if isinstance(node, exp.Is | exp.Not):  # Dialects differ on what `a > 1 is true` means.
            raise OptionError("In --test-where, put a comparison in brackets before 'is'.")
        as_date = isinstance(node, exp.Date) or (isinstance(node, exp.Cast) and node.is_type("date"))
        if not (literal := node.this if as_date else node).is_string:
            return self.read(node)
        text = literal.name.strip()
        if as_date or re.fullmatch(r"\d{4}-\d\d-\d\d", text) or (ordered and re.match(r"-?\d", text)):
            if not as_date and re.fullmatch(r"-?\d{1,20}(\.\d+)?", text):
                return ["number", float(text)]
            try:
                return ["date", float((date.fromisoformat(text) - date(1970, 1, 1)).days)]
            except ValueError:
                raise OptionError(f"In --test-where, write the date {text[:QUOTED]!r} like '2020-01-31'.") from None
        return ["text", text]
