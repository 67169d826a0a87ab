"""From a formula's right-hand side to its terms, by the rules of R's `terms`.

formulaic parses it, under R's precedence. The expansion is done here, so that each product is judged first.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import or_
from typing import Any

from formulaic.parser.algos import tokenize, tokens_to_ast
from formulaic.parser.types import ASTNode, Operator, OperatorResolver, Token

from lsa_duck.errors import OptionError
from lsa_duck.extract.expressions import MAX_DEPTH, TOO_DEEP
from lsa_duck.settings.concerns import MAX_COEFFICIENTS

DOT = "_dot_"
MAX_DEGREE = 20
MAX_PAIRS = 3_000_000  # of terms, over all of a formula's products

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "in": 3, ":": 4, "negative": 5, "**": 6}
_TOO_MANY = (
    f"A product or power in the formula gives more than {MAX_COEFFICIENTS:,} terms, which is the limit. "
    "Name the interactions that you need."
)


class _Operators(OperatorResolver):
    @property
    def operators(self) -> list[Operator]:
        special: dict[str, Any] = {
            "negative": {"arity": 1, "fixity": "prefix"},
            "**": {"arity": 2, "associativity": "right"},
        }
        usual = {"arity": 2, "associativity": "left"}
        return [Operator(sign, precedence=rank, **special.get(sign, usual)) for sign, rank in _PRECEDENCE.items()]


class Expansion:
    """A term is a set of variables, held as bits. Variables are texts, numbered as they first appear."""

    def __init__(self, text: str, dot: list[str], spelling: Callable[[str], str]) -> None:
        """`spelling` writes equal calls alike. What is no formula raises SyntaxError, or formulaic's errors."""
        tokens = list(_tokens(text, spelling))
        _check_nesting(tokens)
        words = dict.fromkeys(token.token for token in tokens if token.kind in (Token.Kind.NAME, Token.Kind.PYTHON))
        self.variables = list(dict.fromkeys(name for word in words for name in (dot if word == DOT else [word])))
        self.has_dot = DOT in words
        self._bits = {name: 1 << i for i, name in enumerate(self.variables)}
        self._dot, self._pairs = [self._bits[name] for name in dot if self.has_dot], 0
        self.named: set[str] = set()  # written out, other than to be removed
        terms = sorted(self._expand(tokens_to_ast(tokens, _Operators()), 0, removing=False), key=int.bit_count)
        if terms and terms[-1].bit_count() > MAX_DEGREE:
            raise OptionError(f"An interaction may have {MAX_DEGREE} variables at most. Multiply some inside I().")
        self.terms = [tuple(self._members(term)) for term in terms]

    def _members(self, term: int) -> Iterator[str]:
        while term:
            yield self.variables[(term & -term).bit_length() - 1]
            term &= term - 1

    def _expand(self, node: Any, depth: int, removing: bool) -> list[int]:
        if depth > MAX_DEPTH:
            raise OptionError(TOO_DEEP)
        steps = []  # A long sum leans to the left, and is walked without recursion.
        while isinstance(node, ASTNode) and node.operator.symbol in ("+", "-"):
            steps.append((node.operator.symbol, node.args[1]))
            node = node.args[0]
        terms = dict.fromkeys(self._summand(node, depth + 1, removing))
        for sign, operand in reversed(steps):
            for term in self._expand(operand, depth + 1, removing or sign == "-"):
                terms.setdefault(term) if sign == "+" else terms.pop(term, None)
        return list(terms)

    def _summand(self, node: Any, depth: int, removing: bool) -> list[int]:
        if not isinstance(node, ASTNode):
            return self._leaf(node, removing)
        sign = node.operator.symbol
        left = self._expand(node.args[0], depth, removing or sign == "negative")
        if sign == "negative":
            return []
        if sign == "**":
            return self._power(left, node.args[1])
        right = self._expand(node.args[1], depth, removing)
        if not (left and right):
            raise OptionError("An interaction in the formula has no variable on one side. Put arithmetic inside I().")
        if sign == "/":
            return _distinct([*left, *self._cross([reduce(or_, left)], right)])
        if sign == "in":
            return self._cross(left, [reduce(or_, right)])
        return _distinct([*(left + right if sign == "*" else []), *self._cross(left, right)])

    def _leaf(self, token: Any, removing: bool) -> list[int]:
        if token is not None and token.token == DOT:
            self._charge(len(self._dot))
            return self._dot
        if token is not None and token.token in self._bits:
            self.named.update([] if removing else [token.token])
            return [self._bits[token.token]]
        if token is None or float(token.token) not in (0, 1):
            raise SyntaxError
        return []  # A Cox model has no intercept to add or remove.

    def _power(self, base: list[int], exponent: Any) -> list[int]:
        if getattr(exponent, "kind", None) != Token.Kind.VALUE or float(exponent.token) < 2:
            raise OptionError("In a formula, ^ takes a number from 2 up and gives interactions. A power is I(x^2).")
        terms = base
        for _ in range(int(min(float(exponent.token), MAX_COEFFICIENTS)) - 1):
            terms, before = self._cross(base, terms), terms
            if terms == before:
                break
        return terms

    def _cross(self, left: list[int], right: list[int]) -> list[int]:
        self._charge(len(left) * len(right))
        return _distinct(a | b for a in left for b in right)

    def _charge(self, pairs: int) -> None:
        self._pairs += pairs
        if self._pairs > MAX_PAIRS:
            raise OptionError(f"The formula combines more than {MAX_PAIRS:,} pairs of terms. Write it more simply.")


def _distinct(terms: Iterable[int]) -> list[int]:
    kept: dict[int, None] = {}
    for term in terms:
        kept[term] = None
        if len(kept) > MAX_COEFFICIENTS:
            raise OptionError(_TOO_MANY)
    return list(kept)


def _check_nesting(tokens: list[Token]) -> None:
    """Brackets, signs and powers all wait for their right side, and the parser slows with each that waits."""
    waiting = [0]
    for word in (token.token for token in tokens):
        if word == "(":
            waiting.append(1)
        elif word == ")":
            waiting = waiting[:-1] or [0]
        elif word in _PRECEDENCE:
            waiting[-1] = waiting[-1] + 1 if word in ("negative", "**") else 1
        if sum(waiting) > MAX_DEPTH:
            raise OptionError(TOO_DEEP)


def _tokens(text: str, spelling: Callable[[str], str]) -> Iterator[Token]:
    """One token to an operator, where formulaic joins those that touch."""
    after_operand = False
    for token in tokenize(text):
        if token.kind != Token.Kind.OPERATOR:
            after_operand = token.token != "("
            yield Token(spelling(token.token), kind="python") if token.kind == Token.Kind.PYTHON else token
            continue
        for sign in re.findall(r"\*\*|in|.", token.token):
            if not after_operand and sign not in ("+", "-"):
                raise SyntaxError
            if after_operand or sign == "-":
                yield Token(sign if after_operand else "negative", kind="operator")
            after_operand = False
