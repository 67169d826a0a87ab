"""Everyone, and the patients with each value of a subgroup's column."""

from typing import NamedTuple

from lsa_duck.cohort.levels import in_order
from lsa_duck.engine.base import Relation
from lsa_duck.engine.templates import numbered
from lsa_duck.evaluate.subjects import Subjects, placed
from lsa_duck.stored.performance import AtHorizon, Group


class Batch(NamedTuple):
    """Groups that share their queries. They are counted, and have no figures yet."""

    members: Relation
    groups: list[Group]


def batches(subjects: Subjects, size: int) -> list[Batch]:
    """Everyone comes first. A batch divides the patients in at most `size` ways."""
    engine, names = subjects.engine, list(subjects.cohort.subgroups)
    columns = numbered("group_", range(len(names)))
    ways: list[tuple[str | None, str, list]] = [(None, "", [None])]
    if names:
        found = engine.fetch("metrics/levels", rows=subjects.rows, columns=columns)
        ways += [(name, columns[g], in_order(found["level"][found["place"] == g])) for g, name in enumerate(names)]
    made = []
    for start in range(0, len(ways), size):
        labels: list[tuple[str | None, str | None]] = []
        groupings = []
        for name, column, levels in ways[start : start + size]:
            whens = (f"when {engine.expression('text_literal', x)} then {i}" for i, x in enumerate(levels, len(labels)))
            groupings.append(f"case {column} {' '.join(whens)} end" if name else "0")
            labels += [(name, level) for level in levels]
        members = subjects.members(groupings)
        made.append(Batch(members, _counted(subjects, members, labels)))
    return made


def _counted(subjects: Subjects, members: Relation, labels: list[tuple[str | None, str | None]]) -> list[Group]:
    fetched = subjects.engine.fetch(
        "metrics/headcount",
        members=members,
        horizons=subjects.horizons,
        changing=subjects.changing,
        late_entry=subjects.has("entry"),
    )
    counts = {name: values.astype(int).tolist() for name, values in placed(fetched, grp=len(labels)).items()}

    def at(g: int, h: int, time: float) -> AtHorizon:
        return AtHorizon(
            time, *(counts[f"{name}_{h}"][g] for name in ("events", "competing", "reached", "without_risk"))
        )

    return [
        Group(
            column,
            level,
            counts["patients"][g],
            counts["events"][g],
            counts["competing"][g],
            [],
            [at(g, h, time) for h, time in enumerate(subjects.horizons)],
        )
        for g, (column, level) in enumerate(labels)
    ]
