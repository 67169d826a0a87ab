"""The models whose likelihood the audit needs, gathered so that those of one sample share a pass over its rows."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsa_duck.audit.rendering import numbered
from lsa_duck.audit.samples import Design, Designs
from lsa_duck.audit.script import Keeping, Script, Statement

MODELS_A_PASS = 128
SUMS_A_PASS = 1_500  # of a column times a residual
ETAS_A_PASS = 10_000_000  # rows × models, which a pass that takes scores holds at once
FEW_TERMS = 200  # beyond these, products with a list of the columns are quicker to plan and to compute

Vector = tuple[float, ...]


class Rows(NamedTuple):
    """A design on some rows: all but one fold, or if `held_out` that fold alone. Fold 0 stands for none."""

    rows: Statement
    design: Design
    fold: int
    held_out: bool = False


@dataclass(eq=False)
class Model:
    item: int
    beta: Vector
    direction: Vector | None = None
    scored: bool = False  # whether its score is wanted, column by column
    informed: bool = False  # and the information along its direction
    baseline: Statement | None = None  # a stored one, to hold against its own


class Numbered(NamedTuple):
    """A model for the templates, with its vectors by their place in a list."""

    item: int
    beta: int
    direction: int | None


class Likelihoods:
    def __init__(self, script: Script, designs: Designs, ties: str) -> None:
        self.script, self.designs, self.patients, self.ties = script, designs, designs.patients, ties
        self._wanted: dict[Rows, list[Model]] = defaultdict(list)

    def model(self, rows: Rows, beta: np.ndarray, direction: np.ndarray | None = None) -> Model:
        """Ask for a model's log likelihood. Set its fields to ask for more."""
        along = None if direction is None else tuple(direction.tolist())
        self._wanted[rows].append(model := Model(self.script.item(), tuple(beta.tolist()), along))
        return model

    def predictions(self, rows: Rows, models: list[Model], *, identified: bool = False) -> Statement:
        predictors, listed = self.predictors(rows, models)
        return self.script.view("predictions", predictors=predictors, models=listed, identified=identified)

    def steps(self, trained: list[tuple[Rows, list[Model]]], keeping: Keeping) -> Statement:
        """The baseline hazards of some models, each on its training rows."""
        script, passes = self.script, [self.predictors(rows, models) for rows, models in trained]
        sums = script.union("training_sums", [script.view("sums", predictors=p, models=listed) for p, listed in passes])
        return script.union("baselines", [script.view("steps", hazard=self._hazard(sums, shared=False))], keeping)

    def of_predictions(self, predictions: Statement) -> Statement:
        sums = self.script.view("prediction_sums", predictions=predictions)
        return self.script.view("likelihood", hazard=self._hazard(sums, shared=False))

    def finish(self) -> Statement:
        """All that was asked for, as rows of (item, j, quantity, value)."""
        tables = []
        for rows, models in self._wanted.items():
            for batch in _batches(models, len(rows.design.columns), self.patients.count):
                parts = (
                    [self.of_predictions(self.predictions(rows, batch))] if rows.held_out else self._pass(rows, batch)
                )
                tables.append(self.script.union("fit", parts, "table"))
        self.script.derived.append(everything := self.script.union("likelihoods", tables))
        return everything

    def _pass(self, rows: Rows, models: list[Model]) -> list[Statement]:
        script, (predictors, listed) = self.script, self.predictors(rows, models)
        if scored := any(model.scored for model in models):
            predictors = script.shared("etas", predictors=predictors, models=listed)
        hazard = self._hazard(script.view("sums", predictors=predictors, models=listed), shared=True)
        parts = [script.view("likelihood", hazard=hazard)]
        if scored:
            parts.append(self._scores(rows, predictors, hazard, models))
        keys = {"hazard": hazard, "slots": self.patients.slots, "strata": self.patients.strata}
        parts += [script.view("baseline", stored=m.baseline, item=m.item, **keys) for m in models if m.baseline]
        return parts

    def predictors(self, rows: Rows, models: list[Model]) -> tuple[Statement, list[Numbered]]:
        every = (vector for model in models for vector in (model.beta, model.direction) if vector is not None)
        places = {vector: i for i, vector in enumerate(dict.fromkeys(every))}
        listed = [
            Numbered(m.item, places[m.beta], None if m.direction is None else places[m.direction]) for m in models
        ]
        many = np.count_nonzero(list(places)) > max(FEW_TERMS, 2 * len(rows.design.columns))
        predictors = self.script.view(
            "predictors",
            design=self.designs.view(rows.rows, rows.design),
            fold=rows.fold,
            held_out=rows.held_out,
            vectors=[(vector, math.fsum(b * mean for b, mean in zip(vector, rows.design.means))) for vector in places],
            listed=numbered("x", rows.design.columns) if many else [],
            models=listed,
        )
        return predictors, listed

    def _hazard(self, sums: Statement, *, shared: bool) -> Statement:
        add = self.script.shared if shared else self.script.view
        return add("hazard", sums=sums, late_entry=self.patients.late_entry, ties=self.ties)

    def _scores(self, rows: Rows, predictors: Statement, hazard: Statement, models: list[Model]) -> Statement:
        columns = numbered("x", rows.design.columns)
        wanted = [("score", m, model.item) for m, model in enumerate(models) if model.scored]
        wanted += [("information", m, model.item) for m, model in enumerate(models) if model.informed]
        cells = [(item, j, f"'{name}'", f"{name}{m}_{j}") for name, m, item in wanted for j in range(len(columns))]
        return self.script.view(
            "score",
            design=self.designs.view(rows.rows, rows.design),
            fold=rows.fold,
            key="patient, stop" if self.patients.late_entry else "patient",
            predictors=predictors,
            hazard=hazard,
            scored=[(m, model.item) for m, model in enumerate(models) if model.scored],
            residuals=[f"{name}{m}" for name, m, _ in wanted],
            columns=columns,
            cells=dict(zip(("item", "j", "quantity", "value"), zip(*cells))),
            late_entry=self.patients.late_entry,
            stratified=bool(self.patients.strata),
        )


def _batches(models: list[Model], width: int, rows: int) -> list[list[Model]]:
    batches: list[list[Model]] = [[]]
    for model in sorted(models, key=lambda model: not model.scored):
        batch = [*batches[-1], model]
        sums = width * sum(other.scored + other.informed for other in batch)
        most = min(MODELS_A_PASS, ETAS_A_PASS // rows) if batch[0].scored else MODELS_A_PASS
        if batches[-1] and (len(batch) > most or (model.scored and sums > SUMS_A_PASS)):
            batches.append([])
        batches[-1].append(model)
    return batches
