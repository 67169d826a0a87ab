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


class Rows(NamedTuple):
    """A design on some rows: all but one fold, or if `held_out` that fold alone. Fold 0 stands for none."""

    rows: Statement
    design: Design
    fold: int
    held_out: bool = False


@dataclass(eq=False)
class Model:
    item: int
    beta: np.ndarray
    direction: np.ndarray | None = None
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
        self._wanted[rows].append(model := Model(self.script.item(), beta, direction))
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
            parts += self._scores(rows, predictors, hazard, models)
        keys = {"hazard": hazard, "slots": self.patients.slots, "strata": self.patients.strata}
        parts += [script.view("baseline", stored=m.baseline, item=m.item, **keys) for m in models if m.baseline]
        return parts

    def predictors(self, rows: Rows, models: list[Model]) -> tuple[Statement, list[Numbered]]:
        every = {v.tobytes(): v for model in models for v in (model.beta, model.direction) if v is not None}
        places, design = {key: i for i, key in enumerate(every)}, rows.design
        listed = [
            Numbered(m.item, places[m.beta.tobytes()], None if m.direction is None else places[m.direction.tobytes()])
            for m in models
        ]
        splits = [self.designs.split(design, vector) for vector in every.values()]
        many = np.count_nonzero([split.of_columns for split in splits]) > max(FEW_TERMS, 2 * len(design.columns))
        predictors = self.script.view(
            "predictors",
            design=self.designs.view(rows.rows, rows.design),
            fold=rows.fold,
            held_out=rows.held_out,
            vectors=[
                (beta.tolist(), vector, math.fsum([mean, *(beta * design.means).tolist()]))
                for beta, vector, mean, _ in splits
            ],
            code_parts=list(dict.fromkeys(table for split in splits for table in split.table)),
            listed=numbered("x", rows.design.columns) if many else [],
            models=listed,
        )
        return predictors, listed

    def _hazard(self, sums: Statement, *, shared: bool) -> Statement:
        add = self.script.shared if shared else self.script.view
        return add("hazard", sums=sums, late_entry=self.patients.late_entry, ties=self.ties)

    def _scores(self, rows: Rows, predictors: Statement, hazard: Statement, models: list[Model]) -> list[Statement]:
        script, patients, columns = self.script, self.patients, numbered("x", rows.design.columns)
        scored = [(m, model.item) for m, model in enumerate(models) if model.scored]
        key = "patient, stop" if patients.late_entry else "patient"
        residuals = (script.shared if rows.design.codes else script.view)(
            "residuals",
            key=key,
            predictors=predictors,
            hazard=hazard,
            scored=scored,
            late_entry=patients.late_entry,
            stratified=bool(patients.strata),
        )
        wanted = [("score", m, item) for m, item in scored]
        wanted += [("information", m, model.item) for m, model in enumerate(models) if model.informed]
        common, scores = {"residuals": residuals, "names": [f"{name}{m}" for name, m, _ in wanted]}, []
        if cells := [(item, j, f"'{name}'", f"{name}{m}_{j}") for name, m, item in wanted for j in range(len(columns))]:
            by_name = dict(zip(("item", "j", "quantity", "value"), zip(*cells)))
            design = self.designs.view(rows.rows, rows.design)
            scores.append(
                script.view("score", design=design, fold=rows.fold, key=key, columns=columns, cells=by_name, **common)
            )
        if rows.design.codes and patients.codes:
            items = [item for _, item in scored]
            scores.append(
                script.view("code_score", first=len(columns), items=items, **common, **patients.codes.entries)
            )
        return scores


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
