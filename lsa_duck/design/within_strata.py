"""Finding the columns that are constant within every stratum of a sample, and so are part of its baseline hazards."""

import math

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.layout import Layout
from lsa_duck.design.moments import COLUMNS_PER_QUERY
from lsa_duck.design.recipe import column_sql
from lsa_duck.engine.base import Relation

GLANCE = 50_000  # rows, in whose strata nearly every column is seen to vary


def constant_within_strata(cohort: Cohort, rows: Relation, layouts: list[Layout]) -> list[set[int]]:
    """The positions of such columns in each layout. `rows` are those before packing."""
    if not cohort.strata:
        return [set() for _ in layouts]
    engine, count = cohort.engine, len(cohort.strata)
    pairs = [(i, fold) for i, layout in enumerate(layouts) for fold in cohort.members(layout.sample)]
    members = engine.upload("members", dict(zip(("sample_id", "fold"), np.array(pairs, dtype=np.int32).T.copy())))
    doubtful = {
        (i, j): column_sql(engine, column, layout.draft, layout.inputs)
        for i, layout in enumerate(layouts)
        for j, column in enumerate(layout.draft.columns)
    }
    for strata in sorted({min(count, math.ceil(count * GLANCE / cohort.census().rows)), count}):
        columns, varying = list(dict.fromkeys(doubtful.values())), set[tuple[int, str]]()
        for start in range(0, len(columns), COLUMNS_PER_QUERY):
            batch = columns[start : start + COLUMNS_PER_QUERY]
            ranges = engine.fetch("design/stratum_ranges", rows=rows, columns=batch, members=members, strata=strata)
            varying |= {(i, sql) for j, sql in enumerate(batch) for i in ranges["sample_id"][ranges[f"x{j}"] > 0]}
        doubtful = {(i, j): sql for (i, j), sql in doubtful.items() if (i, sql) not in varying}
    return [{j for k, j in doubtful if k == i} for i in range(len(layouts))]
