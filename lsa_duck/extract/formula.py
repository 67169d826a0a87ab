"""Formulas such as Surv(time, status == 2) ~ age * sex + log(cost) + factor(region)."""

import ast
import math
import re
from dataclasses import dataclass

from lsa_duck.errors import OptionError
from lsa_duck.extract.expressions import column, requests
from lsa_duck.stored.model import Expression

# Text in quotes, a name in backticks, a number, or a bare name, which may hold dots as in R.
_TOKEN = re.compile(r"""("[^"]*"|'[^']*')|`([^`]+)`|(\d[\w.]*|\.\d\w*)|((?:[^\W\d]|\.)[\w.]*)(\s*\(|\s*=(?!=))?""")
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "power"}
_COMPARISONS = {ast.Eq: "=", ast.NotEq: "<>", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_FUNCTIONS = "log, log1p, log2, log10, sqrt, exp, abs, I, factor (or C) and offset"


@dataclass(frozen=True)
class Terms:
    variables: dict[str, Expression]  # by label
    terms: list[tuple[str, ...]]  # each a product of variables
    offset: Expression | None
    implied: frozenset[str] = frozenset()  # the variables that only the dot brought in


class Formula:
    """A formula whose names are replaced by placeholders, so that any column name parses."""

    def __init__(self, text: str) -> None:
        self._names: list[str] = []
        left, tilde, self._right = _TOKEN.sub(self._placeholder, text).replace("^", "**").partition("~")
        call = self._parse(left) if tilde else None
        arguments = [*call.args, *(k.value for k in call.keywords)] if isinstance(call, ast.Call) else []
        if not left.strip().startswith("Surv") or len(arguments) not in (2, 3):
            raise OptionError("A formula starts with Surv(time, event) ~ or Surv(start, stop, event) ~.")
        assert isinstance(call, ast.Call)
        order = {"time": 0, "start": 0, "time2": 1, "stop": 1, "event": 2}
        named = sorted(call.keywords, key=lambda keyword: order.get(keyword.arg or "", 3))
        if any(keyword.arg not in order for keyword in named):
            raise OptionError("Surv() takes the arguments time, time2 and event only.")
        arguments = [*call.args, *(keyword.value for keyword in named)]
        self.outcome = dict(zip(("entry", "stop", "event")[-len(arguments) :], map(self._expression, arguments)))

    def outcome_names(self) -> list[str]:
        return [request.name for role in self.outcome.values() for request in requests(role, "number")]

    def terms(self, others: list[str]) -> Terms:
        """The right-hand side, with `.` standing for the columns `others`."""
        from formulaic import Formula as Parsed
        from formulaic.errors import FormulaicError

        named = {name for name in others if name.casefold() in map(str.casefold, self._names)}
        everything = "(" + (" + ".join(self._name(name) for name in others) or "1") + ")"
        try:
            parsed = Parsed(self._right.replace("_dot_", everything))
            products = [[factor.expr for factor in term.factors if factor.expr != "1"] for term in parsed]
        except (FormulaicError, SyntaxError, AttributeError):
            raise OptionError(f"The right-hand side {self._label(self._right)!r} is not a formula.") from None
        variables, terms, offset = dict[str, Expression](), [], None
        for product in filter(None, products):
            expressions = {self._label(text): self._expression(self._parse(text)) for text in product}
            first = next(iter(expressions.values()))
            if first[0] == "offset" and len(product) == 1:
                offset = first[1] if offset is None else ["+", offset, first[1]]
            else:
                variables |= expressions
                terms.append(tuple(expressions))
        return Terms(variables, terms, offset, frozenset(variables) & set(others) - named)

    def _placeholder(self, token: re.Match[str]) -> str:
        text, ticked, number, name, call = token.groups()
        if text:
            return f"text({self._name(text[1:-1], exact=True)})"
        if number or call:
            return token[0]
        return {".": "_dot_", "TRUE": "1", "FALSE": "0", "True": "1", "False": "0"}.get(name) or self._name(
            ticked or name
        )

    def _name(self, name: str, exact: bool = False) -> str:
        same = [] if exact else [i for i, known in enumerate(self._names) if known.casefold() == name.casefold()]
        if not same:
            self._names.append(name)
        return f"_n{same[0] if same else len(self._names) - 1}_"

    def _label(self, text: str) -> str:
        quoted = re.sub(r"text\((_n\d+_)\)", r'"\1"', text.strip())
        return re.sub(r"_n(\d+)_", lambda found: self._names[int(found[1])], quoted).replace("_dot_", ".")

    def _parse(self, text: str) -> ast.expr:
        try:
            return ast.parse(text.strip(), mode="eval").body
        except (SyntaxError, RecursionError):
            raise OptionError(f"The formula has a syntax error in {self._label(text)!r}.") from None

    def _expression(self, node: ast.expr) -> Expression:
        match node:
            case ast.Name(id=name) if name.startswith("_n"):
                return column(self._label(name))
            case ast.Constant(value=int() | float() as number):
                return ["number", float(number)]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return ["-", ["number", 0.0], self._expression(operand)]
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return [_OPERATORS[type(op)], self._expression(left), self._expression(right)]
            case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _COMPARISONS:
                return [_COMPARISONS[type(op)], self._expression(left), self._expression(right)]
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]):
                if called := _call(name, self._expression(argument)):
                    return called
        raise OptionError(
            f"A formula cannot hold {self._label(ast.unparse(node))!r}. It takes arithmetic, comparisons and "
            f"the functions {_FUNCTIONS}. Models are not stratified."
        )


def _call(name: str, argument: Expression) -> Expression | None:
    forms: dict[str, Expression] = {
        "I": argument,
        "text": ["text", argument[1]],
        "C": ["factor", argument],
        "log1p": ["log", ["+", ["number", 1.0], argument]],
        "log2": ["/", ["log", argument], ["number", math.log(2)]],
        "log10": ["/", ["log", argument], ["number", math.log(10)]],
    }
    return [name, argument] if name in ("log", "sqrt", "exp", "abs", "factor", "offset") else forms.get(name)
