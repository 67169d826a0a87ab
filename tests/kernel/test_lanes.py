"""Jobs that run side by side on one engine."""

import threading

import numpy as np
import pytest

from lsa_duck.engine.connect import connect
from lsa_duck.settings.concerns import EngineSettings


@pytest.fixture
def engine():
    with connect(EngineSettings()) as opened:
        yield opened


def test_jobs_within_jobs_keep_their_order_while_every_lane_is_busy(engine):
    table = engine.each(lambda i: engine.each(lambda j: 10 * i + j, range(4)), range(5))
    assert table == [[10 * i + j for j in range(4)] for i in range(5)]


def test_an_idle_lane_helps_a_busy_one(engine):
    begun, meeting = threading.Event(), threading.Barrier(2, timeout=20)

    def side():
        begun.set()
        return engine.each(lambda _: meeting.wait(), range(2))

    in_time, arrivals = engine.both(lambda: begun.wait(20), side)
    assert in_time and sorted(arrivals) == [0, 1]


def test_a_side_job_drops_what_it_stored(engine):
    engine.both(lambda: None, lambda: engine.upload("numbers", {"x": np.arange(3)}))
    assert engine.connection.execute("show tables").fetchall() == []


def test_an_inner_error_reaches_the_caller(engine):
    with pytest.raises(ZeroDivisionError):
        engine.each(lambda i: engine.each(lambda j: i / j, range(4)), range(4))


def test_what_jobs_store_lasts_as_long_as_the_callers_scope(engine):
    with engine.scope():
        engine.each(lambda _: engine.each(lambda j: engine.upload("numbers", {"x": np.arange(j)}), [1, 2]), range(3))
        assert len(engine.connection.execute("show tables").fetchall()) == 6
    assert engine.connection.execute("show tables").fetchall() == []
