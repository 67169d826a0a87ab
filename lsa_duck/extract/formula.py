"""Formulas such as Surv(time, status == 2) ~ age * sex + log(cost) + factor(region)."""

import ast
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING

from lsa_duck.errors import OptionError
from lsa_duck.extract.expressions import MAX_DEPTH, TOO_DEEP, check_size, column, requests
from lsa_duck.stored.model import Expression

if TYPE_CHECKING:
    from lsa_duck.extract.expansion import Expansion

MAX_LENGTH = 100_000
QUOTED = 300  # characters of a formula that a message repeats

# Text in quotes, a name in backticks, %in%, a number, or a bare name, which may hold dots as in R.
_TOKEN = re.compile(
    r"""("[^"]*"|'[^']*')|`([^`]+)`|%in%|(\.?\d(?:[\w.]|(?<=[\d.][eE])[-+])*)|((?:[^\W\d]|\.)[\w.]*)(\s*\(|\s*=(?!=))?"""
)
_NUMBER = re.compile(r"(?:0[xX]([0-9a-fA-F]{1,16})|((?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?))L?", re.ASCII)
_WORDS = {".": "_dot_", "TRUE": "1", "FALSE": "0", "True": "1", "False": "0"}
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "power"}
_COMPARISONS = {ast.Eq: "=", ast.NotEq: "<>", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_FUNCTIONS = "log, log1p, log2, log10, sqrt, exp, abs, pmin, pmax, I and factor (or C)"
_SPECIALS = ("offset", "rcs", "strata", "cluster")  # Each stands for a whole variable.
KNOTS = range(3, 8)
DEFAULT_KNOTS = 5

Knots = int | tuple[float, ...]  # how many, or where


@dataclass(frozen=True)
class Terms:
    variables: dict[str, Expression]  # by label
    terms: list[tuple[str, ...]]  # each a product of variables
    offset: Expression | None
    implied: frozenset[str] = frozenset()  # the variables that only the dot brought in
    removed: tuple[str, ...] = ()  # the names that are taken away from a dot: a misspelt one would stay a candidate
    knots: dict[str, Knots] = field(default_factory=dict)  # of the variables that are splines of their expression


class Formula:
    """A formula whose names and texts are replaced by placeholders, so that any column name parses."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise OptionError(f"A formula may have {MAX_LENGTH:,} characters. Use . or --covariates for a long list.")
        self._placeholders: dict[tuple[str, str], str] = {}
        self._spellings: dict[str, str] = {}
        plain = " ".join(_TOKEN.sub(self._placeholder, text).replace("^", "**").split())
        if stray := re.search(r"""[^\w .+\-*/:()<>=!,~%]""", plain):
            raise OptionError(f"A formula cannot hold {stray[0]!r}. Put an unusual name in backticks.")
        left, tilde, self._right = plain.partition("~")
        call = self._parse(left) if tilde and re.match(r"Surv\(", left) else None
        if not isinstance(call, ast.Call) or len(call.args) + len(call.keywords) not in (2, 3):
            raise OptionError("A formula starts with Surv(time, event) ~ or Surv(start, stop, event) ~.")
        order = {"time": 0, "start": 0, "time2": 1, "stop": 1, "event": 2}
        if any(keyword.arg not in order for keyword in call.keywords):
            raise OptionError("Surv() takes the arguments time, time2 and event only.")
        arguments = list(call.args)
        for keyword in sorted(call.keywords, key=lambda keyword: order[str(keyword.arg)]):
            arguments.insert(order[str(keyword.arg)], keyword.value)
        self.outcome = dict(zip(("entry", "stop", "event")[-len(arguments) :], map(self._checked, arguments)))
        self.strata: dict[str, Expression] = {}
        self.cluster: str | None = None
        if re.search(r"\b(strata|cluster)\(", self._right):
            self._read_groups()

    def outcome_names(self) -> list[str]:
        return [request.name for role in self.outcome.values() for request in requests(role, "number")]

    def terms(self, others: list[str]) -> Terms:
        """The right-hand side, with `.` standing for the columns `others`."""
        dot = {self._stand_in("n", name): name for name in others}
        expansion = self._expanded(list(dot))
        terms = [term for term in expansion.terms if not term[0].startswith(("strata(", "cluster("))]
        texts = dict.fromkeys(text for term in terms for text in term)
        splines = {text: self._spline(text) for text in texts if text.startswith("rcs(")}
        expressions = {text: splines[text][0] if text in splines else self._variable(text) for text in texts}
        labels = {text: dot.get(text) or self._label(text) for text in texts}
        if len(set(labels.values())) < len(labels):
            raise OptionError("A column has the same name as an expression in the formula. Rename the column.")
        if any(expression[0] == "text" for expression in expressions.values()):
            raise OptionError("A formula's variable cannot be a text in quotes. Put a column's name in backticks.")
        offsets = {text: expression[1] for text, expression in expressions.items() if expression[0] == "offset"}
        if any(len(term) > 1 and offsets.keys() & term for term in expansion.terms):
            raise OptionError("An offset cannot be part of an interaction. Multiply inside offset().")
        offset = None
        for expression in offsets.values():
            offset = check_size(["+", offset, expression]) if offset else expression
        removed = [text for text in expansion.variables if expansion.has_dot and text not in texts]
        return Terms(
            {labels[text]: expression for text, expression in expressions.items() if text not in offsets},
            [tuple(labels[text] for text in term) for term in terms if term[0] not in offsets],
            offset,
            frozenset(labels[text] for text in texts.keys() - expansion.named),
            tuple(self._spellings[text] for text in removed if text in self._spellings),
            {labels[text]: knots for text, (_, knots) in splines.items()},
        )

    def _expanded(self, dot: list[str]) -> "Expansion":
        from formulaic.errors import FormulaicError

        from lsa_duck.extract.expansion import Expansion

        try:
            return Expansion(self._right, dot, self._spelling)
        except (FormulaicError, SyntaxError):
            raise OptionError(
                f"The right-hand side {self._label(self._right)[:QUOTED]!r} is not a formula. It joins variables by "
                "+, -, :, *, /, ^ and %in%; arithmetic and comparisons go inside I()."
            ) from None

    def _read_groups(self) -> None:
        for term in self._expanded(["_others_"]).terms:
            for text in (text for text in term if text.startswith(("strata(", "cluster("))):
                if len(term) > 1:
                    raise OptionError(
                        f"{self._label(text)[:QUOTED]} cannot be part of an interaction. For an effect of x in each "
                        "stratum of a, write strata(a) + x + x:factor(a)."
                    )
                call = self._parse(text)
                arguments = call.args if isinstance(call, ast.Call) and not call.keywords else []
                variables = {self._label(ast.unparse(argument)): self._checked(argument) for argument in arguments}
                if text.startswith("strata("):
                    if not variables or not all(any(requests(v, "code")) for v in variables.values()):
                        raise OptionError("strata() takes columns, or expressions of them, as in strata(site, sex).")
                    self.strata |= variables
                elif self.cluster or [variable[0] for variable in variables.values()] != ["column"]:
                    raise OptionError("A formula takes one cluster(), of one column, as in cluster(family).")
                else:
                    (self.cluster,) = variables

    def _variable(self, text: str) -> Expression:
        match node := self._parse(text):
            case ast.Call(func=ast.Name(id="offset"), args=[argument], keywords=[]):
                return ["offset", self._checked(argument)]
        return self._checked(node)

    def _spline(self, text: str) -> tuple[Expression, Knots]:
        call = self._parse(text)
        if isinstance(call, ast.Call) and call.args and {word.arg for word in call.keywords} <= {"parms", "nk"}:
            inner = self._checked(call.args[0])
            knots = _knots([*call.args[1:], *(word.value for word in call.keywords)])
            if knots and inner[0] != "factor":
                return inner, knots
        raise OptionError(
            f"{self._label(text)[:QUOTED]} is not a spline. Give a number and {KNOTS[0]} to {KNOTS[-1]} knots, as in "
            "rcs(x, 4), or that many different places for them, as in rcs(x, c(0, 1, 9))."
        )

    def _placeholder(self, token: re.Match[str]) -> str:
        text, ticked, number, name, call = token.groups()
        if text:
            return f" {self._stand_in('t', text[1:-1])} "
        if number:
            return _number(number)
        if call or not (ticked or name):
            return "".join(token[0].split())
        return f" {_WORDS.get(name) or self._stand_in('n', ticked or name)} "

    def _stand_in(self, sort: str, word: str) -> str:
        """_n0_, _n1_, ... for names, whose case does not count, and _t2_ for a text."""
        key = (sort, word.casefold() if sort == "n" else word)
        placeholder = self._placeholders.setdefault(key, f"_{sort}{len(self._placeholders)}_")
        self._spellings.setdefault(placeholder, word)
        return placeholder

    def _spelling(self, call: str) -> str:
        """The same for calls that differ only in spacing. I(x) is x."""
        return re.sub(r"^(?:I\()+(_n\d+_)\)+$", r"\1", ast.unparse(self._parse(call)))

    def _label(self, text: str) -> str:
        def spelled(match: re.Match[str]) -> str:
            word = self._spellings.get(match[0], "." if match[0] == "_dot_" else match[0])
            return f'"{word}"' if match[1] == "t" else word

        return re.sub(r"_([nt])\d+_|_dot_", spelled, " ".join(text.split()))

    def _parse(self, text: str) -> ast.expr:
        """Arithmetic and comparisons bind in Python as they do in R."""
        try:
            tree = ast.parse(text.strip(), mode="eval").body
        except (RecursionError, MemoryError):
            raise OptionError(TOO_DEEP) from None
        except SyntaxError as error:
            problem = f"The formula has a syntax error in {self._label(text)[:QUOTED]!r}."
            raise OptionError(TOO_DEEP if "nested" in error.msg else problem) from None
        level: list[ast.AST] = [tree]
        for _ in range(MAX_DEPTH + 1):
            level = [child for node in level for child in ast.iter_child_nodes(node) if child._fields]
        if level:
            raise OptionError(TOO_DEEP)
        return tree

    def _checked(self, node: ast.expr) -> Expression:
        return check_size(self._expression(node))

    def _expression(self, node: ast.expr) -> Expression:
        match node:
            case ast.Name(id=name) if name in self._spellings:
                return column(self._spellings[name]) if name.startswith("_n") else ["text", self._spellings[name]]
            case ast.Constant(value=int() | float() as number):
                return ["number", float(number)]
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return ["+", ["number", 0.0], self._expression(operand)]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return ["-", ["number", 0.0], self._expression(operand)]
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return [_OPERATORS[type(op)], self._expression(left), self._expression(right)]
            case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _COMPARISONS:
                return [_COMPARISONS[type(op)], self._expression(left), self._expression(right)]
            case ast.Call(func=ast.Name(id="pmin" | "pmax" as name), args=[_, _, *_] as arguments, keywords=[]):
                return [name, *map(self._expression, arguments)]
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name not in _SPECIALS:
                if called := _call(name, self._expression(argument)):
                    return called
        raise OptionError(
            f"A formula cannot hold {self._label(ast.unparse(node))!r}. It takes arithmetic, comparisons and "
            f"the functions {_FUNCTIONS}, and as terms of their own {', '.join(_SPECIALS)}."
        )


def _number(text: str) -> str:
    """One of R's numbers, such as 010, 2L, .5, 1e-3 or 0x1F, in plain digits."""
    if not (match := _NUMBER.fullmatch(text)) or not math.isfinite(value := float(match[2] or int(match[1], 16))):
        raise OptionError(
            f"{text[:QUOTED]!r} in the formula is not a number. If it is a column's name, put it in backticks."
        )
    whole, _, fraction = f"{Decimal(repr(value)):f}".partition(".")
    return whole if match[1] or match[2].isdigit() else f"{whole}.{fraction or 0}"


def _knots(arguments: list[ast.expr]) -> Knots | None:
    match arguments:
        case []:
            return DEFAULT_KNOTS
        case [ast.Constant(value=int() | float() as count)] if count in KNOTS:
            return int(count)
        case [ast.Call(func=ast.Name(id="c"), args=places, keywords=[])] if len(places) in KNOTS:
            with suppress(ValueError, TypeError):
                knots = sorted({float(ast.literal_eval(place)) for place in places})
                return tuple(knots) if len(knots) == len(places) else None
    return None


def _call(name: str, argument: Expression) -> Expression | None:
    forms: dict[str, Expression] = {
        "I": argument,
        "C": ["factor", argument],
        "log1p": ["log", ["+", ["number", 1.0], argument]],
        "log2": ["/", ["log", argument], ["number", math.log(2)]],
        "log10": ["/", ["log", argument], ["number", math.log(10)]],
    }
    return [name, argument] if name in ("log", "sqrt", "exp", "abs", "factor") else forms.get(name)
