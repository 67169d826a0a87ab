"""A factor: a column for each level that has enough events in the training sample, and one for the rest."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.design.encoder import EncoderSettings
from lsa_duck.design.level_counts import level_counts
from lsa_duck.design.lookups import Lookup
from lsa_duck.design.terms.term import Packable
from lsa_duck.engine.base import Engine
from lsa_duck.stored.recipe import Component, Rule


class Factor(Packable):
    gives = ("level", "other")
    share = 1.0

    @staticmethod
    def learn(
        terms: Sequence["Factor"], cohort: Cohort, samples: list[Sample], encoder: EncoderSettings
    ) -> list[list[Rule | None]]:
        return [
            [term.rule([by_fold[fold] for fold in cohort.members(sample)]) for sample in samples]
            for term, by_fold in zip(terms, level_counts(cohort, [term.variable for term in terms]))
        ]

    def rule(self, folds: list[tuple[Counter[str], Counter[str]]]) -> Rule:
        rows, events = (sum(counts, Counter[str]()) for counts in zip(*folds))
        fewest = self.variable.settings.pool_below or 0
        seen = [level for level in self.variable.levels if rows[level]]
        kept = [level for level in seen if events[level] >= fewest]
        pooled_events = events.total() - sum(events[level] for level in kept)
        other = bool(kept) and len(kept) < len(seen) and pooled_events >= fewest
        if self.variable.implied and (first := next((level for level in kept if events[level]), None)) is not None:
            kept.sort(key=lambda level: level != first)  # Against a level without events, every other diverges.
        return Rule(levels=kept, other=other, pooled=len(seen) - len(kept))

    def parts(self, rule: Rule, contrasts: bool) -> list[Component]:
        levels = [Component(self.variable.name, "level", level) for level in (rule.levels or [])[contrasts:]]
        return levels + [Component(self.variable.name, "other")] * rule.other

    def is_whole(self, whole_factors: bool) -> bool:
        return whole_factors

    def is_flag(self, part: Component) -> bool:
        return True

    @staticmethod
    def sql(engine: Engine, part: Component, rule: Rule, source: str) -> str:
        if (outside := _all_but(part, rule)) is None:
            return engine.expression("is_level", source, part.level)
        return engine.expression("is_other", source, outside) if outside else "1e0"

    @property
    def possible(self) -> np.ndarray:
        return np.array(self.variable.levels, dtype=object)

    def digit(self, engine: Engine) -> tuple[str, list[Lookup]]:
        name, positions = f"{self.variable.column}_digit", np.arange(len(self.possible), dtype=np.int32)
        return name, [Lookup(self.variable.column, {"level": self.possible, name: positions})]

    def values(self, part: Component, rule: Rule) -> np.ndarray:
        if (outside := _all_but(part, rule)) is None:
            return self.possible == part.level
        return ~np.isin(self.possible, np.array(outside, dtype=object))


def _all_but(part: Component, rule: Rule) -> list[str] | None:
    """For the part that takes pooled and unseen levels, the levels that it does not take."""
    levels = rule.levels or []
    if rule.other:
        return levels if part.kind == "other" else None
    return levels[1:] if part.level == levels[0] else None
