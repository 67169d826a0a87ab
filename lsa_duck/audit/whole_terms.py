"""Whether a recipe forces in, and selects whole, just what the study says; and whether each covariance is its own."""

import math

import numpy as np

from lsa_duck.audit.directed import drawn_from
from lsa_duck.audit.likelihood import Likelihoods, Model, Rows
from lsa_duck.audit.patients import Variable
from lsa_duck.audit.samples import Sample
from lsa_duck.audit.script import Test
from lsa_duck.stored.recipe import Component, Recipe, WholeTerm


def check_terms(likelihoods: Likelihoods, sample: Sample, forced: frozenset[tuple[str, ...]], factors: bool) -> None:
    """With `factors`, they are selected whole as splines are."""
    script, recipe, test = likelihoods.script, sample.recipe, Test("preprocessing", sample.subject)
    kept = [column.name for column in recipe.columns if set(column.term) in map(set, forced)]
    stored = [(term.name, term.columns) for term in recipe.whole_terms]
    if kept != recipe.forced or stored != _whole_terms(recipe, likelihoods.patients.variables, factors):
        script.refute(test)
    models = []
    for term in recipe.whole_terms:
        covariance, direction = np.array(term.covariance), np.zeros(len(recipe.columns))
        direction[places_of(term, recipe)] = probe = signed_draws(covariance)
        models.append(Model(script.item(), np.zeros(len(direction)), direction))
        script.claim(test, "variance", models[-1].item, math.fsum((covariance * np.outer(probe, probe)).flat))
    if models:
        rows = Rows(sample.rows, likelihoods.designs.plain(recipe), sample.subject.fold)
        predictors, listed = likelihoods.predictors(rows, models)
        script.derive("variances", predictors=predictors, models=listed)


def places_of(term: WholeTerm, recipe: Recipe) -> list[int]:
    return list(map(recipe.names.index, term.columns))


def signed_draws(covariance: np.ndarray) -> np.ndarray:
    """A vector of about unit length on the scale of a covariance, drawn from that covariance's own digest."""
    return drawn_from(covariance) / np.sqrt(np.maximum(np.diag(covariance), 1e-300))


def _whole_terms(recipe: Recipe, variables: dict[str, Variable], factors: bool) -> list[tuple[str, list[str]]]:
    def is_whole(part: Component) -> bool:
        variable = variables[part.variable]
        return part.kind != "missing" and bool(variable.candidate.knots or (factors and variable.is_factor))

    terms: dict[str, list[str]] = {}
    for column in recipe.columns:
        if column.name not in recipe.forced and any(map(is_whole, column.parts)):
            terms.setdefault(":".join(column.term), []).append(column.name)
    return [(name, columns) for name, columns in terms.items() if len(columns) > 1]
