"""Whether each encoding is the lasso fit of the very folds that it should come from."""

from lsa_duck.audit.patients import Variable
from lsa_duck.audit.samples import Designs, Sample
from lsa_duck.audit.script import Script, Test
from lsa_duck.settings.study import Study

Z_GRID = (8.0, 4.0, 3.0, 2.25, 1.6, 1.1, 0.7, 0.4, 0.2)


def check_encodings(script: Script, designs: Designs, samples: list[Sample], variable: Variable, study: Study) -> None:
    patients, fixed = designs.patients, study.terms.encoder_penalty
    for sample in samples:
        test, rule = Test("encodings", sample.subject), sample.recipe.rule(variable.candidate.name)
        folds = patients.training(sample.subject.fold)
        if rule.encoding is None or sorted(rule.cross_fitted or {}) != folds or fixed not in ("cv", rule.penalty):
            script.refute(test)
            continue
        models = designs.models(rule)
        for left, encoding in ({0: rule.encoding} | (rule.cross_fitted or {})).items():
            # An inner fit that does not converge leaves every level at 0, which tells nothing of any outcome.
            if encoding or not left:
                script.claim(test, "violation", models[left])
                script.claim(test, "encoded_levels", models[left], len(encoding))
        if fixed == "cv":
            script.claim(test, "off_grid", models[0])
        members = [(model, fold) for left, model in models.items() for fold in folds if fold != left]
        penalties = [(model, models[0], rule.penalty or 0.0) for model in models.values()]
        rows = script.view(
            "encoded_rows",
            rows=sample.rows,
            column=variable.column,
            members=script.stored("members", members, item=int, fold=int),
            encodings=designs.encodings,
        )
        sums = script.shared("prediction_sums", predictions=rows)
        hazard = script.shared("hazard", sums=sums, late_entry=patients.late_entry, ties=study.outcome.ties)
        script.derive(
            "encodings",
            scores=script.shared("level_scores", rows=rows, hazard=hazard),
            penalties=script.stored("encoder_penalties", penalties, model=int, whole=int, penalty=float),
            by_z=fixed == "cv",
            grid=Z_GRID,
        )
