"""Whether a model's hazards are proportional: R's test of each term, and its hazard ratios by period."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import structs

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.competing import of_competing
from lsa_duck.design.build import Design, build_designs
from lsa_duck.design.code_variables import with_code_variables
from lsa_duck.design.linear_predictor import selected
from lsa_duck.inference.effects import Estimate, effects_of, units_of
from lsa_duck.inference.periods import FollowUp
from lsa_duck.inference.refit import Point, Refit, refit
from lsa_duck.inference.robust import needs_robust, robust_covariance
from lsa_duck.inference.score_test import score_tests, timed_point
from lsa_duck.risk.information import exact
from lsa_duck.settings.concerns import TermSettings, Ties
from lsa_duck.solvers.linear import dependencies, inverse
from lsa_duck.stored.drift import CODES, Drift, TermDrift, Transform
from lsa_duck.stored.recipe import Column, Component, Recipe
from lsa_duck.stored.results import Results, Stage, combined

# Of the last step, in any patient's eta. A period's fit then takes that step, so its coefficients are right to about
# the square of this, and its standard errors to 1%.
TOLERANCE, PERIOD_TOLERANCE = 1e-5, 0.02
FEWEST_EVENTS = 2  # in a period, for each column; a fit to fewer is noise, or has no maximum


class Unpenalised(NamedTuple):
    follow_up: FollowUp
    design: Design
    fit: Refit


def proportional_hazards(cohort: Cohort, results: Results, transform: Transform = "km") -> Drift:
    """Of the selected columns, and likewise of the competing events' model."""
    recipe, beta = combined(results.stages, -1)
    start, information = _near_maximum(results.stages, beta)
    drift = drift_of(cohort, results.ties, recipe, start, transform, information=information)
    if results.competing:
        drift.competing = proportional_hazards(of_competing(cohort), results.competing, transform)
    return drift


def drift_of(
    cohort: Cohort,
    ties: Ties,
    recipe: Recipe,
    beta: np.ndarray,
    transform: Transform,
    *,
    intervals: bool = True,
    information: np.ndarray | None = None,
) -> Drift:
    """Of the columns whose `beta` is not 0, refitted to all patients without a penalty.

    Robust errors by period cost more than all the rest, so they are taken only for `intervals`. Those columns'
    `information`, if it is roughly known, saves a pass.
    """
    if not beta.any():
        return Drift(transform=transform, reason="The model has no terms.")
    with cohort.engine.scope():
        cohort, recipe, beta = _codes_as_one(cohort, *selected(recipe, beta))
        if not (model := _unpenalised(cohort, ties, recipe, beta, transform, information)):
            return Drift(transform=transform, reason="The events are too few to fit these terms without a penalty.")
        return _drift(cohort, model, transform, robust=intervals and needs_robust(cohort))


def _near_maximum(stages: list[Stage], beta: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The selected columns' maximum and information, as an unpenalised fit of all the candidates foretells them."""
    full, chosen, start = stages[0].full, beta != 0, beta.copy()
    if len(stages) > 1 or full.b is None or full.V is None or not chosen.any():
        return beta, None
    own = full.positions(stages[0].candidates)
    if (information := inverse(full.V[np.ix_(own, own)])) is None:
        return beta, None
    start[chosen] = np.linalg.solve(information[np.ix_(chosen, chosen)], information[chosen] @ full.b[own])
    return (start, information[np.ix_(chosen, chosen)]) if start[chosen].all() else (beta, None)


def _codes_as_one(cohort: Cohort, recipe: Recipe, beta: np.ndarray) -> tuple[Cohort, Recipe, np.ndarray]:
    """The codes that stay rows give way to one last column: their part of the linear predictor."""
    if not (factors := {column.name: b for column, b in zip(recipe.columns, beta) if column.is_code}):
        return cohort, recipe, beta
    plain = [j for j, column in enumerate(recipe.columns) if not column.is_code]
    recipe = structs.replace(recipe, columns=[*(recipe.columns[j] for j in plain), Column.of(Component(CODES))])
    return with_code_variables(cohort, {CODES: factors}), recipe, np.append(beta[plain], 1.0)


def _unpenalised(
    cohort: Cohort, ties: Ties, recipe: Recipe, beta: np.ndarray, transform: Transform, information: np.ndarray | None
) -> Unpenalised | None:
    """A penalty can keep columns that others explain, or whose own estimate is infinite. They are left out."""
    start, settings = dict(zip(recipe.names, beta)), TermSettings(min_events=0)
    while 0 < len(recipe.columns) < cohort.census().events:
        used = cohort.with_terms(list(dict.fromkeys(column.term for column in recipe.columns)))
        table, (design,) = build_designs(used, [None], [recipe], settings, ties, penalised=True)
        if not (columns := design.recipe.columns):
            break
        beta, units = np.array([start[column.name] for column in columns]), units_of(cohort, columns)
        follow_up, sums = FollowUp.of(table, transform, cohort.last_time), None
        at = partial(timed_point, follow_up, design.matrix)
        if information is None or len(columns) < len(start):
            information = (sums := at(beta)).information
        if not (lost := set(dependencies(information))):
            fit = refit(table, design.matrix, beta, information, units, at, tolerance=TOLERANCE, at_start=sums)
            if fit is None:
                break
            if not (lost := set(np.flatnonzero(~fit.estimable).tolist())):
                return Unpenalised(follow_up, design, fit)
        recipe = structs.replace(recipe, columns=[column for j, column in enumerate(columns) if j not in lost])
    return None


def _drift(cohort: Cohort, model: Unpenalised, transform: Transform, *, robust: bool) -> Drift:
    follow_up, design, (b, whole, *_) = model
    columns, periods, weights, sums = design.recipe.columns, follow_up.periods, follow_up.weights, whole.timed
    assert sums

    def fit_period(k: int) -> Estimate | None:
        if (period := periods[k]).events < FEWEST_EVENTS * len(columns):
            return None
        rows, units = follow_up.period_table(k), units_of(cohort, columns)

        def at(beta: np.ndarray) -> Point:
            return Point(*exact(rows, design.matrix, beta)[:3])

        expected = weights[k] / weights.sum() * whole.information
        if not (fit := refit(rows, design.matrix, b, expected, units, at, tolerance=PERIOD_TOLERANCE)):
            return None
        covariance = fit.covariance
        if robust:
            covariance = robust_covariance(rows, replace(design, events=period.events), fit.beta, covariance)
        return Estimate(fit.beta + fit.step, covariance, fit.estimable)

    by_period = cohort.engine.each(fit_period, range(len(periods)))
    groups: dict[str, list[int]] = {}
    for j, column in enumerate(columns):
        groups.setdefault(":".join(column.term), []).append(j)
    *tests, overall = score_tests(sums, [*groups.values(), list(range(len(columns)))])
    names, spread = design.recipe.names, whole.information / weights.sum()
    terms = [
        TermDrift(name, [names[j] for j in group], *test, effects_of(cohort, columns, group, b, spread, by_period))
        for (name, group), test in zip(groups.items(), tests)
    ]
    return Drift(
        transform=transform,
        columns=columns,
        b=b.tolist(),
        robust=robust,
        periods=periods,
        b_by_period=[fit and fit.b.tolist() for fit in by_period],
        terms=terms,
        overall=TermDrift("GLOBAL", names, *overall),
        sums=sums,
    )
