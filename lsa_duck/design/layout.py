"""Laying a cohort out for the risk-set sums, and where each of a recipe's columns then lies."""

from dataclasses import replace

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.design.lookups import encoding_lookups, look_up
from lsa_duck.design.moments import Moments, Numeric, Tallies
from lsa_duck.design.packing import Code, pack
from lsa_duck.design.recipe import column_sql
from lsa_duck.design.terms.kinds import terms_of
from lsa_duck.design.terms.product import Product
from lsa_duck.design.terms.term import Packable
from lsa_duck.engine.base import Relation
from lsa_duck.engine.templates import double
from lsa_duck.risk.matrix import CodedBlock, Matrix
from lsa_duck.risk.table import RiskTable
from lsa_duck.settings.concerns import Ties
from lsa_duck.stored.recipe import Recipe

# A column whose mean is more standard deviations from 0 than this, such as a calendar year, is centred in
# SQL. Otherwise its squares would cancel away the information's digits.
OFF_CENTRE = 8


def lay_out(
    cohort: Cohort, drafts: list[Recipe], offsets: list[str | None], ties: Ties
) -> tuple[RiskTable, list[Code], list[dict[str, str]], Relation]:
    """The table that these recipes' columns come from, its codes, each recipe's inputs, and the rows unpacked."""
    engine, variables, terms = cohort.engine, cohort.variables, terms_of(cohort)
    lookups, inputs = encoding_lookups(drafts, {n: v.column for n, v in variables.items()}, list(cohort.folds))
    products = {column.term for draft in drafts for column in draft.columns}
    coded = {n: term for n, term in terms.items() if isinstance(term, Packable) and (n,) in products}
    plain = {name for names in products if len(names) > 1 or names[0] not in coded for name in names}
    codes, carried = pack(list(coded.values())), dict[str, str]()
    for code in codes:
        carried[code.name], digits = code.sql(engine)
        lookups += digits
    carried |= {offset: offset for offset in offsets if offset}
    carried |= {"person": "person"} if cohort.codes and cohort.offers_codes else {}
    for variable in (variable for name, variable in variables.items() if name in plain):
        narrow = engine.expression("cast_to", variable.column, variable.storage)
        carried |= {c: narrow if c == variable.column else c for c in (columns[variable.name] for columns in inputs)}
    rows = look_up(engine, cohort.rows, lookups)
    return RiskTable.build(replace(cohort, rows=rows), carried, ties), codes, inputs, rows


class Layout:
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
        self.terms, self.inputs = terms_of(cohort), inputs
        self.homes = {name: code for code in codes for name in code.terms}
        self.products = [
            Product.of(column, self.terms, draft, column.term in cohort.forced) for column in draft.columns
        ]
        self.centres = np.zeros(len(draft.columns))
        self.numerics: dict[int, Numeric] = {}
        self.coded: dict[Code, dict[int, np.ndarray]] = {code: {} for code in codes}
        for j, (column, product) in enumerate(zip(draft.columns, self.products)):
            part = column.parts[0]
            if len(column.parts) == 1 and (code := self.homes.get(part.variable)):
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

    def matrix(self, kept: list[int], moments: list[Moments]) -> Matrix:
        position = {j: i for i, j in enumerate(kept)}
        offset = self.tallies.of_numeric(self.offset, self.sample) if self.offset else Moments()
        numerics = [j for j in self.numerics if j in position]
        return Matrix(
            self.sample,
            self._blocks(position),
            [self.numerics[j].sql for j in numerics],
            np.array([position[j] for j in numerics], dtype=int),
            np.array([moments[j].mean for j in kept]),
            np.array([moments[j].high - moments[j].low for j in kept]),
            np.array([moments[j].reach for j in kept]),
            self.offset,
            float(offset.mean),
            float(offset.reach),
        )

    def _blocks(self, position: dict[int, int]) -> list[CodedBlock]:
        blocks = []
        for code, columns in self.coded.items():
            if kept := [j for j in columns if j in position]:
                dictionary = np.column_stack([columns[j] for j in kept])
                share = 1.0 if dictionary[0].any() else code.share
                blocks.append(CodedBlock(code.name, dictionary, np.array([position[j] for j in kept]), share))
        return blocks
