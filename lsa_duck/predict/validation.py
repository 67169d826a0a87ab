"""New or held-out patients as a cohort to judge a model on. They are read, and refused, just as for prediction."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec import structs

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.load import load_outcomes
from lsa_duck.engine.base import Engine
from lsa_duck.extract.expressions import column
from lsa_duck.extract.source import Source, read_outcomes
from lsa_duck.extract.table import Extract
from lsa_duck.predict.inputs import OFFSET, STRATUM, levels_by_column
from lsa_duck.predict.opening import Opened, open_for
from lsa_duck.predict.outcome import roles_for, study_for, without_formula
from lsa_duck.predict.patients import check_patients
from lsa_duck.settings.study import Study
from lsa_duck.stored.model import Expression, Model

_ROLES = {OFFSET: "shift", STRATUM: "stratum"}


class NewPatients(NamedTuple):
    cohort: Cohort
    notices: list[str]  # for the user
    study: Study  # the given settings, and those that the model supplied
    extract: Extract
    model: Model  # as it reads that cohort


def new_patients(engine: Engine, model: Model, data: Any, given: Mapping[str, Any]) -> NewPatients:
    """The patients of another extract. `given` has only the settings that the user gave."""
    study = study_for(model, given)
    if study.outcome.offset not in (None, model.outcome and model.outcome.settings.offset):
        model = structs.replace(model, offset=column(str(study.outcome.offset)))
    opened = open_for(engine, model, data, study.source, study.report.subgroups)
    roles, problems, notices = roles_for(model, opened.extract, study, given)
    opened = opened._replace(problems=opened.problems + problems, notices=opened.notices + notices)
    return NewPatients(*_cohort(opened, study, roles), study, opened.extract, opened.model)


def held_out_patients(model: Model, test: Source, study: Study) -> tuple[Cohort, list[str]]:
    """The same for the `Source.test` of the study that the model came from."""
    return _cohort(Opened(model, test.extract, [], []), study, test.plan.roles)


def _cohort(opened: Opened, study: Study, roles: dict[str, Expression]) -> tuple[Cohort, list[str]]:
    patients = check_patients(opened, study.source, with_id=True, needs_risk=False)
    roles = roles | {_ROLES[v.column]: v.expression for v in patients.needed if v.column in _ROLES}
    roles |= {"patient": column(patients.id.name)} if patients.id else {}
    inputs = {variable.name: variable.source for variable in patients.needed if variable.column not in _ROLES}
    study = structs.replace(without_formula(study), source=patients.settings)
    source = read_outcomes(patients.extract, study, inputs, roles, levels_by_column(patients.needed))
    return load_outcomes(source, study), patients.notices
