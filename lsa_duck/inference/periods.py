"""Follow-up as a scale of time, and in periods that hold equal shares of the events."""

from dataclasses import dataclass, replace

import numpy as np

from lsa_duck.engine.base import Relation
from lsa_duck.risk.table import RiskTable
from lsa_duck.stored.drift import Period, Transform

PERIODS = 3


@dataclass(frozen=True)
class FollowUp:
    """Of a table. Tied events stay together, so there may be fewer periods."""

    table: RiskTable
    times: Relation  # stored: see sql/inference/event_times.sql
    periods: list[Period]
    weights: np.ndarray  # of each period's events
    slots: int

    @classmethod
    def of(cls, table: RiskTable, transform: Transform, last_time: float) -> "FollowUp":
        times = table.engine.store("inference/event_times", rows=table.rows, weight=table.weight, transform=transform)
        found = table.engine.fetch("inference/periods", times=times, rows=table.rows, count=PERIODS)
        order = np.argsort(found["last_event"])
        bounds = [0.0, *found["last_event"][order][:-1].astype(float).tolist(), last_time]
        periods = list(map(Period, bounds, bounds[1:], found["events"][order].tolist()))
        return cls(table, times, periods, found["weight"][order], int(found["slots"][0]))

    def period_table(self, k: int) -> RiskTable:
        """The table whose likelihood has the factors of one period's event times and no others."""
        table, period = self.table, self.periods[k]
        columns = [*table.schema, *["weight"] * table.weighted, *table.columns]
        rows = table.engine.select(
            "inference/period",
            rows=table.rows,
            kept=[column for column in columns if column != "event"],
            start=period.start if k else -np.inf,
            end=period.end,
            slots=self.slots,
            stratified=table.stratified,
        )
        return replace(table, rows=rows)
