"""Numbering a cohort's strata."""

import numpy as np

from lsa_duck.cohort.levels import in_order
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.plan import Plan
from lsa_duck.extract.strata import MAX_STRATA


def numbered_strata(engine: Engine, rows: Relation, plan: Plan) -> tuple[Relation, dict[str, float], list[str]]:
    """The rows with a position in place of their stratum's label, each label's last time, and the faults."""
    if "stratum" not in plan.roles:
        return rows, {}, []
    found = engine.fetch("cohort/strata", rows=rows, limit=MAX_STRATA + 1)
    last_times = dict(zip(found["label"].tolist(), found["last_time"].tolist()))
    if len(last_times) > MAX_STRATA:
        fault = f"The strata of {plan.describe('stratum')} number more than {MAX_STRATA:,}, which is the limit."
        return rows, {}, [f"{fault} Group the values first."]
    labels = in_order(last_times)
    positions = {"label": np.array(labels, dtype=object), "stratum": np.arange(len(labels), dtype=np.int32)}
    numbered = engine.select("cohort/stratified", rows=rows, strata=engine.upload("strata", positions))
    return numbered, {label: last_times[label] for label in labels}, []
