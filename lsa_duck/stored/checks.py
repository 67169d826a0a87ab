"""The audit's findings."""

from typing import Literal

from msgspec import Struct

from lsa_duck.stored.drift import Drift
from lsa_duck.stored.performance import Assessment, Performance
from lsa_duck.stored.stamp import Stamp

# INCONCLUSIVE: a control too weak to tell. SHOWN: a figure that is not judged. Neither is a failure.
Status = Literal["PASS", "FAIL", "NOT RUN", "INCONCLUSIVE", "SHOWN"]


class Check(Struct, kw_only=True):
    key: str
    title: str
    proves: str  # one plain sentence
    sql: list[str]  # keys of the audit's statements; none if it needs no query of its own
    status: Status
    figure: float | None  # the worst of `by_fit`; None if it was not run or is not finite
    threshold: float
    passes_when: Literal["at most", "above"]
    counts_patients: bool = False  # whether the figures are counts that small-cell suppression must cover
    by_fit: dict[str, float | None] = {}  # by "fold 1", ..., "all patients"; a block's name may come first
    note: str = ""  # never a count or a value of patients
    remedy: str = ""  # if it failed: what that means, and what to do


class Audit(Struct):
    checks: list[Check]
    shared_choices: list[str]  # the tuning choices that see every fold by definition, as sentences
    statements: dict[str, str] = {}  # the SQL that checks name, without any figure or level learned from patients

    @property
    def passed(self) -> bool:
        return all(check.status != "FAIL" for check in self.checks)


class Record(Struct):
    """What audit.json holds. Format version 1 had no stamp and no digests."""

    audit: Audit
    performance: Performance
    stamp: Stamp | None = None
    digests: dict[str, str] = {}  # the SHA-256 of each of the run's other files
    drift: Drift | None = None
    test: Assessment | None = None  # of the hold-out
