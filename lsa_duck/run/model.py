"""From a fit to the model that is stored."""

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Variable
from lsa_duck.predict.look_alikes import twins
from lsa_duck.risk.baseline import Hazard
from lsa_duck.settings.study import Study
from lsa_duck.stored.model import Baseline, Input, LongTable, Model, Outcome, Reading, Strata, level_digest
from lsa_duck.stored.recipe import MISSING_LEVEL, Recipe


def make_model(
    cohort: Cohort,
    study: Study,
    recipe: Recipe,
    coefficients: dict[str, float],
    baseline: Hazard,
    versions: dict[str, str],
    *,
    method: str,
    centred: bool,
) -> Model:
    census, codes = cohort.census(), [column.name for column in recipe.columns if column.is_code]
    long_columns = cohort.long_columns | dict.fromkeys(codes, "zero")
    return Model(
        method=method,
        ties=study.outcome.ties,
        candidates=list(coefficients),
        coefficients=np.array(list(coefficients.values())),
        id=cohort.roles["patient"][1] if "patient" in cohort.roles else None,
        offset=cohort.roles.get("shift"),
        offset_missing=study.terms.missing,
        inputs={name: _input(variable) for name, variable in cohort.variables.items()},
        long_columns=long_columns,
        long_table=_long_table(cohort, codes, list(long_columns)) if long_columns else None,
        labels={name: cohort.labels[name] for name in [*cohort.variables, *codes] if name in cohort.labels},
        reading=Reading(study.source.decimal, study.source.long_columns, study.source.absent),
        seen_levels={name: _seen(v) for name, v in cohort.variables.items() if v.levels},
        preprocessing=recipe,
        baseline=Baseline(baseline.times, baseline.cumulative, cohort.last_time, baseline.strata),
        strata=_strata(cohort),
        outcome=Outcome(study.outcome, {role: own for role, own in cohort.roles.items() if role != "label"}),
        patients=census.patients,
        events=census.events,
        centred=centred,
        versions=versions,
    )


def _long_table(cohort: Cohort, codes: list[str], known: list[str]) -> LongTable:
    names, measured = (cohort.codes.names, cohort.codes.measured) if cohort.codes else (known, frozenset())
    valueless = [name for name in known if name in cohort.valueless]
    return LongTable(
        cohort.long_header, [name for name in codes if name in measured], valueless, twins(cohort.engine, names, known)
    )


def _strata(cohort: Cohort) -> Strata | None:
    if "stratum" not in cohort.roles:
        return None
    return Strata(cohort.roles["stratum"], list(cohort.strata), np.array(list(cohort.strata.values()), dtype=float))


def _seen(variable: Variable) -> list[int]:
    return sorted(map(level_digest, {*variable.levels, *[MISSING_LEVEL] * variable.has_missing}))


def _input(variable: Variable) -> Input:
    """A declared number stays one, though no training patient had more than 0 or 1."""
    declared = variable.kind == "flag" and variable.settings.type == "number" and not variable.logical
    return Input(variable.expression, "number" if declared else variable.kind, variable.settings.missing)
