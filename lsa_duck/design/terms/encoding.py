"""A factor as one column: the log hazard ratios that design/encoder.py learns for its levels."""

from collections.abc import Sequence

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.design.encoder import EncoderSettings, learn_encodings
from lsa_duck.design.terms.term import Term
from lsa_duck.engine.base import Engine
from lsa_duck.stored.recipe import Component, Rule


class Encoding(Term):
    gives = ("encoding",)
    fewest_events = 5

    @staticmethod
    def learn(
        terms: Sequence[Term], cohort: Cohort, samples: list[Sample], encoder: EncoderSettings
    ) -> list[list[Rule | None]]:
        return [[*learn_encodings(cohort, term.variable, samples, encoder)] for term in terms]

    def parts(self, rule: Rule, contrasts: bool) -> list[Component]:
        return [Component(self.variable.name, "encoding")]

    @staticmethod
    def sql(engine: Engine, part: Component, rule: Rule, source: str) -> str:
        """`source` is already a number: design/lookups.py joins each row to its level's."""
        return engine.expression("cast_to", source, "double")
