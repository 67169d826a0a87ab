"""Checks that need only the stored numbers: their shapes, LSA's weights and paths, the grid and the final model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lsa_duck.audit.distance import between_recipes, relative
from lsa_duck.audit.script import ALL_PATIENTS, COMPETING, Subject, Test
from lsa_duck.audit.tolerances import caps
from lsa_duck.audit.whole_terms import places_of
from lsa_duck.extract.entries import CodeTable
from lsa_duck.extract.plan import Plan
from lsa_duck.settings.study import Study
from lsa_duck.stored.model import Model
from lsa_duck.stored.performance import Performance
from lsa_duck.stored.recipe import Component, Recipe, WholeTerm
from lsa_duck.stored.results import Fit, OffsetFit, Results, Stage, combined

FRACTIONS = np.append(np.logspace(0, -6, 100), 0.0)


def belongs_together(plan: Plan, codes: CodeTable | None, results: Results, performance: Performance | None) -> bool:
    """Whether the stored blocks, folds and arrays are those of this study, so that the audit can be written."""
    study, stages = results.settings, results.stages
    folds, names = range(1, len(stages[0].folds) + 1), {candidate.name for candidate in plan.candidates}
    solvers = {block.name: block.solver for block in study.priority.blocks}
    blocks = [stage.block for stage in stages if stage.block]
    parts = study.priority.cvoffset_folds * study.priority.cvoffset
    of_codes = [None, *(block.name for block in study.priority.blocks if block.codes)]
    as_rows = set(codes.as_rows if codes else ())

    def has_its_codes(recipe: Recipe, stage: Stage) -> bool:
        """Those that stay rows come last, and only where a path can take them."""
        offered = as_rows if stage.solver == "exact" and stage.block in of_codes else set()
        ordinary = sum(not column.is_code for column in recipe.columns)
        return all(c.name in offered and c.parts == [Component(c.name, "code")] for c in recipe.columns[ordinary:])

    def is_readable(recipe: Recipe, stage: Stage) -> bool:
        if not (recipe.columns and all(column.parts for column in recipe.columns) and has_its_codes(recipe, stage)):
            return False
        used = [part for column in recipe.columns if not column.is_code for part in column.parts]
        encoded = all(recipe.rule(part.variable).encoding is not None for part in used if part.kind == "encoding")
        limited = all((rule.low is None) == (rule.high is None) for rule in recipe.rules.values())
        curved = all(0 < p.basis < len(recipe.rule(p.variable).knots or ()) - 1 for p in used if p.kind == "spline")
        ordered = all(np.all(np.diff(rule.knots) > 0) for rule in recipe.rules.values() if rule.knots)
        sound = encoded and limited and curved and ordered and all(_is_sound(t, recipe) for t in recipe.whole_terms)
        return sound and {part.variable for part in used} | recipe.rules.keys() <= names

    def is_whole(fit: Fit, stage: Stage) -> bool:
        width = len(stage.candidates)
        return (
            is_readable(fit.preprocessing, stage)
            and (fit.tolerances is None) == (stage.full.tolerances is None)
            and (fit.tolerances is None or (bool(as_rows) and stage.solver == "exact" and stage.block in of_codes))
            and fit.rows > 0
            and set(fit.preprocessing.names) <= set(stage.candidates)
            and fit.path.shape == (len(stage.grid), width)
            and (stage.solver == "exact" or (np.shape(fit.b), np.shape(fit.V)) == ((width,), (width, width)))  # type: ignore[arg-type]
            and (fit.fold is None or np.shape(fit.loss) == stage.grid.shape)  # type: ignore[arg-type]
            and len(fit.parts or []) == (0 if stage is stages[-1] else parts)
            and all(
                is_readable(p.preprocessing, stage) and len(p.beta) == len(p.preprocessing.columns)
                for p in fit.parts or []
            )
        )

    return (
        (sorted(blocks) == sorted(solvers) if study.priority.adaptive_order else blocks == list(solvers))
        and all([fit.fold for fit in stage.fits] == [*folds, None] for stage in stages)
        and all(is_whole(fit, stage) for stage in stages for fit in stage.fits)
        and (performance is None or _is_whole(performance, len(folds)))
        and ("competing" in plan.roles) == (results.competing is not None)
        and (
            (other := results.competing) is None
            or (
                (other.settings, len(other.stages[0].folds)) == (study, len(folds))
                and belongs_together(replace(plan, roles={}), codes, other, None)
            )
        )
    )


def _is_sound(term: WholeTerm, recipe: Recipe) -> bool:
    """Whether it has columns of the recipe, and a covariance that they could have."""
    size = len(term.columns)
    if not size or not set(term.columns) <= set(recipe.names) or list(map(len, term.covariance)) != [size] * size:
        return False
    sds = np.maximum(recipe.sds[places_of(term, recipe)], 1e-150)
    scaled = np.array(term.covariance) / np.outer(sds, sds)
    return bool(np.allclose(scaled, scaled.T, rtol=0, atol=1e-9) and np.linalg.eigvalsh(scaled)[0] > 0)


def _is_whole(performance: Performance, folds: int) -> bool:
    tenths = [a for c in performance.calibration for a in (c.predicted, c.observed, c.events, c.at_risk)]
    return (
        [calibration.horizon for calibration in performance.calibration] == performance.horizons
        and performance.concordance.shape == performance.slope.shape == (folds,)
        and performance.brier.shape == performance.null_brier.shape == (folds, len(performance.horizons))
        and all(values.shape == (folds, 10) for values in tenths)
    )


def stored_figures(results: Results, model: Model | None) -> Iterator[tuple[Test, float]]:
    study = results.settings
    yield Test("ties", ALL_PATIENTS), float({results.ties, (model or results).ties} != {study.outcome.ties})
    for stage in results.stages:
        block = stage.block or ""
        yield Test("selection", Subject(0, block)), float(not _has_its_grid(stage, study))
        yield Test("final", ALL_PATIENTS), relative(stage.coefficients, stage.full.path[stage.chosen])
        for fit in stage.fits:
            subject, places = Subject(fit.fold or 0, block), fit.positions(stage.candidates)
            key = {"lsa": "path", "exact": "optimality", "unpenalised": "score"}[stage.solver]
            yield Test(key, subject), float(np.delete(fit.path, places, axis=1).any())
            if fit.tolerances is not None:
                yield Test("tolerances", subject), float(np.max(fit.tolerances / caps(stage, study)))
            if stage.solver == "unpenalised":
                yield Test(key, subject), relative(fit.path[0], fit.b)
            if stage.solver == "lsa":
                yield from zip((Test("weights", subject), Test("path", subject)), _approximation(stage, fit, study))
            for part in fit.parts or []:
                if part.b is not None and stage.solver != "exact":
                    yield (
                        Test(key, subject._replace(block=f"offsets from {block}")),
                        _offset_fit(stage, part, study),
                    )
    if model:
        yield Test("final", ALL_PATIENTS), float(model.candidates != results.candidates)
        yield Test("final", ALL_PATIENTS), relative(model.coefficients, results.coefficients)
        yield Test("final", ALL_PATIENTS), between_recipes(model.preprocessing, combined(results.stages, -1)[0])
        yield Test("final", ALL_PATIENTS), float((model.competing is None) != (results.competing is None))
    if results.competing:
        for test, figure in stored_figures(results.competing, model.competing if model else None):
            yield test.of(COMPETING), figure


def _has_its_grid(stage: Stage, study: Study) -> bool:
    """No value that the study asked for is missing, and the marks are values of the grid."""
    asked = {"lsa": study.lsa.fractions or FRACTIONS, "exact": study.net.penalizers or [], "unpenalised": [0.0]}
    wanted = [*asked[stage.solver], stage.choice.selected, stage.choice.best, stage.choice.one_se]
    held = np.isclose(np.array(wanted)[:, None], stage.grid, rtol=1e-12, atol=0).any(axis=1)
    return bool(held.all() and np.all(np.diff(stage.grid) < 0) and stage.tie_tolerance == 1e-10)


def _approximation(stage: Stage, fit: Fit, study: Study) -> tuple[float, float]:
    if fit.b is None or fit.V is None or fit.q is None:
        return np.inf, np.inf
    places = fit.positions(stage.candidates)
    scale = fit.preprocessing.sds if study.terms.standardize else np.ones(len(places))
    b, covariance = fit.b[places] * scale, fit.V[np.ix_(places, places)] * np.outer(scale, scale)
    q, lambda_max, missed = _lasso(
        fit.preprocessing, scale, b, covariance, fit.patients, fit.path[:, places] * scale, stage.grid
    )
    gaps = [relative(q, fit.q[places]), relative(lambda_max, fit.lambda_max), relative(1 / fit.patients, fit.floor)]
    return float(np.max(gaps)) / _rounding(covariance), missed


def _rounding(covariance: np.ndarray) -> float:
    """1, unless columns are so nearly collinear that inverting their covariance loses more than seven digits."""
    errors = np.sqrt(np.abs(np.diag(covariance))) + 1e-150
    spectrum = np.linalg.eigvalsh(np.nan_to_num(covariance / np.outer(errors, errors)))
    return float(np.clip(1e-7 * spectrum[-1] / max(spectrum[0], 1e-300), 1.0, 1e4))


def _offset_fit(stage: Stage, part: OffsetFit, study: Study) -> float:
    if stage.solver == "unpenalised" or part.b is None or part.V is None:
        return relative(part.beta, part.b)
    scale = part.preprocessing.sds if study.terms.standardize else np.ones(len(part.b))
    b, covariance, path = part.b * scale, part.V * np.outer(scale, scale), part.beta[None] * scale
    return _lasso(part.preprocessing, scale, b, covariance, part.patients or 1, path, np.array([part.penalty]))[2]


def _lasso(
    recipe: Recipe,
    scale: np.ndarray,
    b: np.ndarray,
    covariance: np.ndarray,
    patients: int,
    path: np.ndarray,
    fractions: np.ndarray,
) -> tuple[np.ndarray, float, float]:
    """The adaptive weights, the largest penalty, and how far the path is from the optimality conditions of
    (beta − b)' H (beta − b) / 2 + fraction · lambda_max · sum(q · size), where H is the information per patient.

    A column's size is |beta|. A whole term counts once, and its size is sqrt(beta' C beta), for its covariance C.
    """
    terms = [
        (places, np.array(term.covariance) / np.outer(scale[places], scale[places]))
        for term in recipe.whole_terms
        for places in [places_of(term, recipe)]
    ]
    duals = [(places, np.linalg.inv(C)) for places, C in terms]
    free = np.isin(recipe.names, recipe.forced)
    q = ~free / np.maximum(_sizes(b, terms), 1 / patients)
    for places, _ in terms:
        q[places] *= len(places)
    q /= q[~free].mean() if q.any() else 1.0
    errors = np.sqrt(np.abs(np.diag(covariance))) + 1e-150
    try:
        root = np.linalg.inv(np.linalg.cholesky(covariance / np.outer(errors, errors)))
    except np.linalg.LinAlgError:
        return q, np.inf, np.inf
    hessian = root.T @ root / np.outer(errors, errors) / patients
    at_start = hessian @ b - hessian[:, free] @ np.linalg.solve(hessian[np.ix_(free, free)], (hessian @ b)[free])
    lambda_max = float(np.max(_sizes(at_start, duals)[~free] / q[~free], initial=0.0))
    gradient, penalty = (b - path) @ hessian, np.outer(fractions * lambda_max, q)
    sizes, pulls = _sizes(path, terms), np.maximum(_sizes(gradient, duals), 1e-300)
    slopes = _times(path, terms) / np.where(sizes > 0, sizes, 1.0)  # of the sizes: for one column, its sign
    missed = np.abs(np.where(sizes > 0, gradient - penalty * slopes, gradient / pulls * np.maximum(pulls - penalty, 0)))
    return q, lambda_max, float(np.max(missed / np.maximum(np.abs(hessian) @ np.abs(b), 1e-300)))


def _times(x: np.ndarray, terms: list[tuple[list[int], np.ndarray]]) -> np.ndarray:
    """x, with each whole term's columns multiplied by its matrix."""
    product = x.copy()
    for places, matrix in terms:
        product[..., places] = x[..., places] @ matrix
    return product


def _sizes(x: np.ndarray, terms: list[tuple[list[int], np.ndarray]]) -> np.ndarray:
    sizes, squares = np.abs(x), x * _times(x, terms)
    for places, _ in terms:
        sizes[..., places] = np.sqrt(np.abs(squares[..., places].sum(axis=-1, keepdims=True)))
    return sizes
