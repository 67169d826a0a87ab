"""One scan of the study's columns, and the refusals that follow from it."""

import re
from typing import Any

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.plan import IDS, Candidate, Plan
from lsa_duck.settings.study import Study

LARGEST = 1e150  # beyond this a square overflows
_ID_NAME = re.compile(r"(^|[_. ])(id|mrn)$|^(pat|patient|person|member|enrol|subj|usubj)id$", re.IGNORECASE)


class Profile:
    """Counts and ranges of the columns of `rows`, whose `kinds` are those of extract.fields."""

    def __init__(self, engine: Engine, rows: Relation, kinds: dict[str, str], candidates: dict[str, Candidate]) -> None:
        self.kinds, self.candidates = kinds, candidates
        numeric = [column for column, kind in kinds.items() if kind != "text" and column not in IDS]
        self.found: dict[str, Any] = engine.fetch_row("cohort/profile", rows=rows, columns=list(kinds), numeric=numeric)
        self.rows: int = self.found["n_rows"]
        known = [column for column in numeric if self.missing(column) < self.rows]
        suspects = {
            "infinite": [c for c in known if not max(map(abs, self.range(c)[::-1])) <= LARGEST],
            "unit_range": [c for c in known if c in candidates and kinds[c] == "double" and self._ends_are_flags(c)],
            "distinct": [c for c in candidates if self._may_be_id(c)],
        }
        if any(suspects.values()):
            self.found |= engine.fetch_row("cohort/suspects", rows=rows, **suspects)

    def missing(self, column: str) -> int:
        return self.rows - self.found[f"{column}_known"]

    def range(self, column: str) -> tuple[float, float]:
        return self.found[f"{column}_low"], self.found[f"{column}_high"]

    def is_flag(self, column: str) -> bool:
        return self._ends_are_flags(column) and not self.found.get(f"{column}_fractional")

    def infinite(self, names: dict[str, str]) -> list[str]:
        return [
            f"{name} is infinite, or outside its function's domain, in {self._share(count)}. "
            "Correct those values or leave them empty."
            for column, name in names.items()
            if (count := self.found.get(f"{column}_infinite"))
        ]

    def problems(self, plan: Plan, study: Study) -> list[str]:
        if not self.rows:
            return ["The extract has no rows."]
        roles = {role: plan.describe(role) for role in plan.roles if role in self.kinds}
        names = roles | {column: repr(candidate.name) for column, candidate in self.candidates.items()}
        checks = {
            "negative": ("stop", "is negative", "Check that the index date precedes the end of follow-up."),
            "miscoded": (
                "event",
                "is neither 0 nor 1",
                "Declare the value that marks an event, with --event-value or as in Surv(time, status == 2).",
            ),
            "empty_intervals": ("entry", "is not before the end of follow-up", "Remove or correct those rows."),
            "not_positive": ("weight", "is zero or negative", "Weights must be positive: remove those rows."),
        }
        problems = [
            f"{roles[role]} {fault} in {self._share(count)}. {remedy}"
            for check, (role, fault, remedy) in checks.items()
            if (count := self.found.get(check))
        ]
        problems += [
            f"{name} is missing in {self._share(self.missing(role))}. Fill those in, or drop them with --missing drop."
            for role, name in roles.items()
            if self.missing(role) and study.terms.missing != "drop"
        ]
        return problems + self.infinite(names) + self._unfit_candidates()

    def _unfit_candidates(self) -> list[str]:
        problems, undecided = [], []
        for column, candidate in self.candidates.items():
            name, known = repr(candidate.name), self.rows - self.missing(column)
            distinct = self.found.get(f"{column}_distinct", 0)
            if not known:
                problems.append(f"{name} is missing in all {self.rows:,} rows. Leave it out with --exclude.")
            elif distinct > 2 and (distinct > max(0.9 * known, 20) or self._named_like_id(column)):
                problems.append(
                    f"{name} looks like an id: it has {distinct:,} different values in {known:,} rows. Name it with "
                    "--id or --exclude or, if it is a predictor, declare it with --numbers, --factors or --encode."
                )
            elif known < self.rows and not candidate.settings.missing and candidate.settings.type != "encoded":
                undecided.append(f"{name} ({self.missing(column):,})")
        if undecided:
            problems.append(
                f"Values are missing in {', '.join(undecided)} of {self.rows:,} rows. A missing value may mean zero "
                "or unknown, so choose with --missing median, mean, zero or drop."
            )
        return problems

    def _ends_are_flags(self, column: str) -> bool:
        return set(self.range(column)) <= {0, 1}

    def _named_like_id(self, column: str) -> bool:
        return self.kinds[column] != "text" and bool(_ID_NAME.search(self.candidates[column].name))

    def _may_be_id(self, column: str) -> bool:
        candidate = self.candidates[column]
        if candidate.expression[0] != "column" or candidate.settings.type:
            return False
        if self.kinds[column] == "text" or self._named_like_id(column):
            return True
        low, high = self.range(column)
        return high - low + 1 == self.rows  # a row number

    def _share(self, count: int) -> str:
        return f"{count:,} of {self.rows:,} rows"
