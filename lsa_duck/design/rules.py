"""Learning each sample's imputation, winsorising and factor levels, from that sample's rows alone."""

import math
from collections import Counter

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Sample, Variable
from lsa_duck.errors import CohortError
from lsa_duck.stored.recipe import Rule

QUANTILE_VALUES = 50_000_000  # held at once: an exact quantile cannot spill to disk


def learn_rules(cohort: Cohort, samples: list[Sample]) -> list[dict[str, Rule]]:
    """For each sample, a rule for every number and factor that needs one."""
    learned: list[dict[str, Rule]] = [{} for _ in samples]
    _learn_numbers(cohort, samples, learned)
    _learn_levels(cohort, samples, learned)
    return learned


def _learn_numbers(cohort: Cohort, samples: list[Sample], learned: list[dict[str, Rule]]) -> None:
    wanted: list[tuple[Variable, Sample, Rule, str, float | None]] = []  # a share of None asks for the mean
    for variable in cohort.variables.values():
        settings = variable.settings
        imputed = variable.kind in ("flag", "number") and settings.missing in ("median", "mean", "zero")
        tail = settings.winsorize if variable.kind == "number" else 0
        for sample, rules in zip(samples, learned):
            if not (imputed or tail):
                continue
            rule = rules[variable.name] = Rule()
            if imputed:
                rule.fill, rule.indicator = 0.0, bool(settings.missing_indicator and variable.has_missing)
            # A complete column needs its fill only for new patients, whom the fit to every row scores.
            if imputed and settings.missing != "zero" and (variable.has_missing or sample is None):
                wanted.append((variable, sample, rule, "fill", 0.5 if settings.missing == "median" else None))
            elif not variable.has_missing and settings.missing != "zero":
                rule.fill = None
            if tail:
                wanted += [(variable, sample, rule, "low", tail), (variable, sample, rule, "high", 1 - tail)]
    size = max(1, min(200, QUANTILE_VALUES // cohort.census().rows))
    for start in range(0, len(wanted), size):
        batch = wanted[start : start + size]
        asked = [(variable.column, share, sample) for variable, sample, _, _, share in batch]
        found = cohort.engine.fetch_row("design/statistics", rows=cohort.rows, wanted=asked)
        for (variable, _, rule, name, _), value in zip(batch, found.values()):
            if math.isnan(value):
                raise CohortError(
                    f"{variable.name!r} has no known value in a training sample. Leave it out with --exclude."
                )
            setattr(rule, name, value)


def level_counts(cohort: Cohort, variables: list[Variable]) -> list[dict[int, tuple[Counter[str], Counter[str]]]]:
    """For each variable and fold: the rows, and the events, at each level."""
    if not variables:
        return []
    found = cohort.engine.fetch("design/level_events", rows=cohort.rows, columns=[v.column for v in variables])

    def counter(name: str, here: np.ndarray) -> Counter[str]:
        return Counter(dict(zip(found["level"][here], found[name][here].tolist())))

    return [
        {
            fold: (counter("n_rows", here), counter("events", here))
            for fold in cohort.folds
            for here in [(found["factor"] == i) & (found["fold"] == fold)]
        }
        for i in range(len(variables))
    ]


def _learn_levels(cohort: Cohort, samples: list[Sample], learned: list[dict[str, Rule]]) -> None:
    factors = [variable for variable in cohort.variables.values() if variable.kind == "factor"]
    for variable, by_fold in zip(factors, level_counts(cohort, factors)):
        fewest = variable.settings.pool_below or 0
        for sample, rules in zip(samples, learned):
            rows, events = (sum((by_fold[fold][i] for fold in cohort.members(sample)), Counter[str]()) for i in (0, 1))
            seen = [level for level in variable.levels if rows[level]]
            kept = [level for level in seen if events[level] >= fewest]
            pooled_events = events.total() - sum(events[level] for level in kept)
            other = bool(kept) and len(kept) < len(seen) and pooled_events >= fewest
            rules[variable.name] = Rule(levels=kept, other=other, pooled=len(seen) - len(kept))
