"""A number that is 0 or 1. It is imputed as any number is, and never winsorised."""

import numpy as np

from lsa_duck.design.lookups import Lookup
from lsa_duck.design.terms.number import Number
from lsa_duck.design.terms.term import Packable
from lsa_duck.engine.base import Engine
from lsa_duck.stored.recipe import Component, Rule


class Flag(Number, Packable):
    gives = ("complement",)  # beside those of any number
    tail = 0.0

    def parts(self, rule: Rule, contrasts: bool) -> list[Component]:
        """To R, a logical is a factor whose reference is FALSE."""
        reference = [Component(self.variable.name, "complement")] if self.variable.logical and not contrasts else []
        return reference + super().parts(rule, contrasts)

    @staticmethod
    def sql(engine: Engine, part: Component, rule: Rule, source: str) -> str:
        return engine.expression("complement", engine.expression("value", source, rule))

    def is_flag(self, part: Component) -> bool:
        return True

    def is_binary(self, part: Component, rule: Rule) -> bool:
        return part.kind == "missing" or not self.variable.has_missing or rule.fill in (0, 1)

    @property
    def possible(self) -> np.ndarray:
        return np.array([0.0, 1.0, np.nan][: 2 + self.variable.has_missing])

    @property
    def share(self) -> float:
        return self.variable.mean

    def digit(self, engine: Engine) -> tuple[str, list[Lookup]]:
        return engine.expression("flag_digit", self.variable.column, self.variable.has_missing), []

    def values(self, part: Component, rule: Rule) -> np.ndarray:
        return np.isnan(self.possible) if part.kind == "missing" else np.nan_to_num(self.possible, nan=rule.fill or 0.0)
