"""Each sample's design, widened by the codes that it offers. They stay rows."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from lsa_duck.cohort.code_counts import holders
from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.build import Design
from lsa_duck.design.sifting import Sifted, sift
from lsa_duck.risk.matrix import CodeColumns, CodedBlock
from lsa_duck.risk.table import Entries, RiskTable
from lsa_duck.settings.concerns import TermSettings
from lsa_duck.stored.recipe import Column, Component

MANY_BLOCKS = 12


def with_codes(
    cohort: Cohort, table: RiskTable, designs: list[Design], settings: TermSettings
) -> tuple[RiskTable, list[Design], list[str]]:
    """The table with its entries, the wider designs, and every code that any of them offers or lists."""
    if not (cohort.codes and cohort.offers_codes):
        return table, designs, []
    codes, sifted = cohort.codes, [sift(cohort, design.folds, settings) for design in designs]
    if len(offered := np.unique(np.concatenate([each.codes for each in sifted]))):
        table = replace(table, entries=_entries(cohort, offered))
    else:
        table, designs = _mirrored(cohort, table, designs)
    widened = [_widened(design, each, codes.names, offered) for design, each in zip(designs, sifted)]
    listed = {codes.names[code] for code in offered}.union(*(each.reasons for each in sifted))
    return table, widened, [name for name in codes.names if name in listed]


def _entries(cohort: Cohort, offered: np.ndarray) -> Entries:
    assert cohort.codes
    engine, codes, places = cohort.engine, cohort.codes, np.arange(len(offered), dtype=np.int32)
    valued = any(codes.names[code] in codes.measured for code in offered)
    rows = engine.store(
        "codes/entries",
        entries=codes.entries,
        offered=engine.upload("offered", {"code": offered.astype(np.int32), "place": places}),
        folds=list(cohort.folds),
        holders=engine.store(holders(cohort)),
        valued=valued,
    )
    return Entries(rows, len(offered), valued, "entry" in cohort.roles, frozenset(cohort.folds))


def _mirrored(cohort: Cohort, table: RiskTable, designs: list[Design]) -> tuple[RiskTable, list[Design]]:
    """If many blocks hold nothing but rare codes, the table gets those codes as rows too."""
    assert cohort.codes
    codes, variables = cohort.codes, cohort.variables
    plain = {n for n in codes.columns - codes.measured - codes.incomplete if n in variables and variables[n].implied}

    def codes_of(design: Design, block: CodedBlock) -> list[int]:
        parts = [design.recipe.columns[j].parts for j in block.positions]
        pure = all(one.kind == "value" and one.variable in plain for (one,) in parts)
        return [codes.positions[one.variable] for (one,) in parts] if pure and block.sparse else []

    listed = [[codes_of(design, block) for block in design.matrix.blocks] for design in designs]
    if sum(map(bool, listed[-1])) < MANY_BLOCKS:
        return table, designs
    offered = np.unique([code for of_design in listed for of_block in of_design for code in of_block])

    def mirrored(design: Design, own: list[list[int]]) -> Design:
        pairs = zip(design.matrix.blocks, own)
        blocks = [block._replace(places=np.searchsorted(offered, some)) if some else block for block, some in pairs]
        return replace(design, matrix=replace(design.matrix, blocks=blocks))

    return replace(table, mirror=_entries(cohort, offered)), list(map(mirrored, designs, listed))


def _widened(design: Design, sifted: Sifted, names: list[str], offered: np.ndarray) -> Design:
    recipe, matrix, sums, rows = design.recipe, design.matrix, sifted.sums, design.census.rows
    means = sums["total"] / design.weight
    sds = np.sqrt((sums["squares"] / design.weight - means**2) * rows / max(rows - 1, 1))
    columns = [
        Column(names[code], [Component(names[code], "code")], mean, sd)
        for code, mean, sd in zip(sifted.codes.tolist(), means.tolist(), sds.tolist())
    ]
    recipe = structs.replace(
        recipe,
        columns=recipe.columns + columns,
        set_aside=[*recipe.set_aside, *sifted.reasons],
        reasons=recipe.reasons | sifted.reasons,
        rare_codes=sifted.rare,
    )
    if columns:
        matrix = replace(
            matrix,
            means=np.append(matrix.means, means),
            spans=np.append(matrix.spans, sums["largest"]),
            reach=np.append(matrix.reach, np.full(len(columns), 1e300)),  # A held-out value may be any.
            codes=CodeColumns(
                np.searchsorted(offered, sifted.codes),
                matrix.width + np.arange(len(columns)),
                sums["event_total"],
                sums["squares"] / sums["patients"],
            ),
        )
    return replace(design, recipe=recipe, matrix=matrix)
