"""The samples that a run fitted, and their stored recipes as plain columns."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import structs

from lsa_duck.audit.patients import Patients
from lsa_duck.audit.script import Script, Statement, Subject
from lsa_duck.settings.concerns import Block
from lsa_duck.stored.recipe import Column, Component, Recipe, Rule
from lsa_duck.stored.results import Fit, OffsetFit, Stage, combined

OFF_CENTRE = 8


class Part(NamedTuple):
    """One variable's part in a model column: see `part` in sql/macros/audit.sql."""

    source: str
    kind: str
    fill: float | None = None
    low: float | None = None
    high: float | None = None
    levels: tuple[str, ...] = ()
    models: tuple[int, ...] = ()  # the encoding that each fold's rows take
    knots: tuple[float, ...] = ()
    basis: int = 0  # which of a spline's columns after its linear one

    @property
    def alias(self) -> str:
        return f"encoding_{min(self.models)}"


Product = tuple[Part, ...]
Term = tuple[Product, float, float]  # a column, its mean and its coefficient


class Design(NamedTuple):
    """What sql/audit/design.sql needs."""

    columns: tuple[tuple[Product, float], ...]
    means: tuple[float, ...] = ()  # of the columns, once each is less its constant
    offset_mean: float = 0.0
    earlier: tuple[tuple[int, int, int, tuple[Term, ...]], ...] = ()  # a block's position, parts, one part and its fit
    code_parts: tuple[Statement, ...] = ()  # the tables that those read
    # If some of a model's coefficients are of codes that stay rows: for each coefficient its code or -1, and its mean
    codes: tuple[tuple[int, float], ...] = ()

    @property
    def encoded(self) -> list[Part]:
        products = [product for product, _ in self.columns] + [t[0] for *_, terms in self.earlier for t in terms]
        return list(dict.fromkeys(part for product in products for part in product if part.models))


