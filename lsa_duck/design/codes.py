"""Each sample's design, widened by the codes that it offers. They stay rows."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from lsa_duck.cohort.code_counts import holders
from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.build import Design
from lsa_duck.design.sifting import Sifted, sift
from lsa_duck.risk.matrix import CodeColumns
from lsa_duck.risk.table import Entries, RiskTable
from lsa_duck.settings.concerns import TermSettings
from lsa_duck.stored.recipe import Column, Component


def with_codes(
    cohort: Cohort, table: RiskTable, designs: list[Design], settings: TermSettings
) -> tuple[RiskTable, list[Design], list[str]]:
    """The table with its entries, the wider designs, and every code that any of them offers or lists."""
    if not (cohort.codes and cohort.offers_codes):
        return table, designs, []
    engine, codes = cohort.engine, cohort.codes
    sifted = [sift(cohort, design.folds, settings) for design in designs]
    offered = np.unique(np.concatenate([each.codes for each in sifted]))
    if len(offered):
        places = np.arange(len(offered), dtype=np.int32)
        rows = engine.store(
            "codes/entries",
            entries=codes.entries,
            offered=engine.upload("offered", {"code": offered.astype(np.int32), "place": places}),
            folds=list(cohort.folds),
            holders=engine.store(holders(cohort)),
            valued=(valued := any(codes.names[code] in codes.measured for code in offered)),
        )
        table = replace(table, entries=Entries(rows, len(offered), valued, "entry" in cohort.roles, table.folds))
    widened = [_widened(design, each, codes.names, offered) for design, each in zip(designs, sifted)]
    listed = {codes.names[code] for code in offered}.union(*(each.reasons for each in sifted))
    return table, widened, [name for name in codes.names if name in listed]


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
                np.searchsorted(offered, sifted.codes), sums["event_total"], sums["squares"] / sums["patients"]
            ),
        )
    return replace(design, recipe=recipe, matrix=matrix)
