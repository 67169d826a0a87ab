"""From recipes to matrices: lay the cohort out for the risk-set sums, then measure each sample's columns."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.design.lookups import encoding_lookups, look_up
from lsa_duck.design.moments import Moments, Numeric, Tallies
from lsa_duck.design.packing import Code, pack
from lsa_duck.design.recipe import column_sql
from lsa_duck.design.terms.kinds import terms_of
from lsa_duck.design.terms.product import Product
from lsa_duck.design.terms.term import Packable
from lsa_duck.engine.templates import double
from lsa_duck.risk.matrix import CodedBlock, Matrix
from lsa_duck.risk.table import RiskTable
from lsa_duck.settings.study import Study
from lsa_duck.stored.counts import Census
from lsa_duck.stored.recipe import Recipe

# A column whose mean is more standard deviations from 0 than this, such as a calendar year, is centred in
# SQL. Otherwise its squares would cancel away the information's digits.
OFF_CENTRE = 8


@dataclass(frozen=True)
class Design:
    """One sample's model columns."""

    recipe: Recipe
    matrix: Matrix
    census: Census
    weight: float  # of all its rows
    events: int  # rows with an event
    flag_events: dict[str, int]  # for each 0/1 column, the events where it is 1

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
    packed: bool = True,
) -> tuple[RiskTable, list[Design]]:
    """One table for all the samples, and the design of each.

    `offsets` names a column of the cohort's rows for each sample; the default is the study's own offset.
    Without `packed`, every column is a plain expression over the cohort and nothing is stored.
    """
    default = "shift" if "shift" in cohort.roles else None
    shifts: list[str | None] = [*offsets] if offsets else [default] * len(samples)
    table, codes, inputs = lay_out(cohort, drafts, shifts, study, packed=packed)
    tallies = Tallies(cohort.engine, table.rows, table.weighted, {code.name: code.size for code in codes})
    layouts = [_Layout(cohort, *each, codes, tallies) for each in zip(samples, drafts, inputs, shifts)]
    tallies.measure([Numeric("1e0", binary=True), *(numeric for layout in layouts for numeric in layout.measured())])
    for layout in layouts:
        layout.centre()
    tallies.measure([numeric for layout in layouts for numeric in layout.measured()])
    return table, [layout.design(study.terms.min_events, penalised) for layout in layouts]


def lay_out(
    cohort: Cohort, drafts: list[Recipe], offsets: list[str | None], study: Study, *, packed: bool
) -> tuple[RiskTable, list[Code], list[dict[str, str]]]:
    """The table that these recipes' columns are computed from, its codes, and each recipe's inputs in it."""
    engine, variables, terms = cohort.engine, cohort.variables, terms_of(cohort)
    lookups, inputs = encoding_lookups(drafts, {n: v.column for n, v in variables.items()}, list(cohort.folds))
    products = {tuple(part.variable for part in column.parts) for draft in drafts for column in draft.columns}
    coded = {n: term for n, term in terms.items() if packed and isinstance(term, Packable) and (n,) in products}
    plain = {name for names in products if len(names) > 1 or names[0] not in coded for name in names}
    codes, carried = pack(list(coded.values())), dict[str, str]()
    for code in codes:
        carried[code.name], digits = code.sql(engine)
        lookups += digits
    carried |= {offset: offset for offset in offsets if offset}
    for variable in (variable for name, variable in variables.items() if name in plain):
        narrow = engine.expression("cast_to", variable.column, variable.storage)
        carried |= {c: narrow if c == variable.column else c for c in (columns[variable.name] for columns in inputs)}
    rows = look_up(engine, cohort.rows, lookups)
    return RiskTable.build(replace(cohort, rows=rows), carried, study.outcome.ties, store=packed), codes, inputs


