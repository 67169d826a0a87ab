"""The sums by fold of a long table's codes, from which each sample takes its own."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.engine.base import Columns, Relation
from lsa_duck.engine.templates import ONE
from lsa_duck.errors import CohortError
from lsa_duck.settings.concerns import MAX_COMMON_CODES

_counted: "WeakKeyDictionary[Relation, dict[float, CodeCounts]]" = WeakKeyDictionary()


@dataclass(frozen=True)
class CodeCounts:
    codes: np.ndarray  # those that may be common enough in some sample, in order
    by_fold: Columns  # see sql/codes/counts.sql; here `code` is a position in `codes`

    def of(self, sample: Sample) -> Columns:
        """The sample's sums, an entry for each of the `codes`."""
        own = slice(None) if sample is None else np.isin(self.by_fold["fold"], list(sample))
        sums = {}
        for name, column in self.by_fold.items():
            sums[name] = np.zeros(len(self.codes), column.dtype)
            (np.maximum if name == "largest" else np.add).at(sums[name], self.by_fold["code"][own], column[own])
        return sums


def holders(cohort: Cohort) -> Relation:
    """See sql/codes/holders.sql."""
    weight = "weight" if "weight" in cohort.roles else ONE
    return cohort.engine.select("codes/holders", rows=cohort.rows, weight=weight, several_rows="entry" in cohort.roles)


def code_counts(cohort: Cohort, min_prevalence: float) -> CodeCounts:
    """The same rows are counted only once."""
    known = _counted.setdefault(cohort.rows, {})
    if min_prevalence not in known:
        known[min_prevalence] = _count(cohort, min_prevalence)
    return known[min_prevalence]


def _count(cohort: Cohort, min_prevalence: float) -> CodeCounts:
    assert cohort.codes
    engine, table = cohort.engine, cohort.codes
    smallest = cohort.census().patients - max(fold.patients for fold in cohort.folds.values())
    with engine.scope():
        sums = engine.fetch(
            "codes/counts",
            entries=table.entries,
            holders=engine.store(holders(cohort)),
            valued=table.valued,
            weighted=bool({"weight", "entry"} & cohort.roles.keys()),
            fewest=np.floor(min_prevalence * (smallest or cohort.census().patients)),
        )
    codes = np.unique(sums["code"]) if min_prevalence else np.arange(len(table.names))
    if len(codes) > MAX_COMMON_CODES:
        raise CohortError(
            f"{len(codes):,} codes of the long table are common enough for --min-prevalence {min_prevalence:g}; the "
            f"limit is {MAX_COMMON_CODES:,}. Raise --min-prevalence, or group the codes."
        )
    # A flag's sums are its counts. The order of the rows fixes how the folds' sums round.
    sums = {"total": 1.0 * sums["patients"], "event_total": 1.0 * sums["events"]} | sums
    sums = {"weight": sums["total"]} | sums
    sums = {"squares": sums["total"], "marked_value": 1.0 * sums["mark"], "largest": 1.0 + 0 * sums["mark"]} | sums
    sums["code"], order = np.searchsorted(codes, sums["code"]), np.argsort(sums["fold"], kind="stable")
    return CodeCounts(codes, {name: column[order] for name, column in sums.items() if name != "in_all"})
