"""A number, imputed and winsorised by its training sample's own statistics."""

import math
from collections.abc import Sequence
from typing import ClassVar

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.design.encoder import EncoderSettings
from lsa_duck.design.terms.term import LEAVE_OUT, Term
from lsa_duck.engine.base import Engine
from lsa_duck.errors import CohortError
from lsa_duck.stored.recipe import Component, Rule

QUANTILE_VALUES = 50_000_000  # held at once: an exact quantile cannot spill to disk

Shares = dict[str, float | None]  # quantiles by name, where None is the mean


class Number(Term):
    gives: ClassVar[tuple[str, ...]] = ("value", "missing")

    @staticmethod
    def learn(
        terms: Sequence["Number"], cohort: Cohort, samples: list[Sample], encoder: EncoderSettings
    ) -> list[list[Rule | None]]:
        wanted = [(term, sample, *item) for term in terms for sample in samples for item in term.wanted(sample).items()]
        values = _statistics(cohort, [(term.variable.column, sample, share) for term, sample, _, share in wanted])
        unknown = {term.variable.name: term.variable for (term, *_), value in zip(wanted, values) if math.isnan(value)}
        if named := [name for name, variable in unknown.items() if not variable.implied]:
            raise CohortError(*(f"{name!r} has no known value in a training sample. {LEAVE_OUT}" for name in named))
        answers = iter(values)
        return [[term.rule(dict(zip(term.wanted(sample), answers))) for sample in samples] for term in terms]

    def wanted(self, sample: Sample) -> Shares:
        """The statistics of the sample's known values that `rule` needs."""
        settings, shares = self.variable.settings, Shares()
        # A complete column needs its fill only for new patients, whom the fit to every row scores.
        if settings.missing in ("median", "mean") and (self.variable.has_missing or sample is None):
            shares["fill"] = 0.5 if settings.missing == "median" else None
        return shares | ({"low": self.tail, "high": 1 - self.tail} if self.tail else {})

    def rule(self, statistics: dict[str, float]) -> Rule | None:
        settings = self.variable.settings
        imputed = settings.missing in ("median", "mean", "zero")
        if not (imputed or self.tail):
            return None
        if any(map(math.isnan, statistics.values())):
            statistics = {"fill": 0.0}  # With no known value it is constant, and will be set aside.
        return Rule(
            fill=0.0 if settings.missing == "zero" else statistics.get("fill"),
            indicator=bool(imputed and settings.missing_indicator and self.variable.has_missing),
            low=statistics.get("low"),
            high=statistics.get("high"),
        )

    @property
    def tail(self) -> float:
        return self.variable.settings.winsorize or 0.0

    def parts(self, rule: Rule, contrasts: bool) -> list[Component]:
        return [Component(self.variable.name)]

    def indicators(self, rule: Rule) -> list[Component]:
        return [Component(self.variable.name, "missing")] * rule.indicator

    def is_flag(self, part: Component) -> bool:
        return part.kind == "missing"

    @staticmethod
    def sql(engine: Engine, part: Component, rule: Rule, source: str) -> str:
        if part.kind == "missing":
            return engine.expression("is_missing", source)
        return engine.expression("value", source, rule)


def _statistics(cohort: Cohort, wanted: list[tuple[str, Sample, float | None]]) -> list[float]:
    engine, size, answers = cohort.engine, max(1, min(200, QUANTILE_VALUES // cohort.census().rows)), []
    for start in range(0, len(wanted), size):
        batch = {f"x{j}": each for j, each in enumerate(wanted[start : start + size])}
        values = [(x, column, engine.expression("in_sample", sample)) for x, (column, sample, _) in batch.items()]
        shares = {x: share for x, (_, _, share) in batch.items()}
        row = engine.fetch_row("design/statistics", rows=cohort.rows, values=values, shares=shares)
        answers += [row[x] for x in batch]
    return answers
