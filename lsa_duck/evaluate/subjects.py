"""What every measure is given: patients with their predictions, in groups, with follow-up ended at each horizon."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.folds import patient_key
from lsa_duck.engine.base import Columns, Engine, Relation
from lsa_duck.engine.templates import ONE, numbered
from lsa_duck.predict.hazards import Curve
from lsa_duck.predict.risks import with_risks
from lsa_duck.settings.concerns import Ties

IS_EVENT = "cast(status = 1 as double)"
SQUARED_ERROR = f"({IS_EVENT} - risk) * ({IS_EVENT} - risk)"


@dataclass(frozen=True)
class Subjects:
    """`rows` is stored: see sql/metrics/subjects.sql. Its `fold` is the position of the model that scored the row."""

    cohort: Cohort
    rows: Relation
    horizons: list[float]
    ties: Ties

    @classmethod
    def scored(
        cls, cohort: Cohort, etas: list[str], curves: list[Curve], horizons: list[float], ties: Ties, fold: str = "0"
    ) -> "Subjects":
        """`etas` has the SQL of each cause's linear predictor, and `curves` each model's strata in turn."""
        engine, roles = cohort.engine, cohort.roles
        names = ["eta", "other_eta"][: len(etas)]
        patient = patient_key(roles)
        stratum = "stratum" if "stratum" in roles else "0"
        unit = "cluster" if "cluster" in roles else patient if "entry" in roles else "0"
        outcome = [role for role in ("entry", "stop", "event", "competing", "weight") if role in roles]
        labels = {"fold": f"cast({fold} as smallint)", "stratum": stratum, "unit": unit}
        labels |= {"patient": patient} if "entry" in roles else {}
        labels |= dict(zip(numbered("group_", range(len(cohort.subgroups))), cohort.subgroups.values()))
        derived = labels | dict(zip(names, etas)) | {"home": f"{fold} * {len(cohort.strata) or 1} + {stratum}"}
        rows = engine.select("metrics/columns", rows=cohort.rows, kept=outcome, columns=derived)
        rows = with_risks(engine, rows, curves, horizons, names, "home" if len(curves) > 1 else None)

        def ends(rows: Relation, carried: list[str]) -> Relation:
            """Their `event` is the outcome, so that competing events have slots too."""
            columns = {"event": "cast(event + 2 * competing as tinyint)" if "competing" in roles else "event"}
            columns["weight"] = "cast(weight as double)" if "weight" in roles else ONE
            rows = engine.select("metrics/columns", rows=rows, kept=[*carried, "stop"], columns=columns)
            return engine.select("risk/intervals", rows=rows, carried=carried, weight="weight", late_entry=bool(entry))

        entry = ["entry"] * ("entry" in roles)
        slots = engine.select("risk/time_index", rows=ends(cohort.rows, entry), within=[])
        carried, count = [*labels, *entry, "eta"], range(len(horizons))
        rows = ends(rows, [*carried, *numbered("incidence_", count)])
        return cls(
            cohort,
            engine.store("metrics/subjects", ends=rows, slots=slots, carried=carried, horizons=count),
            horizons,
            ties,
        )

    @property
    def engine(self) -> Engine:
        return self.cohort.engine

    def has(self, *roles: str) -> bool:
        """Whether the cohort has any of these."""
        return any(role in self.cohort.roles for role in roles)

    @property
    def changing(self) -> bool:
        """Whether a patient can have several rows, and so no one risk from time 0."""
        return self.cohort.census().rows > self.cohort.census().patients

    @cached_property
    def overview(self) -> dict[str, Any]:
        return self.engine.fetch_row("metrics/overview", rows=self.rows, horizons=self.horizons)

    @property
    def last_slots(self) -> list[int]:
        """By each horizon."""
        return [self.overview[f"slot_{h}"] for h in range(len(self.horizons))]

    def members(self, groupings: list[str]) -> Relation:
        """Each of the `groupings` is SQL that numbers a row's group."""
        part = f"cast(fold as integer) * {len(self.cohort.strata) or 1} + stratum"
        return self.engine.select("metrics/members", rows=self.rows, groupings=groupings, part=part)


@dataclass(frozen=True)
class Layers:
    """Some groups at some horizons, which share their queries. An array by layer has a group's horizons together."""

    subjects: Subjects
    members: Relation
    groups: int
    horizons: Sequence[int]  # positions in the subjects'

    def __len__(self) -> int:
        return self.groups * len(self.horizons)

    @property
    def engine(self) -> Engine:
        return self.subjects.engine

    @cached_property
    def _times(self) -> Relation:
        times = np.array(self.subjects.horizons)[list(self.horizons)]
        return self.engine.select("metrics/horizons", horizons=times)

    def rows(self, *, with_risk: bool) -> Relation:
        """See sql/metrics/layers.sql. A patient may have a linear predictor and no risk."""
        overview = self.subjects.overview
        return self.engine.select(
            "metrics/layers",
            members=self.members,
            times=self._times,
            horizons=self.horizons,
            late_entry=self.subjects.has("entry"),
            last_slot=overview["last_slot"],
            with_risk=with_risk and any(overview[f"n_rows_{h}"] < overview["n_rows"] for h in self.horizons),
        )


def curve(engine: Engine, rows: Relation, keys: list[str], **values: str) -> Relation:
    return engine.select("metrics/curve", rows=rows, keys=keys, values=values)


def placed(fetched: Columns, **sizes: int) -> Columns:
    """Each column as an array with an axis for each key, of the given size. It is NaN where no row came."""
    index = tuple(fetched[key].astype(int) for key in sizes)
    arrays = {name: np.full(tuple(sizes.values()), np.nan) for name in fetched if name not in sizes}
    for name, array in arrays.items():
        array[index] = fetched[name]
    return arrays
