"""Scoring the held-out folds again: the losses, and the choice that follows from them."""

import numpy as np

from lsa_duck.audit.effort import Effort
from lsa_duck.audit.forecasts import Forecasts, horizons_of
from lsa_duck.audit.likelihood import Likelihoods, Model, Rows
from lsa_duck.audit.samples import Sample
from lsa_duck.audit.script import Statement, Subject, Test
from lsa_duck.audit.tolerances import stops_rightly
from lsa_duck.settings.study import Study
from lsa_duck.stored.results import Fit, Stage

PREDICTIONS = 1_000_000  # rows × models that are ranked at once


class HeldOut:
    def __init__(self, likelihoods: Likelihoods, study: Study, effort: Effort) -> None:
        self.likelihoods, self.script, self.patients = likelihoods, likelihoods.script, likelihoods.patients
        self.study, self.effort = study, effort
        self._comparisons: list[tuple[int, int]] = []
        self._losses: list[tuple[int, int, int, float, float]] = []
        self._times = horizons_of(self.script, self.patients, sorted(set(study.net.times))) if study.net.times else None

    def check_loss(self, sample: Sample, stage: Stage, fit: Fit) -> None:
        assert fit.loss is not None
        test, points, ask = Test("loss", sample.subject), self.effort.loss_points(stage), self.likelihoods.model
        training = Rows(sample.rows, self.likelihoods.designs.of(sample), sample.subject.fold)
        held_out, betas = training._replace(held_out=True), fit.path[points][:, fit.positions(stage.candidates)]
        quantity, stored = str(stage.metric), fit.loss[points]
        if stage.metric in ("concordance", "brier"):
            models = [Model(self.script.item(), beta) for beta in betas]
            size = max(1, PREDICTIONS * len(self.patients.folds) // self.patients.count)
            for start in range(0, len(models), size):
                self._rank_or_forecast(training, models[start : start + size], stage.metric)
            quantity, stored = (
                ("concordance", 1 - stored) if quantity == "concordance" else ("integrated_brier", stored)
            )
        elif stage.metric == "grouped_deviance":
            models = [ask(training._replace(fold=0), beta) for beta in betas]
            self._comparisons += [(model.item, ask(training, beta).item) for model, beta in zip(models, betas)]
        else:
            null, models = ask(held_out, 0 * betas[0] + 0.0), [ask(held_out, beta) for beta in betas]
            self._comparisons += [(model.item, null.item) for model in models]
        for model, loss in zip(models, stored.tolist()):
            self.script.claim(test, quantity, model.item, loss, scale=max(abs(loss), 1.0))

    def check_choice(self, stage: Stage, max_coef: int | None) -> None:
        item, test, (_, best, one_se) = (
            self.script.item(),
            Test("selection", Subject(0, stage.block or "")),
            stage.marks,
        )
        allowed = np.count_nonzero(stage.full.path, axis=1) <= (np.inf if max_coef is None else max_coef)
        weights = stage.fold_weights.tolist() if stage.metric.endswith("_deviance") else [1.0] * len(stage.folds)
        for j, losses in enumerate(stage.losses.T.tolist()):
            self._losses += [(item, j, allowed[j], weight, loss) for weight, loss in zip(weights, losses)]
            size = max(1.0, *map(abs, losses))
            self.script.claim(test, "mean_loss", item, stage.mean_loss[j], j=j, scale=size)
            self.script.claim(test, "loss_se", item, stage.loss_se[j], j=j, scale=size)
        if not stops_rightly(stage, self.study):
            self.script.refute(test)
        self.script.claim(test, "best", item, best)
        self.script.claim(test, "one_se", item, one_se)
        self.script.claim(
            test, "one_se" if self.study.choice.select == "1se" and max_coef is None else "best", item, stage.chosen
        )

    def finish(self, totals: Statement) -> None:
        script = self.script
        if self._comparisons:
            script.derive(
                "deviances",
                totals=totals,
                comparisons=script.stored("comparisons", self._comparisons, item=int, other=int),
            )
        script.derive(
            "choice",
            losses=script.stored("losses", self._losses, item=int, j=int, allowed=int, weight=float, loss=float),
        )

    def _rank_or_forecast(self, training: Rows, models: list[Model], metric: str) -> None:
        script, patients = self.script, self.patients
        view = self.likelihoods.predictions(training._replace(held_out=True), models)
        predictions = script.union("held_out", [view], "shared")
        if metric == "concordance" or not self._times:
            ranked = script.shared("ranked", predictions=predictions)
            script.derive("concordance", predictions=ranked, slots=patients.slots, late_entry=patients.late_entry)
        else:
            steps = self.likelihoods.steps([(training, models)], "view")
            hazard_at = script.table("hazard_at", steps=steps, horizons=self._times, strata=None)
            risks = script.view("risks", predictions=predictions, hazard_at=hazard_at)
            Forecasts(script, patients, hazard_at).derive("brier", predictions, risks)
