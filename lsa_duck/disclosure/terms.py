"""The model's terms in the order and the units in which the page shows them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from lsa_duck.disclosure.labels import RARE_CODE
from lsa_duck.disclosure.splines import Curve, Knots, splines_of
from lsa_duck.stored.outputs import coefficient_table
from lsa_duck.stored.recipe import Column, Recipe
from lsa_duck.stored.results import Results, Stage

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Term:
    name: str
    block: str | None
    step: float  # the difference that a hazard ratio compares
    coefficient: float
    folds_selected: int
    unpenalised: float | None
    se: float | None  # of the unpenalised coefficient
    set_aside: bool = False
    sparse: bool = False  # if so, only its coefficient is shown: any second estimate would give its standard error
    forced: bool = False
    whole: str | None = None  # the term with whose other columns it enters or leaves
    spline: bool = False  # if so, it stands for all the spline's columns, and its coefficient is `Spline.size`
    curve: Curve | None = None

    @property
    def rare(self) -> bool:
        """Whether its name has a stand-in for a code."""
        return RARE_CODE in self.name

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.unpenalised is None or self.se is None:
            return None
        return self.unpenalised - Z_95 * self.se, self.unpenalised + Z_95 * self.se


def ranked_terms(
    results: Results, sparse: Collection[str] = (), label: Callable[[str], str] = str, knots: Knots | None = None
) -> list[Term]:
    """The selected terms, largest effect first, and then the others by how often a fold selected them."""
    rows, terms = iter(coefficient_table(results)), []
    for stage in results.stages:
        full, kept = stage.full, set(stage.full.preprocessing.names)
        forced = set(full.preprocessing.forced)
        columns = [
            Term(
                name=name,
                block=stage.block,
                step=step,
                coefficient=row["coefficient"],
                folds_selected=row["folds_selected"],
                unpenalised=None if name in sparse else row.get("unpenalised_coefficient"),
                se=None if name in sparse else row.get("unpenalised_se"),
                set_aside=name not in kept,
                sparse=name in sparse,
                forced=name in forced,
            )
            for name, step, row in zip(stage.candidates, steps_of(stage, sparse).tolist(), rows)
        ]
        terms += _joined(columns, full.preprocessing, full.b, full.covariance, label, knots or {})
    return _ranked(terms)


def fitted_terms(recipe: Recipe, b: np.ndarray, covariance: np.ndarray) -> list[Term]:
    """The terms of one fit, whose coefficients `b` follow the recipe's columns."""
    columns = [
        Term(column.name, None, _step(column, False), coefficient, 0, coefficient, se)
        for column, coefficient, se in zip(recipe.columns, b.tolist(), np.sqrt(np.diag(covariance)).tolist())
    ]
    return _ranked(_joined(columns, recipe, b, covariance, str, {}))


def count_terms(terms: list[Term]) -> int:
    return len({term.whole or term.name for term in terms})


def _joined(
    columns: list[Term],
    recipe: Recipe,
    b: np.ndarray | None,
    covariance: np.ndarray | None,
    label: Callable[[str], str],
    knots: Knots,
) -> list[Term]:
    """Each spline's columns as one term, the others with the whole term that they are in, and all labelled."""
    wholes = {name: label(term.name) for term in recipe.whole_terms for name in term.columns}
    terms = {term.name: term for term in columns}
    for term in columns:
        if (name := label(term.name)) != term.name or term.name in wholes:
            terms[term.name] = replace(term, name=name, whole=wholes.get(term.name))
    coefficients = np.array([term.coefficient for term in columns])
    for spline in splines_of(recipe, list(terms)):
        own, name = [terms.pop(column.name) for column in spline.columns], label(spline.name)
        sparse = any(term.sparse for term in own)
        terms[spline.name] = replace(
            own[0],
            name=name,
            step=1.0,
            coefficient=float(spline.size(coefficients)),
            unpenalised=None,
            se=None,
            sparse=sparse,
            spline=True,
            curve=spline.curve(name, knots, coefficients, None if sparse else b, covariance),
        )
    return list(terms.values())


def _ranked(terms: list[Term]) -> list[Term]:
    """The columns of a whole term stay together, in their own order, at the rank of the first among them."""
    ranks: dict[str, int] = {}
    for term in sorted(terms, key=_rank):
        ranks.setdefault(term.whole or term.name, len(ranks))
    return sorted(terms, key=lambda term: ranks[term.whole or term.name])


def _rank(term: Term) -> tuple[bool, bool, float, int, float, str]:
    """Rare codes follow the others, selected or not: they have the wildest estimates, and no name to read."""
    effect, unpenalised = abs(term.coefficient * term.step), abs((term.unpenalised or 0) * term.step)
    return not effect, term.rare, -effect, -term.folds_selected, -unpenalised, term.name if term.rare else ""


def steps_of(stage: Stage, sparse: Collection[str]) -> np.ndarray:
    steps = {column.name: _step(column, column.name in sparse) for column in stage.full.preprocessing.columns}
    return np.array([steps.get(name, 1.0) for name in stage.candidates])


def _step(column: Column, sparse: bool) -> float:
    """1 for a flag, and otherwise a round number near the SD: a power of ten, if that SD is hidden."""
    flag_sd = max(column.mean * (1 - column.mean), 0) ** 0.5
    if not column.sd or 0.6 * flag_sd <= column.sd <= 1.2 * flag_sd or 0.3 <= column.sd <= 1.5:
        return 1.0
    rounds = np.array([1, 10] if sparse else [1, 2, 5, 10]) * 10 ** np.floor(np.log10(column.sd))
    return float(rounds[np.argmin(np.abs(np.log(rounds / column.sd)))])
