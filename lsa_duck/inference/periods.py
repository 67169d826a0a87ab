"""Follow-up in periods that hold equal shares of the events."""

from dataclasses import replace

import numpy as np

from lsa_duck.engine.base import Relation
from lsa_duck.risk.table import RiskTable
from lsa_duck.stored.drift import Period

PERIODS = 3


def equal_periods(table: RiskTable, times: Relation, last_time: float) -> tuple[list[Period], np.ndarray]:
    """The periods, and the weight of each one's events. Tied events stay together, so there may be fewer periods."""
    found = table.engine.fetch("inference/periods", times=times, count=PERIODS)
    order = np.argsort(found["last_event"])
    bounds = [0.0, *found["last_event"][order][:-1].astype(float).tolist(), last_time]
    return list(map(Period, bounds, bounds[1:], found["events"][order].tolist())), found["weight"][order]


def period_tables(table: RiskTable, periods: list[Period]) -> list[RiskTable]:
    """For each period, the table whose likelihood has the factors of that period's event times and no others."""
    columns = [*table.schema, "slot", *["weight"] * table.weighted, *["tied"] * table.stratified, *table.columns]
    kept, starts = [column for column in columns if column != "event"], [-np.inf, *(period.end for period in periods)]
    return [
        replace(table, rows=table.engine.select("inference/period", rows=table.rows, kept=kept, start=start, end=p.end))
        for start, p in zip(starts, periods)
    ]
