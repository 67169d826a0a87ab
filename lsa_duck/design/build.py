"""From recipes to matrices: lay the cohort out for the risk-set sums, then measure each sample's columns."""

from dataclasses import dataclass, replace

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.design.lookups import encoding_lookups, look_up
from lsa_duck.design.moments import Moments, Numeric, Tallies
from lsa_duck.design.packing import Code, pack
from lsa_duck.design.recipe import column_sql, part_values
from lsa_duck.engine.templates import double
from lsa_duck.errors import CohortError, quoted
from lsa_duck.extract.plan import too_wide
from lsa_duck.risk.matrix import CodedBlock, Matrix
from lsa_duck.risk.table import RiskTable
from lsa_duck.settings.concerns import MAX_COEFFICIENTS
from lsa_duck.settings.study import Study
from lsa_duck.stored.counts import Census
from lsa_duck.stored.recipe import Column, Recipe

# A column whose mean is more standard deviations from 0 than this, such as a calendar year, is centred in
# SQL. Otherwise its squares would cancel away the information's digits.
OFF_CENTRE = 8
FEWEST_ENCODED_EVENTS = 5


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
    _check_names(drafts)
    shifts: list[str | None] = (
        list(offsets) if offsets else ["shift" if "shift" in cohort.roles else None] * len(samples)
    )
    table, codes, inputs = lay_out(cohort, drafts, shifts, study, packed=packed)
    layouts = [_Layout(cohort, *own, codes) for own in zip(samples, drafts, inputs, shifts)]
    tallies = Tallies(table, {code.name: code.size for code in codes})
    tallies.measure([Numeric("1e0", binary=True), *(numeric for layout in layouts for numeric in layout.measured())])
    for layout in layouts:
        layout.centre(tallies)
    tallies.measure([numeric for layout in layouts for numeric in layout.measured()])
    return table, [layout.design(tallies, study.terms.min_events, penalised) for layout in layouts]


def lay_out(
    cohort: Cohort, drafts: list[Recipe], offsets: list[str | None], study: Study, *, packed: bool
) -> tuple[RiskTable, list[Code], list[dict[str, str]]]:
    """The table that these recipes' columns are computed from, its codes, and each recipe's inputs in it."""
    engine, variables = cohort.engine, cohort.variables
    lookups, inputs = encoding_lookups(drafts, {n: v.column for n, v in variables.items()}, list(cohort.folds))
    columns = [column for draft in drafts for column in draft.columns]
    coded = {c.parts[0].variable for c in columns if packed and _is_coded(c, cohort)}
    codes = pack([variable for name, variable in variables.items() if name in coded])
    carried = {code.name: code.sql(engine) for code in codes} | {offset: offset for offset in offsets if offset}
    plain = {part.variable for c in columns if not (packed and _is_coded(c, cohort)) for part in c.parts}
    for name, variable in variables.items():
        if name in plain and variable.kind == "encoded":
            carried |= {own[name]: own[name] for own in inputs}
        elif name in plain:
            carried[variable.column] = engine.expression("cast_to", variable.column, variable.storage)
    rows = look_up(engine, cohort.rows, lookups + [lookup for code in codes for lookup in code.lookups()])
    return RiskTable.build(replace(cohort, rows=rows), carried, study.outcome.ties, store=packed), codes, inputs


def _is_coded(column: Column, cohort: Cohort) -> bool:
    return len(column.parts) == 1 and cohort.variables[column.parts[0].variable].kind in ("flag", "factor")


def _is_encoded(column: Column) -> bool:
    return any(part.kind == "encoding" for part in column.parts)