class _Layout:
    """Where each column of one recipe lies: in a block's dictionary, or in a numeric expression."""

    def __init__(
        self,
        cohort: Cohort,
        sample: Sample,
        draft: Recipe,
        inputs: dict[str, str],
        offset: str | None,
        codes: list[Code],
        tallies: Tallies,
    ) -> None:
        self.cohort, self.sample, self.draft, self.offset, self.tallies = cohort, sample, draft, offset, tallies
        terms, homes = terms_of(cohort), {name: code for code in codes for name in code.terms}
        self.products = [Product.of(column, terms, draft) for column in draft.columns]
        self.centres = np.zeros(len(draft.columns))
        self.numerics: dict[int, Numeric] = {}
        self.coded: dict[Code, dict[int, np.ndarray]] = {code: {} for code in codes}
        for j, (column, product) in enumerate(zip(draft.columns, self.products)):
            part = column.parts[0]
            if len(column.parts) == 1 and (code := homes.get(part.variable)):
                self.coded[code][j] = code.values(part, draft.rule(part.variable))
            else:
                sql = column_sql(cohort.engine, column, draft, inputs)
                self.numerics[j] = Numeric(sql, product.flag, product.binary, product.fewest_events > 0)

    def measured(self) -> list[Numeric]:
        return [*self.numerics.values(), *([Numeric(self.offset)] if self.offset else [])]

    def centre(self) -> None:
        for j, numeric in self.numerics.items():
            moments = self.tallies.of_numeric(numeric.sql, self.sample)
            if not (numeric.flag or numeric.encoded) and moments.mean**2 > OFF_CENTRE**2 * moments.variance:
                self.centres[j] = moments.mean
                self.numerics[j] = Numeric(f"({numeric.sql} - {double(moments.mean)})")

    def moments(self) -> list[Moments]:
        """Of every column, as the engine sees it."""
        moments = {j: self.tallies.of_numeric(numeric.sql, self.sample) for j, numeric in self.numerics.items()}
        for block in self._blocks({j: j for j in range(len(self.products))}):
            moments |= zip(block.positions.tolist(), self.tallies.of_coded(block.code, block.dictionary, self.sample))
        return [moments[j] for j in range(len(self.products))]

    def design(self, min_events: int, penalised: bool) -> Design:
        draft, moments, census = self.draft, self.moments(), self.cohort.census(self.sample)
        events, weight = self.tallies.events(self.sample)
        rare = {j for j, each in enumerate(moments) if self._is_rare(j, each, events, min_events, penalised)}
        position = {j: i for i, j in enumerate(j for j in range(len(moments)) if j not in rare)}
        columns = [
            structs.replace(
                draft.columns[j], mean=float(moments[j].mean + self.centres[j]), sd=moments[j].sd(census.rows)
            )
            for j in position
        ]
        offset = self.tallies.of_numeric(self.offset, self.sample) if self.offset else Moments()
        numerics = [j for j in self.numerics if j in position]
        matrix = Matrix(
            self.sample,
            self._blocks(position),
            [self.numerics[j].sql for j in numerics],
            np.array([position[j] for j in numerics], dtype=int),
            np.array([moments[j].mean for j in position]),
            np.array([moments[j].high - moments[j].low for j in position]),
            np.array([moments[j].reach for j in position]),
            self.offset,
            float(offset.mean),
            float(offset.reach),
        )
        binary = {draft.columns[j].name: round(moments[j].ones) for j in position if self.products[j].binary}
        set_aside = draft.set_aside + [draft.columns[j].name for j in sorted(rare)]
        recipe = structs.replace(draft, columns=columns, set_aside=set_aside, offset_mean=float(offset.mean))
        return Design(recipe, matrix, census, weight, events, binary)

    def _is_rare(self, j: int, moments: Moments, events: int, min_events: int, penalised: bool) -> bool:
        product = self.products[j]
        if not moments.varies and (penalised or product.fewest_events):
            return True
        fewest = max(min_events, self.draft.columns[j].parts[0].kind == "missing")
        return (
            min(moments.ones, events - moments.ones) < fewest if product.flag else moments.ones < product.fewest_events
        )

    def _blocks(self, position: dict[int, int]) -> list[CodedBlock]:
        blocks = []
        for code, columns in self.coded.items():
            if kept := [j for j in columns if j in position]:
                dictionary = np.column_stack([columns[j] for j in kept])
                share = 1.0 if dictionary[0].any() else code.share
                blocks.append(CodedBlock(code.name, dictionary, np.array([position[j] for j in kept]), share))
        return blocks
