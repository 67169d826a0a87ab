"""From a formula's right-hand side to its terms, by the rules of R's `terms`. Each product is judged first."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import or_

from lsa_duck.errors import OptionError
from lsa_duck.extract.expressions import MAX_DEPTH, TOO_DEEP
from lsa_duck.extract.precedence import Node, Tree, tokens_of, tree_of
from lsa_duck.settings.concerns import MAX_COEFFICIENTS

DOT = "_dot_"
MAX_DEGREE = 20
MAX_PAIRS = 3_000_000  # of terms, over all of a formula's products

_TOO_MANY = (
    f"A product or power in the formula gives more than {MAX_COEFFICIENTS:,} terms, which is the limit. "
    "Name the interactions that you need."
)


class Expansion:
    """A term is a set of variables, held as bits. Variables are texts, numbered as they first appear."""

    def __init__(self, text: str, dot: list[str], spelling: Callable[[str], str]) -> None:
        """`spelling` writes equal calls alike. What is no formula raises SyntaxError."""
        tree = tree_of(tokens := tokens_of(text, spelling))
        words = dict.fromkeys(token for token in tokens if token[0].isidentifier() or token[1:].endswith(")"))
        self.variables = list(dict.fromkeys(name for word in words for name in (dot if word == DOT else [word])))
        self.has_dot = DOT in words
        self._bits = {name: 1 << i for i, name in enumerate(self.variables)}
        self._dot, self._pairs = [self._bits[name] for name in dot if self.has_dot], 0
        self.named: set[str] = set()  # written out, other than to be removed
        terms = sorted(self._expand(tree, 0, removing=False), key=int.bit_count)
        if terms and terms[-1].bit_count() > MAX_DEGREE:
            raise OptionError(f"An interaction may have {MAX_DEGREE} variables at most. Multiply some inside I().")
        self.terms = [tuple(self._members(term)) for term in terms]

    def _members(self, term: int) -> Iterator[str]:
        while term:
            yield self.variables[(term & -term).bit_length() - 1]
            term &= term - 1

    def _expand(self, node: Tree, depth: int, removing: bool) -> list[int]:
        if depth > MAX_DEPTH:
            raise OptionError(TOO_DEEP)
        steps = []  # A long sum leans to the left, and is walked without recursion.
        while isinstance(node, Node) and node.sign in ("+", "-"):
            steps.append((node.sign, node.right))
            node = node.left
        terms = dict.fromkeys(self._summand(node, depth + 1, removing))
        for sign, operand in reversed(steps):
            for term in self._expand(operand, depth + 1, removing or sign == "-"):
                terms.setdefault(term) if sign == "+" else terms.pop(term, None)
        return list(terms)

    def _summand(self, node: Tree, depth: int, removing: bool) -> list[int]:
        if isinstance(node, str):
            return self._leaf(node, removing)
        sign, left = node.sign, self._expand(node.left, depth, removing)
        if sign == "**":
            return self._power(left, node.right)
        right = self._expand(node.right, depth, removing)
        if not (left and right):
            raise OptionError("An interaction in the formula has no variable on one side. Put arithmetic inside I().")
        if sign == "/":
            return _distinct([*left, *self._cross([reduce(or_, left)], right)])
        if sign == "%in%":
            return self._cross(left, [reduce(or_, right)])
        return _distinct([*(left + right if sign == "*" else []), *self._cross(left, right)])

    def _leaf(self, token: str, removing: bool) -> list[int]:
        if token == DOT:
            self._charge(len(self._dot))
            return self._dot
        if token in self._bits:
            self.named.update([] if removing else [token])
            return [self._bits[token]]
        if float(token) not in (0, 1):
            raise SyntaxError
        return []  # A Cox model has no intercept to add or remove.

    def _power(self, base: list[int], exponent: Tree) -> list[int]:
        if isinstance(exponent, Node) or exponent in self._bits or exponent == DOT or float(exponent) < 2:
            raise OptionError("In a formula, ^ takes a number from 2 up and gives interactions. A power is I(x^2).")
        terms = base
        for _ in range(int(min(float(exponent), MAX_COEFFICIENTS)) - 1):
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
