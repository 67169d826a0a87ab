"""Opening an extract, read-only."""

from typing import Any

from msgspec import structs

from lsa_duck.engine.base import Engine
from lsa_duck.engine.connect import connect
from lsa_duck.errors import OptionError
from lsa_duck.extract.dispatch import on_spark, open_table
from lsa_duck.extract.long_table import join_long_table
from lsa_duck.extract.table import Delivery, Extract, Wanted
from lsa_duck.settings.concerns import EngineSettings, SourceSettings


def open_extract(engine: Engine, data: Any, settings: SourceSettings, wanted: Wanted) -> Extract:
    """Open a path, a URL or a frame, or a Delivery."""
    delivery = data if isinstance(data, Delivery) else Delivery(data)
    data = delivery.cohort
    if settings.labels and not (settings.long_table or wanted.expected):
        raise OptionError("--labels names the codes of a long table. Give --long-table too, or leave it out.")
    if engine.dialect == "spark":
        from lsa_duck.extract.spark import handed_over, open_on_spark

        if not on_spark(data, settings):
            with connect(EngineSettings()) as local:  # It is on this machine, where the executors cannot reach it.
                return handed_over(engine, open_extract(local, delivery, settings, wanted))
        extract = open_on_spark(engine, data, structs.replace(settings, long_table=None), wanted)
    else:
        extract = open_table(engine, data, settings, wanted.header)
    if settings.long_table is None:
        return extract
    return join_long_table(extract, delivery, settings, wanted)
