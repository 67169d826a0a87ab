"""A validation on new patients, cleared for release. Of the training patients there is only what model.json holds."""

import hashlib
import math

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.disclosure.assessment import assessment_view
from lsa_duck.disclosure.clear import public_study
from lsa_duck.disclosure.codes import count_carriers
from lsa_duck.disclosure.data import ValidationData
from lsa_duck.disclosure.labels import Labels
from lsa_duck.disclosure.rounding import ABSENT
from lsa_duck.disclosure.samples import described, samples_view
from lsa_duck.disclosure.threshold import Threshold
from lsa_duck.evaluate.characteristics import characteristics
from lsa_duck.settings.study import METHODS, Study
from lsa_duck.stored import storage
from lsa_duck.stored.characteristics import Characteristics, Distribution
from lsa_duck.stored.model import Model
from lsa_duck.stored.performance import Assessment
from lsa_duck.stored.stamp import Stamp

WIDEST = 1.25  # times the new patients' SD: a training SD beyond that may be made of a few patients' values


def clear_validation(
    cohort: Cohort, model: Model, assessment: Assessment, study: Study, stamp: Stamp
) -> ValidationData:
    threshold = Threshold(study.report.suppress_below)
    levels = {n: kept for n, kept in described(model).items() if n in cohort.variables or n not in model.inputs}
    samples = {"external": (new := characteristics(cohort, list(levels)))}
    if training := model.characteristics or _from_recipe(model, new):
        samples = {"training": training} | samples

    by_name = [{variable.name: variable for variable in sample.variables} for sample in samples.values()]

    def rare(name: str, level: str, among: int = 2) -> bool:
        """In the first sample, or in both. Those who make up a number's variance stand for those who have it."""
        return threshold.active and all(
            (its.levels.get(level, 0) if its.levels is not None else its.contributors or 0) * s.patients / s.rows
            < threshold.below
            for s, variables in zip(samples.values(), by_name[:among])
            if (its := variables.get(name))
        )

    label = Labels(
        [(name, level) for name, kept in levels.items() for level in kept if rare(name, level)],
        [name for name in levels if name in (model.long_columns or {}) and not levels[name] and rare(name, "1", 1)],
    )
    view = samples_view(samples, levels, set(), threshold, label)
    if training and not model.characteristics:
        view.follow_up["training"] = view.follow_up["training"]._replace(competing=ABSENT)
    columns = (pair for cause in model.causes for pair in zip(cause.preprocessing.columns, cause.beta))
    codes = {column.name for column, beta in columns if beta and column.is_code}
    carriers = count_carriers(cohort, model.preprocessing) if codes else {}
    return ValidationData(
        method=METHODS[model.method].title if model.method in METHODS else "an unpenalised Cox fit",
        study=public_study(study),
        threshold=threshold,
        roles=set(cohort.roles),
        strata=len(model.strata.labels) if model.strata else 0,
        labels=label.of_codes({name: model.labels[name] for name in levels if name in model.labels}),
        codes=len(codes),
        absent_codes=len(codes - {name for name, its in carriers.items() if its.patients}),
        assessments=[assessment_view(assessment, threshold, cohort.flow.dropped_rows)],
        samples=view,
        model_digest=hashlib.sha256(storage.to_json(model)).hexdigest(),
        stamp=stamp,
    )


def _from_recipe(model: Model, new: Characteristics) -> Characteristics | None:
    """The training patients as the model's own means and SDs describe them, after any imputing and winsorising."""
    if model.patients is None or model.events is None:
        return None
    size, variables = model.patients, []
    columns = {column.parts[0]: column for column in model.preprocessing.columns if len(column.parts) == 1}
    for other in new.variables:
        own = {(part.kind, part.level): column for part, column in columns.items() if part.variable == other.name}
        value, kept = own.get(("value", None)) or own.get(("code", None)), model.preprocessing.rule(other.name).levels
        if kept and own:
            counts = {level: round(size * column.mean) for (_, level), column in own.items()}
            named = {level: count for level, count in counts.items() if level}
            variables.append(Distribution(other.name, 0, levels={kept[0]: size - sum(counts.values())} | named))
        elif value and (other.levels is not None if value.is_code else model.inputs[other.name].kind == "flag"):
            variables.append(Distribution(other.name, 0, levels={"1": round(size * value.mean)}))
        elif value and other.sd:
            # Of two values, the rarer one's share goes with the variance.
            contributors = (other.contributors or 1) * size / new.patients * min(value.sd / other.sd, 1) ** 2
            contributors = contributors if value.sd <= WIDEST * other.sd else 1
            variables.append(Distribution(other.name, 0, value.mean, value.sd, contributors=contributors))
    return Characteristics(size, size, model.events, 0, math.nan, None, variables)
