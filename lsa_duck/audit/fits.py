"""Whether each fit is the optimum of its own sample: its score, its covariance, or its optimality conditions."""

import math

import numpy as np

from lsa_duck.audit.effort import Effort
from lsa_duck.audit.likelihood import Likelihoods, Model, Rows
from lsa_duck.audit.samples import Sample
from lsa_duck.audit.script import Statement, Test
from lsa_duck.audit.tolerances import TIGHT, caps
from lsa_duck.audit.whole_terms import places_of, signed_draws
from lsa_duck.settings.study import Study
from lsa_duck.stored.recipe import WholeTerm
from lsa_duck.stored.results import Fit, OffsetFit, Stage

SUPPLIED_PROBES = 12
SMALLEST_PENALIZER = 1e-4  # of which a violation is still measured as a share


class Fits:
    def __init__(self, likelihoods: Likelihoods, study: Study, effort: Effort) -> None:
        self.likelihoods, self.script, self.study, self.effort = likelihoods, likelihoods.script, study, effort
        self._covariances: list[tuple[np.ndarray, ...]] = []
        self._tested: list[tuple[int, int]] = []
        self._probes: list[tuple[int, int, int, float]] = []
        self._penalties: list[tuple[int, int, int, float, float, float, float, float]] = []
        self._term_penalties: list[tuple[int, int, int, float, float, float, float]] = []
        self._code_penalties: list[tuple[int, int, int, int, int, float, float, float]] = []
        self._terms: dict[int, int] = {}  # the item of each whole term, by its identity
        self._term_cells: list[tuple[int, int, int, float, float]] = []

    def check(self, sample: Sample, stage: Stage) -> None:
        fit, rows = sample.fit, Rows(sample.rows, self.likelihoods.designs.of(sample), sample.subject.fold)
        if isinstance(fit, OffsetFit):
            model = self._offset_fit(sample, rows, stage, fit)
        else:
            check = self._path if stage.solver == "exact" else self._maximum
            model = check(sample, rows, stage, fit, fit.positions(stage.candidates))
            loglik = math.inf if fit.loglik is None else fit.loglik
            self.script.claim(Test("ties", sample.subject), "loglik", model.item, loglik, scale=abs(loglik))
        # The columns and the offset are centred on the sample's stored means, so if those are right, eta has mean 0.
        size = max(abs(sample.recipe.offset_mean), 1.0)
        centred = Test("offsets" if sample.position else "preprocessing", sample.subject)
        self.script.claim(centred, "mean_eta", model.item, scale=size)

    def finish(self, likelihoods: Statement, totals: Statement, sifted: list[Statement]) -> None:
        script, common = self.script, {"likelihoods": likelihoods, "totals": totals}
        if self._tested:
            cells = [np.concatenate(arrays, axis=None) for arrays in zip(*self._covariances)]
            script.derive(
                "score_test",
                covariances=script.arrays("covariances", dict(zip(("covariance", "i", "j", "value"), cells))),
                tested=script.stored("tested", self._tested, item=int, covariance=int),
                probes=script.stored("probes", self._probes, item=int, covariance=int, j=int, u=float),
                **common,
            )
        penalties, strengths = [], dict.fromkeys(("lasso", "ridge", "slack"), float)
        if self._penalties:
            types = {"item": int, "j": int, "standardized": int, "beta": float, **strengths, "sd": float}
            penalties.append(script.stored("penalties", self._penalties, **types))
        if self._code_penalties and (codes := self.likelihoods.patients.codes):
            keys = dict.fromkeys(("item", "of_sample", "vector", "first_j", "standardized"), int)
            models = script.stored("code_models", self._code_penalties, **keys, **strengths)
            remaining = script.union("all_sifted", sifted)
            penalties.append(
                script.view("code_penalties", sifted=remaining, models=models, coefficients=codes.coefficients())
            )
        if penalties:
            script.derive("optimality", penalties=script.union("all_penalties", penalties), **common)
        if self._term_penalties:
            columns = {"beta": float, **strengths}
            script.derive(
                "term_optimality",
                penalties=script.stored("term_penalties", self._term_penalties, item=int, term=int, j=int, **columns),
                covariances=script.stored(
                    "term_covariances", self._term_cells, term=int, i=int, j=int, covariance=float, inverse=float
                ),
                **common,
            )

    def _maximum(self, sample: Sample, rows: Rows, stage: Stage, fit: Fit, places: np.ndarray) -> Model:
        assert fit.b is not None and fit.V is not None and stage.full.b is not None
        supplied = fit.supplied is not None and fit.fold is None
        model = self._unpenalised(sample, rows, fit.b[places], fit.V[np.ix_(places, places)], supplied=supplied)
        if fit.fold is not None:
            control = self._scored(rows, stage.full.b[places])
            self._tested.append((control.item, sample.item))
            self.script.claim(Test("control", sample.subject), "unit_statistic", control.item)
        return model

    def _unpenalised(self, sample: Sample, rows: Rows, b: np.ndarray, V: np.ndarray, *, supplied: bool) -> Model:
        self._covariances.append((np.full(V.shape, sample.item, np.int32), *np.indices(V.shape, np.int32), V))
        prefix = "supplied_" if supplied else ""
        for probe in _probes(V, supplied):
            model = self._scored(rows, b, np.array([math.fsum(row) for row in (V * probe).tolist()]))
            model.informed = True
            self._probes += [(model.item, sample.item, j, u) for j, u in enumerate(probe.tolist())]
            self.script.claim(Test(prefix + "covariance", sample.subject), "covariance_error", model.item)
        self._tested.append((model.item, sample.item))
        self.script.claim(
            Test(prefix + "score", sample.subject), "statistic" if supplied else "unit_statistic", model.item
        )
        return model

    def _path(self, sample: Sample, rows: Rows, stage: Stage, fit: Fit, places: np.ndarray) -> Model:
        test, in_full, models = Test("optimality", sample.subject), self.effort.scored_points(stage), {}
        tolerances: list[float | None] = [None] * len(stage.grid)
        if fit.tolerances is not None:
            tolerances = np.fmin(fit.tolerances, caps(stage, self.study)).tolist()
        for point in in_full if fit.tolerances is not None else range(len(stage.grid)):
            beta = fit.path[point, places]
            models[point] = self._scored(rows, beta) if point in in_full else self.likelihoods.model(rows, beta, beta)
            self._penalise(test, sample, rows, models[point], float(stage.grid[point]), tolerances[point])
        if fit.fold is not None:
            control = self._scored(rows, stage.coefficients[places])
            value, tolerance = float(stage.grid[stage.chosen]), tolerances[stage.chosen]
            self._penalise(Test("control", sample.subject), sample, rows, control, value, tolerance)
        return models[stage.chosen]

    def _offset_fit(self, sample: Sample, rows: Rows, stage: Stage, fit: OffsetFit) -> Model:
        if stage.solver != "exact" and fit.b is not None and fit.V is not None:
            return self._unpenalised(sample, rows, fit.b, fit.V, supplied=False)
        if stage.solver == "lsa":  # Format version 1 did not store the fit that this approximates.
            return self.likelihoods.model(rows, fit.beta)
        model = self._scored(rows, fit.beta)
        tolerance = TIGHT if rows.design.codes else None
        self._penalise(Test("optimality", sample.subject), sample, rows, model, fit.penalty, tolerance)
        return model

    def _scored(self, rows: Rows, beta: np.ndarray, direction: np.ndarray | None = None) -> Model:
        model = self.likelihoods.model(rows, beta, direction)
        model.scored = True
        return model

    def _penalise(
        self, test: Test, sample: Sample, rows: Rows, model: Model, value: float, tolerance: float | None
    ) -> None:
        """With a `tolerance`, the figure is what lies beyond that, as a share of the penalizer."""
        recipe, variables, ratio = sample.recipe, self.likelihoods.patients.variables, self.study.net.l1_ratio
        factors = [
            math.prod(variables[part.variable].candidate.settings.penalty_factor for part in column.parts)
            * (column.name not in recipe.forced)
            for column in recipe.columns
        ]
        width, alone, slack = len(model.beta), dict(enumerate(recipe.columns)), value * (tolerance or 0.0)
        mean = (math.fsum(factors) + width - len(factors)) / width or 1.0  # A code's factor is 1, and comes last.
        lasso, ridge = ([value * share * factor / mean for factor in [*factors, 1.0]] for share in (ratio, 1 - ratio))
        for term in recipe.whole_terms:
            places = places_of(term, recipe)
            beta, pair = model.beta[places], (lasso[places[0]] * math.sqrt(len(places)), ridge[places[0]], slack)
            size = math.sqrt(abs(math.fsum((np.array(term.covariance) * np.outer(beta, beta)).flat)))
            self._penalties.append((model.item, -1 - places[0], 1, size, *pair, 1.0))
            if model.scored:
                number = self._term(term, places)
                self._term_penalties += [(model.item, number, j, model.beta[j], *pair) for j in places]
            alone = {j: column for j, column in alone.items() if j not in places}
        self._penalties += [
            (model.item, j, self.study.terms.standardize, model.beta[j], lasso[j], ridge[j], slack, column.sd)
            for j, column in alone.items()
        ]
        if rows.design.codes:
            vector = self.likelihoods.designs.split(rows.design, model.beta).vector
            keys = (model.item, sample.item, vector, len(factors), self.study.terms.standardize)
            self._code_penalties.append((*keys, lasso[-1], ridge[-1], slack))
        by_column = ["violation"] * bool(alone or rows.design.codes) + ["term_violation"] * bool(recipe.whole_terms)
        for quantity in by_column if model.scored else ["radial_violation"]:
            scale = 1.0 if tolerance is None else max(value, SMALLEST_PENALIZER)
            self.script.claim(test, quantity, model.item, scale=scale)

    def _term(self, term: WholeTerm, places: list[int]) -> int:
        if id(term) not in self._terms:
            item = self._terms[id(term)] = self.script.item()
            self._term_cells += [
                (item, i, j, covariance, inverse)
                for i, *rows in zip(places, term.covariance, _inverse(np.array(term.covariance)).tolist())
                for j, covariance, inverse in zip(places, *rows)
            ]
        return self._terms[id(term)]


def _inverse(matrix: np.ndarray) -> np.ndarray:
    """By Gauss and Jordan's elimination. Unlike LAPACK's, its digits, and so audit.sql, are the same on any machine."""
    both = np.hstack([matrix, np.eye(len(matrix))])
    for i in range(len(matrix)):
        pivot = both[i] / both[i, i]
        both -= np.outer(both[:, i], pivot)
        both[i] = pivot
    return both[:, len(matrix) :]


def _probes(V: np.ndarray, supplied: bool) -> list[np.ndarray]:
    """Vectors u, along whose V u the information is taken. They are drawn from the digest of V itself."""
    size, drawn = len(V), signed_draws(V)
    if not supplied:
        return [drawn]
    signed = np.sign(drawn) / np.sqrt(np.maximum(np.diag(V), 1e-300))
    # A mean of a few columns is never further from the truth than the furthest element, which the limit is on.
    groups = [np.arange(size) % SUPPLIED_PROBES == group for group in range(min(size, SUPPLIED_PROBES))]
    return [signed * group / group.sum() for group in groups]
