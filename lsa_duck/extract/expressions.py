"""Expressions over an extract's columns, such as log(cost) or status == 2, and their SQL.

An expression is a nested list, which model.json stores as it is: ["column", name], ["number", 2.0],
["text", "dead"], ["factor", x], or an operation of sql/macros/columns.sql followed by its arguments.
--censor-at T gives ["ended", stop, T] and ["until", event, stop, T]. For ["strata", ...] see extract/strata.py,
and for ["banded", ...] predict/bands.py.
"""

from collections.abc import Callable, Iterator

from lsa_duck.engine.base import Engine
from lsa_duck.engine.templates import double
from lsa_duck.errors import OptionError
from lsa_duck.extract.fields import Field, Reading, Request
from lsa_duck.extract.table import plain_truth
from lsa_duck.stored.model import Expression

MAX_DEPTH = 50
MAX_SIZE = 2_000
TOO_DEEP = f"A formula may nest {MAX_DEPTH} calls, brackets or operations. Compute that variable in the extract."

_WHOLE = ("integer", "logical")
_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=", "is")
_LOGICAL = (*_COMPARISONS, "and", "or", "not", "missing")
_EXTREMES = ("pmin", "pmax", "ended")
_PARTIAL = ("log", "sqrt", "/", "power")  # they give NaN outside their domain


def column(name: str) -> Expression:
    return ["column", name]


def check_size(expression: Expression) -> Expression:
    """The expression, unless its SQL would be too long: a test of an argument writes that argument once more."""
    if _size(expression) > MAX_SIZE:
        raise OptionError(
            f"An expression in a formula may have {MAX_SIZE:,} parts, and each log, sqrt, division or factor "
            "multiplies those inside it. Compute that variable in the extract."
        )
    return expression


def _size(expression: Expression) -> int:
    operation, *arguments = expression
    if operation in ("column", "number", "text"):
        return 1
    sizes = [_size(argument) for argument in arguments]
    again = {"log": sizes[0], "sqrt": sizes[0], "/": sizes[-1], "factor": 4 * sizes[0]}
    return 1 + sum(sizes) * (2 if operation in _COMPARISONS + _EXTREMES else 1) + again.get(operation, 0)


def _is_partial(expression: Expression) -> bool:
    return expression[0] in _PARTIAL or any(isinstance(part, list) and _is_partial(part) for part in expression)


def requests(expression: Expression, reading: Reading) -> Iterator[Request]:
    """The columns that an expression reads, and how it reads each."""
    operation, *arguments = expression
    if operation == "column":
        yield Request(arguments[0], reading)
    elif operation not in ("number", "text"):
        for argument in arguments:
            yield from requests(argument, _reading(expression))


def read_by(*expressions: Expression) -> set[str]:
    return {request.name for expression in expressions for request in requests(expression, "number")}


def renamed(expression: Expression, rename: Callable[[str], str]) -> Expression:
    operation, *arguments = expression
    if operation == "column":
        return column(rename(arguments[0]))
    return expression if operation in ("number", "text") else [operation, *(renamed(a, rename) for a in arguments)]


def with_codes(expression: Expression, reading: Reading, codes: dict[str, Expression]) -> Expression:
    """The expression with others in place of some columns, wherever it reads those as codes."""
    operation, *arguments = expression
    if operation == "column" and reading == "code":
        return codes.get(arguments[0], expression)
    if operation in ("column", "number", "text"):
        return expression
    return [operation, *(with_codes(argument, _reading(expression), codes) for argument in arguments)]


def to_field(engine: Engine, expression: Expression, reading: Reading, fields: dict[Request, Field]) -> Field:
    """An expression's SQL and kind, given the fields that `requests` asked for."""
    operation, *arguments = expression
    if operation == "column":
        return fields[Request(arguments[0], reading)]
    if operation == "number":
        return Field(double(arguments[0]), "double")
    if operation == "text":
        return Field(engine.expression("text_literal", plain_truth(arguments[0])), "text")
    check_size(expression)
    operands = [to_field(engine, argument, _reading(expression), fields) for argument in arguments]
    if operation == "factor":
        sql, kind = operands[0]
        return Field(sql if kind == "text" else engine.expression("number_label", sql), "text")
    if operation == "strata":
        parts = [operand.column for operand in operands]
        return Field(engine.expression("stratum_label", parts[::2], parts[1::2]), "text")
    if operation == "banded":
        *parts, otherwise = (operand.column for operand in operands)
        return Field(engine.expression("first_label", parts[::2], parts[1::2], otherwise), "text")
    texts = [kind == "text" for _, kind in operands]
    if any(texts) and not (all(texts) and operation in (*_COMPARISONS, "missing")):
        raise OptionError("In a formula, a text or a factor() can only be compared with a text, as in I(sex == 'F').")
    # Integers overflow where doubles do not.
    values = [engine.expression("cast_to", sql, "double") if kind in _WHOLE else sql for sql, kind in operands]
    if not (sql := engine.expression("operation", operation, values)):
        raise OptionError(f"{operation!r} is not an operation that a model can hold.")
    if operation in _COMPARISONS + _EXTREMES:
        for argument, operand in zip(arguments, operands):
            if operand.kind == "double" and _is_partial(argument):
                sql = engine.expression("unless_undefined", sql, operand.column)
    return Field(sql, "logical" if operation in _LOGICAL else "double")


def _reading(expression: Expression) -> Reading:
    operation, *arguments = expression
    if operation == "factor" or any(argument[0] == "text" for argument in arguments):
        return "code"
    return "date" if operation in ("days", "day", "year") else "number"
