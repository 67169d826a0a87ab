"""From a fit to the model that is stored."""

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.settings.study import Study
from lsa_duck.stored.model import Baseline, Input, Model
from lsa_duck.stored.recipe import Recipe


def make_model(
    cohort: Cohort,
    study: Study,
    recipe: Recipe,
    coefficients: dict[str, float],
    baseline: tuple[np.ndarray, np.ndarray],
    versions: dict[str, str],
    *,
    method: str | None = None,
    centred: bool | None = None,
) -> Model:
    return Model(
        method=method or study.choice.method,
        ties=study.outcome.ties,
        candidates=list(coefficients),
        coefficients=np.array(list(coefficients.values())),
        id=cohort.roles["patient"][1] if "patient" in cohort.roles else None,
        offset=cohort.roles.get("shift"),
        offset_missing=study.terms.missing,
        inputs={name: Input(v.expression, v.kind, v.settings.missing) for name, v in cohort.variables.items()},
        preprocessing=recipe,
        baseline=Baseline(*baseline, cohort.last_time),
        centred=study.choice.method != "priority" if centred is None else centred,
        versions=versions,
    )
