"""Scoring the held-out folds again: the losses, the choice that follows from them, and the out-of-fold measures."""

from collections.abc import Callable

import numpy as np

from lsa_duck.audit.effort import Effort
from lsa_duck.audit.likelihood import SMALL_COHORT, Likelihoods, Model, Rows
from lsa_duck.audit.samples import Sample
from lsa_duck.audit.script import Statement, Subject, Test
from lsa_duck.settings.study import Study
from lsa_duck.stored.performance import Performance
from lsa_duck.stored.results import Fit, Stage, combined

PREDICTIONS = 1_000_000  # rows × models that are ranked at once
SLOPE_SCALE = 100  # a slope comes from an iteration, and is held to two digits fewer


class HeldOut:
    def __init__(self, likelihoods: Likelihoods, study: Study, effort: Effort) -> None:
        self.likelihoods, self.script, self.patients = likelihoods, likelihoods.script, likelihoods.patients
        self.study, self.effort = study, effort
        self._comparisons: list[tuple[int, int]] = []
        self._losses: list[tuple[int, int, int, float, float]] = []
        self._forecasts: list[Callable[[Statement], None]] = []
        self._times = self._horizons(sorted(set(study.net.times))) if study.net.times else None

    def check_loss(self, sample: Sample, stage: Stage, fit: Fit) -> None:
        assert fit.loss is not None
        test, points, ask = Test("loss", sample.subject), self.effort.loss_points(stage), self.likelihoods.model
        training = Rows(sample.rows, self.likelihoods.designs.of(sample), sample.subject.fold)
        held_out, betas = training._replace(held_out=True), fit.path[points][:, fit.positions(stage.candidates)]
        quantity, stored = str(stage.metric), fit.loss[points]
        if stage.metric in ("concordance", "brier"):
            models = [Model(self.script.item(), tuple(beta)) for beta in betas.tolist()]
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
        self.script.claim(test, "best", item, best)
        self.script.claim(test, "one_se", item, one_se)
        self.script.claim(
            test, "one_se" if self.study.choice.select == "1se" and max_coef is None else "best", item, stage.chosen
        )

    def check_performance(self, stages: list[Stage], performance: Performance) -> None:
        script, patients, likelihoods = self.script, self.patients, self.likelihoods
        horizons = self._horizons(performance.horizons) if performance.horizons else None
        views, items, trained, slopes = [], [], [], []
        for k, fold in enumerate(patients.folds):
            test, (recipe, beta) = Test("performance", Subject(fold)), combined(stages, k)
            training = Rows(patients.rows, likelihoods.designs.plain(recipe), fold)
            model = Model(script.item(), tuple(beta.tolist()))
            views.append(likelihoods.predictions(training._replace(held_out=True), [model]))
            items.append(model.item)
            script.claim(test, "concordance", model.item, performance.concordance[k])
            if not np.isnan(slope := float(performance.slope[k])):
                slopes.append((model.item, slope))
                script.claim(test, "newton_step", model.item, scale=SLOPE_SCALE * max(abs(slope), 1.0))
            if horizons:
                trained.append((model.item, self._trained(training, beta, horizons)))
            for j, calibration in enumerate(performance.calibration):
                script.claim(test, "brier", model.item, performance.brier[k, j], j=j)
                script.claim(test, "null_brier", model.item, performance.null_brier[k, j], j=j)
                tenths = (calibration.predicted, calibration.observed, calibration.events, calibration.at_risk)
                for quantity, values in zip(("predicted", "observed", "deaths", "at_risk"), tenths):
                    for decile, value in enumerate(values[k].tolist()):
                        script.claim(test, quantity, model.item, value, j=10 * j + decile)
        predictions = script.union("out_of_fold", views, "table")
        # A large cohort is ranked a fold at a time, which takes less memory.
        by_fold = [script.view("one_model", predictions=predictions, model=item) for item in items]
        for ranked in by_fold if patients.count > SMALL_COHORT else [predictions]:
            script.derive("concordance", predictions=ranked, slots=patients.slots, late_entry=patients.late_entry)
        if slopes:
            sloped = script.view(
                "sloped", predictions=predictions, slopes=script.stored("slopes", slopes, model=int, slope=float)
            )
            script.derived.append(script.union("slope", [likelihoods.of_predictions(sloped)], "table"))
        if horizons:
            self._forecast("brier", predictions, "0", trained, horizons)
            self._forecast("calibration", script.table("deciles", predictions=predictions), "decile", trained, horizons)

    def finish(self, likelihoods: Statement, totals: Statement) -> None:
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
        for add in self._forecasts:
            add(likelihoods)

    def _rank_or_forecast(self, training: Rows, models: list[Model], metric: str) -> None:
        view = self.likelihoods.predictions(training._replace(held_out=True), models)
        predictions, patients = self.script.union("held_out", [view], "shared"), self.patients
        if metric == "concordance" or not self._times:
            self.script.derive(
                "concordance", predictions=predictions, slots=patients.slots, late_entry=patients.late_entry
            )
        else:
            trained = [(model.item, self._trained(training, np.array(model.beta), self._times)) for model in models]
            self._forecast("brier", predictions, "0", trained, self._times)

    def _trained(self, training: Rows, beta: np.ndarray, horizons: Statement) -> int:
        model = self.likelihoods.model(training, beta)
        model.horizons = horizons
        return model.item

    def _forecast(
        self, template: str, predictions: Statement, stratum: str, trained: list, horizons: Statement
    ) -> None:
        """Add a measure once the baseline hazards are there. `trained` pairs each model with its training twin."""
        script = self.script
        steps = script.shared(
            "kaplan_meier", predictions=predictions, stratum=stratum, late_entry=self.patients.late_entry
        )
        common = {"predictions": predictions, "trained": script.stored("trained", trained, model=int, item=int)}

        def add(likelihoods: Statement) -> None:
            forecasts = script.view("forecasts", likelihoods=likelihoods, horizons=horizons, **common)
            script.derive(template, forecasts=forecasts, steps=steps, horizons=horizons)

        self._forecasts.append(add)

    def _horizons(self, times: list[float]) -> Statement:
        """`share` is each time's part in an integral over them by trapezoids."""
        edges, span = [times[0], *times, times[-1]], times[-1] - times[0] or 1.0
        rows = [(j, time, (edges[j + 2] - edges[j]) / 2 / span) for j, time in enumerate(times)]
        listed = self.script.stored("times", rows, j=int, horizon=float, share=float)
        return self.script.table("horizons", slots=self.patients.slots, times=listed)
