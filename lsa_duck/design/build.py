"""From recipes to matrices: lay the cohort out for the risk-set sums, then measure each sample's columns."""

from dataclasses import dataclass

from msgspec import structs

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.design.copies import find_copies
from lsa_duck.design.estimable import COLLINEAR, CONSTANT, Fault, fault_of, reason
from lsa_duck.design.layout import Layout, lay_out
from lsa_duck.design.moments import Numeric, Tallies
from lsa_duck.design.whole_terms import covariance_of, first_collinear, overlapping, whole_groups
from lsa_duck.design.within_strata import constant_within_strata
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.table import RiskTable
from lsa_duck.settings.concerns import TermSettings, Ties
from lsa_duck.stored.counts import Census
from lsa_duck.stored.recipe import Column, Component, Recipe, WholeTerm


@dataclass(frozen=True)
class Design:
    """One sample's model columns."""

    recipe: Recipe
    matrix: Matrix
    census: Census
    weight: float  # of all its rows
    events: int  # rows with an event
    faults: dict[str, Fault]  # of what the user named: columns that are kept, and terms without any

    @property
    def folds(self) -> Sample:
        return self.matrix.folds


def build_designs(
    cohort: Cohort,
    samples: list[Sample],
    drafts: list[Recipe],
    settings: TermSettings,
    ties: Ties,
    *,
    penalised: bool = False,
    offsets: list[str] | None = None,
) -> tuple[RiskTable, list[Design]]:
    """One table for all the samples, and the design of each.

    `offsets` names a column of the cohort's rows for each sample; the default is the study's own offset.
    """
    default = "shift" if "shift" in cohort.roles else None
    shifts: list[str | None] = [*offsets] if offsets else [default] * len(samples)
    table, codes, inputs, unpacked = lay_out(cohort, drafts, shifts, ties)
    tallies = Tallies(cohort.engine, table.rows, table.weighted, {code.name: code.size for code in codes})
    layouts = [Layout(cohort, *each, codes, tallies) for each in zip(samples, drafts, inputs, shifts)]
    tallies.measure([Numeric("1e0", binary=True), *(numeric for layout in layouts for numeric in layout.measured())])
    for layout in layouts:
        layout.centre()
    tallies.measure([numeric for layout in layouts for numeric in layout.measured()])
    groups = [whole_groups(layout, settings.whole_factors) for layout in layouts]
    pairs = (overlapping(layout, columns) for layout, terms in zip(layouts, groups) for columns in terms.values())
    tallies.measure_products([pair for of_term in pairs for pair in of_term.values()])
    plain, absorbed = Tallies(cohort.engine, unpacked, False, {}), constant_within_strata(cohort, unpacked, layouts)
    return table, [_design(*each, plain, settings.min_events, penalised) for each in zip(layouts, groups, absorbed)]


def _design(
    layout: Layout, groups: dict[str, list[int]], absorbed: set[int], plain: Tallies, min_events: int, penalised: bool
) -> Design:
    draft, products, moments = layout.draft, layout.products, layout.moments()
    census, (events, weight) = layout.cohort.census(layout.sample), layout.tallies.events(layout.sample)
    faults = [fault_of(*each, events, j in absorbed) for j, each in enumerate(zip(products, moments))]
    reasons = [reason(*each, events, min_events, penalised) for each in zip(products, moments, faults)]
    sound = [j for j, why in enumerate(reasons) if not (why or faults[j])]
    for j, original in find_copies(layout, moments, sound, plain).items():
        faults[j] = copy = Fault(draft.columns[j], f"a copy of {original.name}", original)
        reasons[j] = copy.reason if products[j].implied else None
    kept = [j for j, why in enumerate(reasons) if not why]
    columns = [
        structs.replace(
            draft.columns[j], mean=float(moments[j].mean + layout.centres[j]), sd=moments[j].sd(census.rows)
        )
        for j in kept
    ]
    whole_terms = []
    for name, listed in groups.items():
        if len(left := [j for j in listed if moments[j].varies and not reasons[j]]) > 1:
            covariance = covariance_of(layout, left, moments, census.rows)
            if (i := first_collinear(covariance)) is not None:
                faults[left[i]] = Fault(draft.columns[left[i]], COLLINEAR)
            elif not products[left[0]].forced:
                whole_terms.append(WholeTerm(name, [draft.columns[j].name for j in left], covariance.tolist()))
    matrix, forced = layout.matrix(kept, moments), [c.name for c in columns if c.term in layout.cohort.forced]
    aside = draft.reasons | {name: why for name, why in zip(draft.names, reasons) if why}
    recipe = Recipe(
        draft.learned_from, draft.rules, columns, list(aside), matrix.offset_mean, aside, forced, whole_terms
    )
    named = {draft.columns[j].name: fault for j in kept if (fault := faults[j])}
    return Design(recipe, matrix, census, weight, events, named | _without_columns(layout))


def _without_columns(layout: Layout) -> dict[str, Fault]:
    """The terms that had to have a column: a forced one in any sample, and a named constant in the whole cohort."""
    faults = {}
    for names in layout.cohort.terms:
        why, forced = layout.draft.reasons.get(name := ":".join(names)), names in layout.cohort.forced
        named = layout.sample is None and len(names) == 1 and not layout.terms[name].variable.implied
        if why and (forced or (named and why == CONSTANT)):
            faults[name] = Fault(Column.of(Component(name)), why, forced=forced)
    return faults
