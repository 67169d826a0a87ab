"""Which of a long table's codes a sample offers, by its own patients alone."""

from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.code_counts import code_counts
from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.design.estimable import CONSTANT, RARE
from lsa_duck.engine.base import Columns
from lsa_duck.settings.concerns import TermSettings
from lsa_duck.stored.counts import Census
from lsa_duck.stored.recipe import UNCOMMON, Recipe

SAME_VALUES = 1e-11  # between two sums of the same terms, which round differently


class Sifted(NamedTuple):
    """Of the codes that are no columns."""

    codes: np.ndarray  # those that remain, as positions in the table's names
    sums: Columns  # theirs: see sql/codes/counts.sql
    reasons: dict[str, str]  # why each of the others is set aside,
    rare: int  # but for so many, which are under min_prevalence


def sift(cohort: Cohort, sample: Sample, settings: TermSettings) -> Sifted:
    assert cohort.codes
    table, census, counts = cohort.codes, cohort.census(sample), code_counts(cohort, settings.min_prevalence)
    names, sums = [table.names[code] for code in counts.codes], counts.of(sample)
    is_column, is_measured, is_incomplete = (
        np.array([name in some for name in names], bool) for some in (table.columns, table.measured, table.incomplete)
    )
    common = _is_common(sums, census, settings.min_prevalence)
    # An incomplete code is judged once it is a column, with its missing values filled in.
    judged = common & ~is_incomplete
    everyone = (sums["patients"] == census.patients) & np.isclose(
        sums["squares"], np.abs(sums["total"]) * sums["largest"], rtol=SAME_VALUES, atol=0
    )
    constant = judged & (everyone | (sums["patients"] == 0))
    fewer_side = np.minimum(sums["events"], census.events - sums["events"])
    too_rare = judged & ~constant & ~is_measured & (fewer_side < settings.min_events)
    reasons = dict.fromkeys(np.flatnonzero(constant).tolist(), CONSTANT)
    reasons |= dict.fromkeys(np.flatnonzero(too_rare).tolist(), RARE)
    sound = np.flatnonzero(judged & ~constant & ~too_rare)
    originals = _originals(sums, sound[np.argsort(~is_column[sound], kind="stable")])
    reasons |= {j: f"a copy of {names[original]}" for j, original in originals.items()}
    remains = common & ~is_column
    rare = len(table.names) - len(table.columns) - int(remains.sum())
    listed = {names[j]: reasons[j] for j in sorted(reasons) if remains[j]}
    remains[list(reasons)] = False
    return Sifted(counts.codes[remains], {name: column[remains] for name, column in sums.items()}, listed, rare)


def set_aside_uncommon(cohort: Cohort, sample: Sample, draft: Recipe, min_prevalence: float) -> None:
    """Take from a draft the columns that come from an implied code under `min_prevalence`."""
    if not (cohort.codes and min_prevalence):
        return
    if not (implied := {name for name, v in cohort.variables.items() if v.implied} & cohort.codes.columns):
        return
    counts = code_counts(cohort, min_prevalence)
    common = counts.codes[_is_common(counts.of(sample), cohort.census(sample), min_prevalence)]
    uncommon = implied - {cohort.codes.names[code] for code in common}
    aside = dict.fromkeys((column.name for column in draft.columns if uncommon.intersection(column.term)), UNCOMMON)
    draft.columns = [column for column in draft.columns if column.name not in aside]
    draft.reasons |= aside
    draft.set_aside += aside


def _is_common(sums: Columns, census: Census, min_prevalence: float) -> np.ndarray:
    return sums["patients"] / census.patients >= min_prevalence


def _originals(sums: Columns, order: np.ndarray) -> dict[int, int]:
    """For each code that repeats one before it in this order, that one. Two marks of 31 bits tell the patients."""
    keys = zip(*(sums[name][order].tolist() for name in ("patients", "mark", "other_mark")))
    value, size = sums["marked_value"].tolist(), (sums["mark"] * sums["largest"]).tolist()
    firsts: dict[tuple[int, ...], list[int]] = {}
    originals = {}
    for j, key in zip(order.tolist(), keys):
        alike = firsts.setdefault(key, [])
        if (same := next((i for i in alike if abs(value[i] - value[j]) <= 1e-13 * size[j]), None)) is None:
            alike.append(j)
        else:
            originals[j] = same
    return originals
