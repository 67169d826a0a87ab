"""One scan of the study's columns."""

import re
from typing import Any

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.plan import Candidate
from lsa_duck.extract.roles import IDS, ROLES
from lsa_duck.extract.table import LARGEST

_ID_NAME = re.compile(r"(^|[_. ])(id|mrn)$|^(pat|patient|person|member|enrol|subj|usubj)id$", re.IGNORECASE)


class Profile:
    """Counts and ranges of the columns of `rows`, whose `kinds` are those of extract.fields."""

    def __init__(
        self,
        engine: Engine,
        rows: Relation,
        kinds: dict[str, str],
        candidates: dict[str, Candidate],
        scored: bool = False,
    ) -> None:
        self.kinds, self.candidates, self.scored = kinds, candidates, scored
        numeric = [column for column, kind in kinds.items() if kind != "text" and column not in IDS]
        content = [engine.expression("cast_to", c, "double" if c in numeric else "string") for c in kinds]
        roles = {role: role if role in kinds else "null" for role in ROLES}
        self.figures: dict[str, Any] = engine.fetch_row(
            "cohort/profile", rows=rows, columns=list(kinds), numeric=numeric, content=content, **roles
        )
        self.rows: int = self.figures["n_rows"]
        known = [column for column in numeric if self.missing(column) < self.rows]
        suspects = {
            "infinite": [c for c in known if not max(map(abs, self.range(c)[::-1])) <= LARGEST],
            "unit_range": [c for c in known if c in candidates and kinds[c] == "double" and self._ends_are_flags(c)],
            "distinct": [c for c in candidates if self._may_be_id(c)],
        }
        if any(suspects.values()):
            self.figures |= engine.fetch_row("cohort/suspects", rows=rows, **suspects)

    def missing(self, column: str) -> int:
        return self.rows - self.figures[f"{column}_known"]

    def is_empty(self, column: str) -> bool:
        """Whether a fit has nothing to learn from it. For patients who are only scored, it is just missing."""
        return self.missing(column) == self.rows and not self.scored

    def range(self, column: str) -> tuple[float, float]:
        return self.figures[f"{column}_low"], self.figures[f"{column}_high"]

    def is_flag(self, column: str) -> bool:
        return self._ends_are_flags(column) and not self.figures.get(f"{column}_fractional")

    def infinite(self, column: str) -> int:
        return self.figures.get(f"{column}_infinite", 0)

    def distinct(self, column: str) -> int:
        """Counted only where the column may be an id, as any text may; otherwise 0."""
        return self.figures.get(f"{column}_distinct", 0)

    def looks_like_id(self, column: str) -> bool:
        distinct, known = self.distinct(column), self.rows - self.missing(column)
        return distinct > 2 and (distinct > max(0.9 * known, 20) or self._named_like_id(column))

    def share(self, count: int) -> str:
        return f"{count:,} of {self.rows:,} rows"

    def _ends_are_flags(self, column: str) -> bool:
        return set(self.range(column)) <= {0, 1}

    def _named_like_id(self, column: str) -> bool:
        return self.kinds[column] != "text" and bool(_ID_NAME.search(self.candidates[column].name))

    def _may_be_id(self, column: str) -> bool:
        candidate = self.candidates[column]
        if self.scored or candidate.expression[0] != "column" or candidate.settings.type:
            return False
        if self.kinds[column] == "text" or self._named_like_id(column):
            return True
        low, high = self.range(column)
        return high - low + 1 == self.rows  # a row number