class Split(NamedTuple):
    """A model's coefficients: those of the design's columns, and the vector of the codes' (see codes.py)."""

    of_columns: np.ndarray
    vector: int
    mean: float  # of the codes' part
    table: list[Statement]


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that one fit should have come from: `rows`, less the fold that its subject holds out."""

    item: int
    subject: Subject
    rows: Statement
    position: int  # of its stage
    fit: Fit | OffsetFit
    recipe: Recipe  # the fit's, without the codes that stay rows
    offers_codes: bool  # whether those are among its candidates


def centre_of(column: Column) -> float:
    """A column whose mean is many standard deviations from 0, such as a year, is summed about it to keep its digits."""
    return column.mean if abs(column.mean) > OFF_CENTRE * column.sd else 0.0


def samples_of(script: Script, patients: Patients, stages: list[Stage], blocks: list[Block]) -> list[list[Sample]]:
    """In groups that share their rows and their stage."""
    groups, of_codes = [], [None, *(block.name for block in blocks if block.codes)]

    def sample(subject: Subject, rows: Statement, position: int, fit: Fit | OffsetFit) -> Sample:
        offered = patients.codes.as_rows if patients.codes and stages[position].block in of_codes else frozenset()
        columns = [column for column in fit.preprocessing.columns if not column.is_code]
        set_aside = [name for name in fit.preprocessing.set_aside if name not in offered]
        recipe = structs.replace(fit.preprocessing, columns=columns, set_aside=set_aside)
        return Sample(script.item(), subject, rows, position, fit, recipe, bool(offered))

    for position, stage in enumerate(stages):
        block, parts = stage.block or "", len(stage.full.parts or [])
        groups.append([sample(Subject(f.fold or 0, block), patients.rows, position, f) for f in stage.fits])
        for part in range(parts):
            rows = script.view("without_part", cohort=patients.rows, position=position, parts=parts, part=part)
            fits = {Subject(fit.fold or 0, f"offsets from {block}"): (fit.parts or [])[part] for fit in stage.fits}
            groups.append([sample(subject, rows, position, fit) for subject, fit in fits.items()])
    return groups


class Designs:
    """Every sample's columns. Each encoding that they use is numbered, so that it is stored and checked once."""

    def __init__(self, script: Script, patients: Patients, stages: list[Stage], samples: list[Sample]) -> None:
        self.script, self.patients, self.stages = script, patients, stages
        self._models: dict[int, dict[int, int]] = {}
        values = []
        for rule in (rule for sample in samples for rule in sample.recipe.rules.values() if rule.encoding is not None):
            encodings = {0: rule.encoding or {}} | (rule.cross_fitted or {})
            models = self._models[id(rule)] = {fold: script.item() for fold in encodings}
            values += [(models[fold], *pair) for fold, encoding in encodings.items() for pair in encoding.items()]
        values = values or [(0, "", 0.0)]
        self.encodings = script.stored("encodings", values, model=int, level=str, encoded=float)
        self._views: dict[tuple[Statement, Design], Statement] = {}

    def models(self, rule: Rule) -> dict[int, int]:
        """The item of each fold's cross-fitted encoding, and under 0 that of the whole sample's."""
        return self._models[id(rule)]

    def product(self, recipe: Recipe, parts: list[Component]) -> Product:
        return tuple(self._part(part, recipe.rule(part.variable)) for part in parts)

    def of(self, sample: Sample) -> Design:
        """Its offset comes from the earlier blocks' fits that hold out the same fold, whatever the run did."""
        earlier, tables, index = [], list[Statement](), sample.subject.fold - 1
        for position, stage in enumerate(self.stages[: sample.position]):
            fits = [(part.preprocessing, part.beta) for part in stage.fits[index].parts or []]
            fits = fits or [combined([stage], index)]
            for part, (recipe, beta) in enumerate(fits):
                pairs = zip(recipe.columns, beta.tolist())
                terms = tuple((self.product(recipe, c.parts), c.mean, b) for c, b in pairs if b and not c.is_code)
                product, mean, table = self.of_codes(recipe, beta)
                earlier.append((position, len(fits), part, terms + ((product, mean, 1.0),) * len(table)))
                tables += table
        design = self.plain(sample.fit.preprocessing)
        return design._replace(earlier=tuple(earlier), code_parts=tuple(dict.fromkeys(tables)))

    def plain(self, recipe: Recipe) -> Design:
        ordinary, codes = [column for column in recipe.columns if not column.is_code], self.patients.codes
        columns = tuple((self.product(recipe, column.parts), centre_of(column)) for column in ordinary)
        design = Design(columns, tuple(c.mean - centre_of(c) for c in ordinary), recipe.offset_mean)
        if not codes or len(ordinary) == len(recipe.columns):
            return design
        numbers = codes.table.positions
        return design._replace(codes=tuple((numbers[c.name] if c.is_code else -1, c.mean) for c in recipe.columns))

    def split(self, design: Design, beta: np.ndarray) -> Split:
        if not (design.codes and self.patients.codes):
            return Split(beta, 0, 0.0, [])
        codes, means = np.array(design.codes).T
        vector, table = self.patients.codes.part(codes[codes >= 0], beta[codes >= 0])
        return Split(beta[codes < 0], vector, math.fsum((beta * means)[codes >= 0].tolist()), table)

    def of_codes(self, recipe: Recipe, beta: np.ndarray) -> tuple[Product, float, list[Statement]]:
        """The codes' part of a linear predictor as one column, its mean, and the table that it needs, if any."""
        _, vector, mean, table = self.split(self.plain(recipe), beta)
        return (Part(f"c{vector}", "codes"),), mean, table

    def view(self, rows: Statement, design: Design) -> Statement:
        if (rows, design) not in self._views:
            unit = "cluster" if self.patients.clustered else "patient"
            encodings = self.encodings if design.encoded else None
            self._views[rows, design] = self.script.view(
                "design", rows=rows, design=design, encodings=encodings, unit=unit, code_parts=list(design.code_parts)
            )
        return self._views[rows, design]

    def _part(self, part: Component, rule: Rule) -> Part:
        source, levels = self.patients.variables[part.variable].column, tuple(rule.levels or ())
        if part.kind == "encoding":
            models = self.models(rule)
            return Part(source, "encoding", models=tuple(models.get(fold, models[0]) for fold in self.patients.folds))
        if part.kind == "spline":
            return Part(
                source, "spline", rule.fill, rule.low, rule.high, knots=tuple(rule.knots or ()), basis=part.basis
            )
        if part.kind == "other":
            return Part(source, "other", levels=levels)
        if part.kind == "level" and (part.level,) == levels[:1] and not rule.other:
            return Part(source, "other", levels=levels[1:])  # Pooled and unseen levels join the reference.
        if part.kind == "level":
            return Part(source, "level", levels=(str(part.level),))
        return (
            Part(source, "missing")
            if part.kind == "missing"
            else Part(source, part.kind, rule.fill, rule.low, rule.high)
        )
