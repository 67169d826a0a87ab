"""What every kind of variable supplies."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Sample, Variable
from lsa_duck.design.encoder import EncoderSettings
from lsa_duck.design.lookups import Lookup
from lsa_duck.engine.base import Engine
from lsa_duck.stored.recipe import Component, Rule

LEAVE_OUT = "Leave it out, with --exclude or from the formula."


@dataclass(frozen=True)
class Term(ABC):
    variable: Variable

    gives: ClassVar[tuple[str, ...]]  # the kinds of Component that `sql` computes
    fewest_events: ClassVar[int] = 0  # if not 0, a column that fewer events have away from 0 is set aside

    @staticmethod
    @abstractmethod
    def learn(
        terms: Sequence, cohort: Cohort, samples: list[Sample], encoder: EncoderSettings
    ) -> list[list[Rule | None]]:
        """Each term's rule in each sample, from that sample's rows alone. Kinds that share this share a scan."""

    @abstractmethod
    def parts(self, rule: Rule, contrasts: bool) -> list[Component]:
        """Its columns. Without `contrasts`, a reference level has one too."""

    @staticmethod
    @abstractmethod
    def sql(engine: Engine, part: Component, rule: Rule, source: str) -> str:
        """A part's values from the SQL column `source`. Prediction has no cohort, so a rule holds all it needs."""

    def indicators(self, rule: Rule) -> list[Component]:
        """The 0/1 columns that it adds as a main effect only."""
        return []

    def is_whole(self, whole_factors: bool) -> bool:
        """Whether the columns of a term that holds it enter or leave a model together."""
        return False

    def is_flag(self, part: Component) -> bool:
        """Whether a part is 0 or 1, but for an imputed value."""
        return False

    def is_binary(self, part: Component, rule: Rule) -> bool:
        return self.is_flag(part)


class Packable(Term):
    """A term with few possible values, which is stored as a digit of a code; see design/packing.py."""

    @property
    @abstractmethod
    def possible(self) -> np.ndarray: ...

    @property
    @abstractmethod
    def share(self) -> float:
        """Roughly, of the rows whose digit is not 0."""

    @abstractmethod
    def digit(self, engine: Engine) -> tuple[str, list[Lookup]]:
        """A value's position among the possible ones, in SQL, and the tables that this reads."""

    @abstractmethod
    def values(self, part: Component, rule: Rule) -> np.ndarray:
        """What `sql` gives at each possible value."""
