"""A formula's right-hand side as a tree, under R's precedence. Its names are already placeholders."""

import re
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from lsa_duck.errors import OptionError
from lsa_duck.extract.expressions import MAX_DEPTH, TOO_DEEP

_RANKS = {"+": 1, "-": 1, "*": 2, "/": 2, "%in%": 3, ":": 4, "**": 6}
_SIGN_RANK = 5
_TOKEN = re.compile(r"\*\*|%in%|[\w.]+\(?|\S")


class Node(NamedTuple):
    sign: str
    left: "Tree"
    right: "Tree"


Tree = Node | str  # A leaf is a name, a call or a number.


def tokens_of(text: str, spelling: Callable[[str], str]) -> list[str]:
    """A whole call is one token, in its `spelling`."""
    tokens, start, brackets = [], 0, 0
    for match in _TOKEN.finditer(text):
        opens = match[0].endswith("(")
        if brackets:
            brackets += opens - (match[0] == ")")
            tokens += [] if brackets else [spelling(text[start : match.end()])]
        elif opens and match[0] != "(":
            start, brackets = match.start(), 1
        else:
            tokens.append(match[0])
    if brackets:
        raise SyntaxError
    return tokens


def tree_of(tokens: list[str]) -> Tree:
    """What is no formula raises SyntaxError. A leading minus takes its operand away from 0, which is no term."""
    ahead = deque([*tokens, ")"])

    def parse(least_rank: int, depth: int) -> Tree:
        if depth > MAX_DEPTH:
            raise OptionError(TOO_DEEP)
        tree = operand(depth)
        while ahead and (rank := _RANKS.get(ahead[0], 0)) >= least_rank:
            sign = ahead.popleft()
            tree = Node(sign, tree, parse(rank, depth + 1) if sign == "**" else parse(rank + 1, depth))
        return tree

    def operand(depth: int) -> Tree:
        while (token := ahead.popleft()) == "+":
            pass
        if token == "-":
            return Node("-", "0", parse(_SIGN_RANK, depth + 1))
        if token == "(":
            return closed(parse(1, depth + 1))
        if not re.match(r"\w", token):
            raise SyntaxError
        return token

    def closed(tree: Tree) -> Tree:
        if not ahead or ahead.popleft() != ")":
            raise SyntaxError
        return tree

    tree = closed(parse(1, 0))
    if ahead:
        raise SyntaxError
    return tree
