"""Holding the levels of new patients against a model's. Only counts leave the engine."""

import unicodedata
from typing import NamedTuple

import numpy as np

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.long_table import FEW_ROWS
from lsa_duck.stored.model import level_digest
from lsa_duck.stored.recipe import MISSING_LEVEL, Rule


class Factor(NamedTuple):
    name: str
    column: str
    rule: Rule
    seen: list[int] | None  # see Model.seen_levels; None if that is not known
    may_be_all_new: bool = False

    @property
    def named(self) -> list[str]:
        """The levels that the model tells apart from all others."""
        return self.rule.levels or list(self.rule.encoding or {})

    @property
    def expects_more(self) -> bool:
        """Whether the model has a rule for rare levels, so that a new one is no surprise."""
        return self.rule.levels is None or self.rule.pooled > 0


class _Tally(NamedTuple):
    """See sql/predict/levels.sql."""

    different: int = 0
    known: int = 0
    matched: int = 0
    unnamed: int = 0
    unseen: int = 0
    misspelt: int = 0


def check_levels(engine: Engine, rows: Relation, factors: list[Factor], n_rows: int) -> tuple[list[str], list[str]]:
    """The problems and the notices. Neither names a level: few patients may have it."""
    problems, notices = [], []
    for factor, tally in zip(factors, _tallies(engine, rows, factors) if factors else []):
        unsure = factor.seen is None and factor.expects_more  # An unnamed level may be one that training saw.
        by_chance = factor.expects_more and (tally.known <= FEW_ROWS or (unsure and tally.different == 1))
        if tally.misspelt and not (unsure and tally.matched):
            problems.append(
                f"In {tally.misspelt:,} of {n_rows:,} rows, {factor.name!r} differs from a level of the model only in "
                "leading or trailing zeros, letter case, spaces, quotes or the form of an accent. Write it as the "
                "training data did or, if it is another level, give it another name."
            )
        elif tally.known and not (tally.matched or by_chance or factor.may_be_all_new):
            problems.append(
                f"None of the {tally.known:,} values of {factor.name!r} is a level that the model knows. Write the "
                "levels as the training data did."
            )
        elif not tally.known and n_rows > FEW_ROWS and factor.seen and level_digest(MISSING_LEVEL) not in factor.seen:
            problems.append(f"{factor.name!r} is empty in all {n_rows:,} rows, and never was in training. Fill it in.")
        elif notice := _notice(factor, tally, n_rows):
            notices.append(notice)
    return list(dict.fromkeys(problems)), list(dict.fromkeys(notices))


def _tallies(engine: Engine, rows: Relation, factors: list[Factor]) -> list[_Tally]:
    def upload(name: str, lists: list[list], dtype: type) -> Relation:
        places = np.repeat(np.arange(len(lists), dtype=np.int32), [len(values) for values in lists])
        return engine.upload(name, {"factor": places, name: np.array([v for vs in lists for v in vs], dtype=dtype)})

    counts = engine.fetch(
        "predict/levels",
        rows=rows,
        places=[str(place) for place in range(len(factors))],
        columns=[factor.column for factor in factors],
        # An empty table would have no types, so each gets a row that belongs to no factor.
        named=upload("level", [*(factor.named for factor in factors), [""]], object),
        spellings=upload("level", [*(_both_forms(factor.named) for factor in factors), [""]], object),
        seen=upload("digest", [*(factor.seen or [] for factor in factors), [0]], np.int64),
        missing_level=MISSING_LEVEL,
    )
    by_place = dict(zip(counts["factor"].tolist(), zip(*(counts[name].tolist() for name in _Tally._fields))))
    return [_Tally(*by_place.get(place, ())) for place in range(len(factors))]


def _both_forms(levels: list[str]) -> list[str]:
    """Unicode writes an accent either within its letter or after it."""
    return [unicodedata.normalize(form, level) for level in levels for form in ("NFC", "NFD")]


def _notice(factor: Factor, tally: _Tally, n_rows: int) -> str | None:
    if factor.rule.levels is None:
        count, fate = tally.unseen, "They get 0"
        kind = "the model never saw" if factor.seen is not None else "has no encoding of its own, or was never seen"
    else:
        count, kind = tally.unnamed, "the model pooled or never saw"
        fate = "They are scored as " + ("'(other)'" if factor.rule.other else "the reference level")
        fate += f" (never seen: {tally.unseen:,})" if factor.seen is not None else ""
    return f"In {count:,} of {n_rows:,} rows, {factor.name!r} has a level that {kind}. {fate}." if count else None
