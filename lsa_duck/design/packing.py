"""Packing flags and factors into small integer codes. It loses nothing and ignores the outcome."""

import math
from dataclasses import dataclass, field

import numpy as np

from lsa_duck.design.lookups import Lookup
from lsa_duck.design.terms.term import Packable
from lsa_duck.engine.base import Engine
from lsa_duck.stored.recipe import Component, Rule

MAX_CODES = 256  # a pair of blocks then has 65,536 combinations, which still fit the processor's cache


@dataclass(eq=False)
class Code:
    """A column of codes: the positions of some variables' values, as the digits of one number."""

    name: str
    size: int = 1
    strides: dict[str, int] = field(default_factory=dict)
    terms: dict[str, Packable] = field(default_factory=dict)

    def values(self, part: Component, rule: Rule) -> np.ndarray:
        """The part's value at each code."""
        by_digit = self.terms[part.variable].values(part, rule).astype(float)
        return by_digit[np.arange(self.size) // self.strides[part.variable] % len(by_digit)]

    @property
    def share(self) -> float:
        """Roughly, of the rows whose code is not 0."""
        return 1 - math.prod(1 - term.share for term in self.terms.values())

    def sql(self, engine: Engine) -> tuple[str, list[Lookup]]:
        """The code, and the tables that it reads."""
        digits, lookups = zip(*(term.digit(engine) for term in self.terms.values()))
        sql = engine.expression("code", list(zip(digits, self.strides.values())), self.size)
        return sql, [lookup for listed in lookups for lookup in listed]


def pack(terms: list[Packable]) -> list[Code]:
    """Rare flags come first and share blocks, so that most rows of those blocks can be passed over."""
    codes: list[Code] = []
    for term in sorted(terms, key=lambda term: (term.share, len(term.variable.levels))):
        if not codes or codes[-1].size * len(term.possible) > MAX_CODES:
            codes.append(Code(f"b{len(codes)}"))
        code, name = codes[-1], term.variable.name
        code.terms[name], code.strides[name] = term, code.size
        code.size *= len(term.possible)
    return codes
