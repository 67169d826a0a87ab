"""From recipes to matrices: lay the cohort out for the risk-set sums, then measure each sample's columns."""

from dataclasses import dataclass

from msgspec import structs

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.design.copies import find_copies
from lsa_duck.design.estimable import CONSTANT, Fault, fault_of, reason
from lsa_duck.design.layout import Layout, lay_out
from lsa_duck.design.moments import Numeric, Tallies
from lsa_duck.risk.matrix import Matrix
from lsa_duck.risk.table import RiskTable
from lsa_duck.settings.study import Study
from lsa_duck.stored.counts import Census
from lsa_duck.stored.recipe import Column, Component, Recipe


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
    study: Study,
    *,
    penalised: bool = False,
    offsets: list[str] | None = None,
) -> tuple[RiskTable, list[Design]]:
    """One table for all the samples, and the design of each.

    `offsets` names a column of the cohort's rows for each sample; the default is the study's own offset.
    """
    default = "shift" if "shift" in cohort.roles else None
    shifts: list[str | None] = [*offsets] if offsets else [default] * len(samples)
    table, codes, inputs, unpacked = lay_out(cohort, drafts, shifts, study.outcome.ties)
    tallies = Tallies(cohort.engine, table.rows, table.weighted, {code.name: code.size for code in codes})
    layouts = [Layout(cohort, *each, codes, tallies) for each in zip(samples, drafts, inputs, shifts)]
    tallies.measure([Numeric("1e0", binary=True), *(numeric for layout in layouts for numeric in layout.measured())])
    for layout in layouts:
        layout.centre()
    tallies.measure([numeric for layout in layouts for numeric in layout.measured()])
    plain = Tallies(cohort.engine, unpacked, False, {})
    return table, [_design(layout, plain, study.terms.min_events, penalised) for layout in layouts]


def _design(layout: Layout, plain: Tallies, min_events: int, penalised: bool) -> Design:
    draft, products, moments = layout.draft, layout.products, layout.moments()
    census, (events, weight) = layout.cohort.census(layout.sample), layout.tallies.events(layout.sample)
    reasons = [reason(*each, events, min_events, penalised) for each in zip(products, moments)]
    faults = {j: fault_of(products[j], moments[j], events) for j, why in enumerate(reasons) if not why}
    for j, original in find_copies(layout, moments, [j for j, fault in faults.items() if not fault], plain).items():
        faults[j] = copy = Fault(draft.columns[j], f"a copy of {original.name}", original)
        reasons[j] = copy.reason if products[j].implied else None
    kept = [j for j, why in enumerate(reasons) if not why]
    columns = [
        structs.replace(
            draft.columns[j], mean=float(moments[j].mean + layout.centres[j]), sd=moments[j].sd(census.rows)
        )
        for j in kept
    ]
    matrix = layout.matrix(kept, moments)
    aside = draft.reasons | {name: why for name, why in zip(draft.names, reasons) if why}
    recipe = Recipe(draft.learned_from, draft.rules, columns, list(aside), matrix.offset_mean, aside)
    named = {draft.columns[j].name: fault for j in kept if (fault := faults[j])}
    for name, term in layout.terms.items():
        if layout.sample is None and draft.reasons.get(name) == CONSTANT and not term.variable.implied:
            named[name] = Fault(Column.of(Component(name)), CONSTANT)
    return Design(recipe, matrix, census, weight, events, named)