def _check_names(drafts: list[Recipe]) -> None:
    for draft in drafts:
        if len(draft.columns) > MAX_COEFFICIENTS:
            raise CohortError(too_wide(len(draft.columns)))
        if len(set(names := draft.names)) < len(names):
            repeated = sorted({name for name in names if names.count(name) > 1})
            raise CohortError(f"Two model columns would both be called {quoted(repeated)}. Rename a column or level.")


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
    ) -> None:
        self.cohort, self.sample, self.draft, self.offset = cohort, sample, draft, offset
        self.centres = np.zeros(len(draft.columns))
        self.numerics: dict[int, Numeric] = {}
        self.coded: dict[str, dict[int, np.ndarray]] = {code.name: {} for code in codes}
        self.shares = {code.name: code.share for code in codes}
        homes = {variable.name: code for code in codes for variable in code.variables}
        for j, column in enumerate(draft.columns):
            part = column.parts[0]
            if part.variable in homes and _is_coded(column, cohort):
                code = homes[part.variable]
                values = part_values(part, draft.rule(part.variable), code.values(cohort.variables[part.variable]))
                self.coded[code.name][j] = values.astype(float)
            else:
                sql = column_sql(cohort.engine, column, draft, inputs)
                self.numerics[j] = Numeric(sql, *self._kind(column), encoded=_is_encoded(column))

    def measured(self) -> list[Numeric]:
        return [*self.numerics.values(), *([Numeric(self.offset)] if self.offset else [])]

    def centre(self, tallies: Tallies) -> None:
        for j, numeric in self.numerics.items():
            found = tallies.of_numeric(numeric.sql, self.sample)
            if not (numeric.flag or numeric.encoded) and found.mean**2 > OFF_CENTRE**2 * found.variance:
                self.centres[j] = found.mean
                self.numerics[j] = Numeric(f"({numeric.sql} - {double(found.mean)})")

    def design(self, tallies: Tallies, min_events: int, penalised: bool) -> Design:
        moments = {j: tallies.of_numeric(numeric.sql, self.sample) for j, numeric in self.numerics.items()}
        for block in self._blocks({j: j for j in range(len(self.draft.columns))}):
            moments |= dict(zip(block.positions.tolist(), tallies.of_block(block, self.sample)))
        census, (events, weight) = self.cohort.census(self.sample), tallies.events(self.sample)
        rare = {
            j for j, column in enumerate(self.draft.columns) if self._is_rare(column, moments[j], events, min_events)
        }
        rare |= {j for j in moments if penalised and not moments[j].varies}
        kept = [j for j in range(len(self.draft.columns)) if j not in rare]
        found = Moments(*np.array([moments[j] for j in kept]).reshape(-1, len(Moments._fields)).T)
        sds = np.sqrt(
            np.where([moments[j].varies for j in kept], found.variance, 0) * census.rows / max(census.rows - 1, 1)
        )
        columns = [
            Column(self.draft.columns[j].name, self.draft.columns[j].parts, float(mean), float(sd))
            for j, mean, sd in zip(kept, found.mean + self.centres[kept], sds)
        ]
        offset = tallies.of_numeric(self.offset, self.sample) if self.offset else Moments(0, 0, 0, 0, 0, 0)
        set_aside = self.draft.set_aside + [self.draft.columns[j].name for j in sorted(rare)]
        position = {j: i for i, j in enumerate(kept)}
        numerics = [j for j in self.numerics if j in position]
        matrix = Matrix(
            self.sample,
            self._blocks(position),
            [self.numerics[j].sql for j in numerics],
            np.array([position[j] for j in numerics], dtype=int),
            np.asarray(found.mean),
            np.asarray(found.high) - found.low,
            np.asarray(found.reach),
            self.offset,
            float(offset.mean),
            float(offset.reach),
        )
        binary = {c.name: round(moments[j].ones) for j, c in zip(kept, columns) if self._kind(c)[1]}
        recipe = Recipe(self.draft.learned_from, self.draft.rules, columns, set_aside, float(offset.mean))
        return Design(recipe, matrix, census, weight, events, binary)

    def _is_rare(self, column: Column, moments: Moments, events: int, min_events: int) -> bool:
        # The product made these two kinds of column, so one that cannot be estimated is not the user's to mend.
        if _is_encoded(column):
            return moments.ones < FEWEST_ENCODED_EVENTS or not moments.varies
        fewest = max(min_events, column.parts[0].kind == "missing")
        return self._kind(column)[0] and min(moments.ones, events - moments.ones) < fewest

    def _blocks(self, position: dict[int, int]) -> list[CodedBlock]:
        blocks = []
        for code, columns in self.coded.items():
            if kept := [j for j in columns if j in position]:
                dictionary = np.column_stack([columns[j] for j in kept])
                share = 1.0 if dictionary[0].any() else self.shares[code]
                blocks.append(CodedBlock(code, dictionary, np.array([position[j] for j in kept]), share))
        return blocks

    def _kind(self, column: Column) -> tuple[bool, bool]:
        """Whether a column is a flag, and whether it is strictly 0 or 1."""
        numbers = [self.cohort.variables[p.variable] for p in column.parts if p.kind in ("value", "encoding")]
        flag = all(variable.kind == "flag" for variable in numbers)
        return flag, flag and all(not v.has_missing or self.draft.rule(v.name).fill in (0, 1) for v in numbers)
