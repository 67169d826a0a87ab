"""A new baseline hazard for a priority lasso of which only some blocks are used."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from lsa_duck.cohort.load import load_cohort
from lsa_duck.extract.source import Source
from lsa_duck.methods.select import plain_baseline
from lsa_duck.risk.baseline import hazard_at
from lsa_duck.settings.study import Study
from lsa_duck.stored.model import Baseline, Model


def partial_model(source: Source, study: Study, model: Model, *, as_manual: bool) -> Model:
    """`as_manual` asks for mlr3's form: Breslow's estimator, unweighted, at every distinct time."""
    cohort = load_cohort(source, study)
    if as_manual:
        cohort = replace(cohort, roles={role: column for role, column in cohort.roles.items() if role != "weight"})
        study = study.replace(ties="breslow")
    times, hazard = found = plain_baseline(cohort, study, model.preprocessing, model.beta)
    if as_manual:
        times = np.sort(cohort.engine.fetch("risk/distinct_times", rows=cohort.rows)["stop"]).astype(float)
        hazard = hazard_at(found, times)
    return structs.replace(model, baseline=Baseline(times, hazard, cohort.last_time))
