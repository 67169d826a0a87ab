"""One fit's stored numbers against the source: plain columns, no packing, no shared scan and no cache."""

from dataclasses import replace

import numpy as np

from lsa_duck.audit.distance import between_recipes, relative
from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.build import lay_out
from lsa_duck.errors import LsaDuckError
from lsa_duck.methods.elastic_net import penalty_of, spreads
from lsa_duck.methods.held_out import score_fold
from lsa_duck.methods.problem import Problem, prepare
from lsa_duck.methods.supplied import distance_from
from lsa_duck.risk.information import exact
from lsa_duck.risk.likelihood import scores
from lsa_duck.settings.study import Study
from lsa_duck.solvers.quadratic_lasso import violation
from lsa_duck.stored.results import Fit, Stage

# The score's slope comes from a step of this many standard errors. One step forward is exact enough for a large
# cohort. Unless its answer is clear, a step back is added, which cancels the score's curvature.
STEP, CLEAR = 3e-4, 1e-5

Figures = dict[str, float]


def certify(cohort: Cohort, study: Study, stage: Stage, fit: Fit, offset: str | None, *, everywhere: bool) -> Figures:
    """Figures by check. The losses are scored again around the selected penalty, or `everywhere` on the grid."""
    sample = None if fit.fold is None else cohort.training(fit.fold)
    with cohort.engine.scope():
        try:
            training = prepare(
                cohort.only(sample),
                study,
                [sample],
                penalised=stage.solver == "exact",
                offsets=[offset] if offset else None,
                packed=False,
            )
        except LsaDuckError:
            return {"preprocessing": np.inf}
        (design,) = training.designs
        figures = {"preprocessing": between_recipes(design.recipe, fit.preprocessing)}
        counted = (design.census.patients, design.census.events, *training.table.census())
        figures["training_rows"] = float(counted != (fit.patients, fit.events, fit.rows, fit.digest))
        if not set(design.recipe.names) <= set(stage.candidates):
            return figures | {"optimality" if stage.solver == "exact" else "score": np.inf}
        own = np.array([stage.candidates.index(name) for name in design.recipe.names])
        figures |= (
            _penalised(training, stage, fit, own)
            if stage.solver == "exact"
            else _unpenalised(training, stage, fit, own)
        )
        if fit.fold is not None:
            figures |= _held_out(cohort, training, stage, fit, own, everywhere)
    return figures


def _scores(training: Problem, betas: list[np.ndarray]) -> list[tuple[float, np.ndarray]]:
    # The held-out fold is absent from this table, so there is nothing to mask.
    return scores(training.table, [(replace(training.designs[0].matrix, folds=None), beta) for beta in betas])


def _unpenalised(training: Problem, stage: Stage, fit: Fit, own: np.ndarray) -> Figures:
    if fit.b is None or fit.V is None or stage.full.b is None:
        return {"score": np.inf}
    b, covariance = fit.b[own], fit.V[np.ix_(own, own)]
    if fit.supplied and fit.fold is None:
        found = exact(training.table, training.designs[0].matrix, b)
        statistic, difference = distance_from(found, covariance)
        return {
            "supplied_score": statistic,
            "supplied_covariance": difference,
            "ties": relative(found.loglik, fit.loglik),
        }
    try:
        root = np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:
        return {"score": np.inf, "covariance": np.inf}
    direction = np.random.default_rng().standard_normal(len(b))
    direction /= np.linalg.norm(direction)
    step = STEP * root @ direction
    (loglik, score), (_, above), *control = _scores(
        training, [b, b + step, *([] if fit.fold is None else [stage.full.b[own]])]
    )
    missed = np.linalg.norm(root.T @ (score - above) / STEP - direction)
    if not missed < CLEAR:
        ((_, below),) = _scores(training, [b - step])
        missed = np.linalg.norm(root.T @ (below - above) / (2 * STEP) - direction)
    figures = {
        "score": float(score @ covariance @ score),
        "covariance": float(missed),
        "ties": relative(loglik, fit.loglik),
    }
    return figures | ({"control": float(control[0][1] @ covariance @ control[0][1])} if control else {})


def _penalised(training: Problem, stage: Stage, fit: Fit, own: np.ndarray) -> Figures:
    (design,) = training.designs
    penalty, value = penalty_of(training, design, training.study.net.l1_ratio), stage.grid[stage.chosen]
    points = [fit.path[stage.chosen][own], *([] if fit.fold is None else [stage.coefficients[own]])]
    found = _scores(training, points)
    worst = [
        float(
            np.max(violation(score - value * penalty.l2 * beta, beta, value * penalty.l1) / spreads(design))
            / design.weight
        )
        for beta, (_, score) in zip(points, found)
    ]
    return dict(zip(("optimality", "control"), worst)) | {"ties": relative(found[0][0], fit.loglik)}


def _held_out(cohort: Cohort, training: Problem, stage: Stage, fit: Fit, own: np.ndarray, everywhere: bool) -> Figures:
    assert fit.fold is not None
    if fit.loss is None or len(fit.loss) != len(stage.grid):
        return {"loss": np.inf}
    (design,) = training.designs
    last = len(stage.grid) - 1
    points = (
        np.arange(last + 1) if everywhere else np.unique(np.clip([*(stage.chosen + np.arange(-1, 2)), last], 0, last))
    )
    table = lay_out(cohort, [design.recipe], [design.matrix.offset], training.study, packed=False)[0]
    whole = replace(training, cohort=cohort, table=table)
    loss, census = score_fold(whole, design.matrix, fit.fold, fit.path[np.ix_(points, own)], stage.metric)
    return {"held_out_rows": float(census != fit.held_out), "loss": relative(loss, fit.loss[points], 1.0)}
