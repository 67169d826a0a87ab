"""Finding the columns that repeat another in a sample's rows, as x or as 1 − x.

Copies have the same moments, which are already known. So the rows are read again only for a likely pair.
"""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from lsa_duck.design.layout import Layout
from lsa_duck.design.moments import Moments, Numeric, Tallies
from lsa_duck.design.recipe import column_sql
from lsa_duck.stored.recipe import Column, Recipe

ALIKE = 1e-9  # between moments, whose sums round
EQUAL = 1e-12  # between values, in standard deviations: an imputed mean rounds


class _Suspect(NamedTuple):
    column: Column
    recipe: Recipe
    moments: Moments
    centre: float = 0.0


def find_copies(layout: Layout, moments: list[Moments], among: list[int], plain: Tallies) -> dict[int, Column]:
    """The original of each of these columns that has one. A named column comes first, and then an earlier one.

    A factor's reference level has no column, but the others add up to it, so an implied column may repeat that too.
    `plain` tallies the rows before packing.
    """
    draft, order = layout.draft, sorted(among, key=lambda j: layout.products[j].implied)
    suspects = [_Suspect(draft.columns[j], draft, moments[j], layout.centres[j]) for j in order]
    references = _references(layout, [draft.columns[j] for j in order])
    first, suspects = len(references), [*references.values(), *suspects]
    same, opposite = _alike(suspects)
    likely = np.tril(same | opposite, -1)
    likely[:first] = False
    ranks = {name: rank for rank, name in enumerate(references)}
    for i, j in enumerate(order, first):
        variable, *partners = (part.variable for part in draft.columns[j].parts)
        earlier = first if partners else ranks.get(variable, first)
        likely[i, earlier if layout.products[j].implied else 0 : first] = False

    def differences(i: int, k: int) -> list[Numeric]:
        x, y = (column_sql(layout.cohort.engine, *suspects[each][:2], layout.inputs) for each in (i, k))
        return [
            Numeric(f"{x} - {sql}") for sql, alike in ((f"1e0 * {y}", same), (f"(1e0 - {y})", opposite)) if alike[i, k]
        ]

    def repeats(i: int, k: int) -> bool:
        plain.measure(numerics := differences(i, k))
        gaps = [plain.of_numeric(numeric.sql, layout.sample) for numeric in numerics]
        return any(max(-gap.low, gap.high) <= EQUAL * np.sqrt(suspects[k].moments.variance) for gap in gaps)

    doubtful, originals = np.flatnonzero(likely.any(axis=1)).tolist(), dict[int, int]()
    plain.measure([numeric for i in doubtful for numeric in differences(i, int(likely[i].argmax()))])
    for i in doubtful:
        matches = (k for k in np.flatnonzero(likely[i]).tolist() if k not in originals and repeats(i, k))
        if (original := next(matches, None)) is not None:
            originals[i] = original
    return {order[i - first]: suspects[k].column for i, k in originals.items()}


def _alike(suspects: list[_Suspect]) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, whether their means are equal, and whether they add up to 1."""
    means = np.array([(s.moments.mean + s.centre, s.moments.timed + s.centre) for s in suspects]).reshape(-1, 2)
    within = ALIKE * (np.sqrt([suspect.moments.variance for suspect in suspects]) + np.abs(means[:, 0]))
    same, opposite = (np.abs(means[:, None] - other).max(axis=2) <= within[:, None] for other in (means, 1 - means))
    return same, opposite


def _references(layout: Layout, columns: list[Column]) -> dict[str, _Suspect]:
    """The indicator of each main effect's reference level, unless it is just the complement of a single column."""
    references = {}
    for name in dict.fromkeys(column.parts[0].variable for column in columns if len(column.parts) == 1):
        rule = layout.draft.rule(name)
        if len(parts := layout.terms[name].parts(rule, False)) > 2 and (code := layout.homes.get(name)):
            alone = structs.replace(rule, other=True)  # so that no pooled level joins it
            (moments,) = layout.tallies.of_coded(code.name, code.values(parts[0], alone)[:, None], layout.sample)
            references[name] = _Suspect(Column.of(parts[0]), Recipe([], {name: alone}, []), moments)
    return references
