"""Running a solver in a basis where each spline's columns are uncorrelated.

Harrell's columns of a skewed number are nearly collinear, so their coefficients are huge and cancel. Measured column by
column, a small step in the linear predictor would then be cut short, or look like a divergence.
"""

from collections import defaultdict
from collections.abc import Generator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from lsa_duck.risk.information import Exact
from lsa_duck.solvers.curvature import Guess
from lsa_duck.solvers.group_lasso import Group
from lsa_duck.solvers.linear import inverse
from lsa_duck.solvers.newton import Asked, Maximum, maximise
from lsa_duck.solvers.proximal import Path, Penalty, penalised_path
from lsa_duck.stored.recipe import Recipe

Result = TypeVar("Result")


class Basis:
    """The solvers, with arguments and results in a recipe's own columns. `guess` estimates their information.

    Inside, beta = matrix @ theta, and each of a spline's new columns has about the spread of its first.
    """

    def __init__(self, recipe: Recipe, guess: np.ndarray) -> None:
        terms = defaultdict(list)
        for j, column in enumerate(recipe.columns):
            if column.parts[0].kind != "missing" and any(recipe.rule(name).knots for name in column.term):
                terms[column.term].append(j)
        self.blocks = [block for block in terms.values() if inverse(guess[np.ix_(block, block)], 0) is not None]
        self.matrix, self.sds, self.guess = np.eye(len(guess)), recipe.sds, guess
        for block in self.blocks:
            root = np.linalg.cholesky(guess[np.ix_(block, block)]).T
            self.matrix[np.ix_(block, block)] = np.linalg.inv(root) * root[0, 0]

    def maximise(self, guess: Guess, spans: np.ndarray) -> Generator[Asked, Any, Maximum]:
        if not self.blocks:
            return (yield from maximise(guess, spans, self.sds))
        guess = guess._replace(information=self._square(self.guess))
        found = yield from self._run(maximise(guess, self._first(spans), self._first(self.sds)))
        return replace(found, beta=self.matrix @ found.beta, covariance=self.matrix @ found.covariance @ self.matrix.T)

    def penalised_path(
        self, guess: Guess, penalty: Penalty, lambdas: np.ndarray, scale: np.ndarray, **options: Any
    ) -> Generator[Asked, Any, Path]:
        if not self.blocks:
            return (yield from penalised_path(guess, penalty, lambdas, scale, **options))
        groups = [Group(columns, root @ self.matrix[np.ix_(columns, columns)]) for columns, root in penalty.groups]
        guess, penalty = guess._replace(information=self._square(self.guess)), replace(penalty, groups=groups)
        path = yield from self._run(penalised_path(guess, penalty, lambdas, self._first(scale), **options))
        return replace(path, betas=[self.matrix @ theta for theta in path.betas])

    def _square(self, information: np.ndarray) -> np.ndarray:
        return self.matrix.T @ information @ self.matrix

    def _first(self, spreads: np.ndarray) -> np.ndarray:
        spreads = spreads.copy()
        for block in self.blocks:
            spreads[block] = spreads[block[0]]
        return spreads

    def _run(self, solver: Generator[Asked, Any, Result]) -> Generator[Asked, Any, Result]:
        answer = None
        try:
            while True:
                theta, exact = solver.send(answer)
                answer = self._turned((yield Asked(theta @ self.matrix.T, exact)))
        except StopIteration as finished:
            return finished.value

    def _turned(self, answer: Any) -> Any:
        if isinstance(answer, list):
            return [self._turned(one) for one in answer]
        if isinstance(answer, Exact):
            return answer._replace(score=answer.score @ self.matrix, information=self._square(answer.information))
        return answer and (answer[0], answer[1] @ self.matrix)
