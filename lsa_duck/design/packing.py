"""Packing flags and factors into small integer codes. It loses nothing and ignores the outcome."""

import math
from dataclasses import dataclass, field

import numpy as np

from lsa_duck.cohort.cohort import Variable
from lsa_duck.design.lookups import Lookup
from lsa_duck.engine.base import Engine

MAX_CODES = 256  # a pair of blocks then has 65,536 combinations, which still fit the processor's cache


@dataclass
class Code:
    """A column of codes: the positions of some variables' values, as the digits of one number."""

    name: str
    size: int = 1
    strides: dict[str, int] = field(default_factory=dict)
    variables: list[Variable] = field(default_factory=list)

    def values(self, variable: Variable) -> np.ndarray:
        """The variable's value at each code."""
        possible = _possible(variable)
        return possible[np.arange(self.size) // self.strides[variable.name] % len(possible)]

    @property
    def share(self) -> float:
        """Roughly, of the rows whose code is not 0."""
        return 1 - math.prod(1 - v.mean if v.kind == "flag" else 0 for v in self.variables)

    def sql(self, engine: Engine) -> str:
        digits = [
            engine.expression("flag_digit", v.column, v.has_missing) if v.kind == "flag" else f"{v.column}_digit"
            for v in self.variables
        ]
        return engine.expression("code", list(zip(digits, self.strides.values())), self.size)

    def lookups(self) -> list[Lookup]:
        return [
            Lookup(v.column, {"level": _possible(v), f"{v.column}_digit": np.arange(len(v.levels), dtype=np.int32)})
            for v in self.variables
            if v.kind != "flag"
        ]


def pack(variables: list[Variable]) -> list[Code]:
    """Rare flags come first and share blocks, so that most rows of those blocks can be passed over."""
    codes: list[Code] = []
    for variable in sorted(variables, key=lambda v: (v.kind != "flag", v.mean, len(v.levels))):
        count = len(_possible(variable))
        if not codes or codes[-1].size * count > MAX_CODES:
            codes.append(Code(f"b{len(codes)}"))
        code = codes[-1]
        code.variables.append(variable)
        code.strides[variable.name] = code.size
        code.size *= count
    return codes


def _possible(variable: Variable) -> np.ndarray:
    if variable.kind == "flag":
        return np.array([0.0, 1.0, np.nan][: 2 + variable.has_missing])
    return np.array(variable.levels, dtype=object)
