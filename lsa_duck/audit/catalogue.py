"""Every check: what it proves, what it is computed from, and its threshold."""

import math
from typing import Literal, NamedTuple

from lsa_duck.methods.supplied import MAX_COVARIANCE_DIFFERENCE, MAX_STATISTIC
from lsa_duck.stored.checks import Check, Status

_RISK = ["risk/subset", "risk/time_index", "risk/linear", "risk/scored", "risk/risk_sets", "risk/denominators"]
_SCORE = [*_RISK, "risk/hazard", "risk/expected", "risk/score"]
_FOLDS = ["cohort/patients", "cohort/folds", "cohort/membership", "cohort/fold_counts"]


class Entry(NamedTuple):
    title: str
    proves: str
    sql: list[str]
    threshold: float
    passes_when: Literal["at most", "above"] = "at most"
    otherwise: Status = "FAIL"
    counts_patients: bool = False


CATALOGUE = {
    "extract": Entry(
        "The extract is the one that was analysed",
        "A checksum of every analysed value, taken again, equals the stored one (0 if so, 1 if not).",
        ["cohort/profile"],
        0,
    ),
    "one_fold": Entry(
        "Each patient is in exactly one fold",
        "No patient's rows lie in two folds, and each fit's training and held-out rows add up to the cohort, by "
        "count and by a digest of their ids (the figure counts discrepancies).",
        _FOLDS,
        0,
        counts_patients=True,
    ),
    "balance": Entry(
        "Events are balanced across folds",
        "The folds with the most and the fewest events differ by at most one.",
        _FOLDS,
        1,
    ),
    "preprocessing": Entry(
        "Preprocessing comes from the training patients",
        "Columns, levels, imputed values, limits, encodings, means and standard deviations, learned again with the "
        "held-out fold absent, equal the stored ones (largest relative difference).",
        ["risk/subset", "design/statistics", "design/level_events", "design/moments"],
        1e-7,
    ),
    "training_rows": Entry(
        "Each fit summed exactly its training patients",
        "The count and id digest of the rows that the fit's own queries summed equal those of the training folds, "
        "dealt again from the extract (0 if so, 1 if not).",
        ["risk/subset", "risk/census"],
        0,
    ),
    "score": Entry(
        "The coefficients are the training patients' own fit",
        "The Cox likelihood has one maximum, so a score statistic of zero with the held-out fold absent shows that "
        "no other patient shaped these coefficients.",
        _SCORE,
        1e-10,
    ),
    "optimality": Entry(
        "The penalised coefficients are the training patients' own fit",
        "With the held-out fold absent, the selected coefficients meet the penalised likelihood's optimality "
        "conditions (largest violation, per patient and standard deviation).",
        _SCORE,
        1e-6,
    ),
    "control": Entry(
        "Control: the full-data coefficients would be caught",
        "The same test, given the coefficients of all patients, is far from zero, so it can tell a leak.",
        _SCORE,
        1e-6,
        "above",
        "INCONCLUSIVE",
    ),
    "covariance": Entry(
        "Each covariance is the training patients' own, and not robust",
        "Along a random direction, the slope of the training patients' score matches the inverse of the stored "
        "covariance, as only their model-based covariance would (relative difference).",
        _SCORE,
        1e-4,
    ),
    "supplied_score": Entry(
        "The supplied full-data coefficients fit this cohort",
        "Their score statistic on all patients is as near zero as other software converges.",
        _SCORE,
        MAX_STATISTIC,
    ),
    "supplied_covariance": Entry(
        "The supplied full-data covariance is not robust",
        "It matches the model-based covariance of all patients (largest difference, over the two standard errors).",
        [*_SCORE, "risk/products", "risk/risk_set_means"],
        MAX_COVARIANCE_DIFFERENCE,
    ),
    "ties": Entry(
        "One tie method served throughout",
        "Each fit's log likelihood, by the stated tie method, equals the stored one (relative difference).",
        [*_RISK, "risk/hazard"],
        1e-9,
    ),
    "weights": Entry(
        "Adaptive weights come from each fit itself",
        "The weights q, the floor and the largest penalty follow from that fit's own coefficients and covariance "
        "(largest relative difference).",
        [],
        1e-8,
    ),
    "path": Entry(
        "Each path solves its own approximation",
        "At every fraction, the stored coefficients meet the optimality conditions of that fit's equation (1) "
        "(largest relative violation).",
        [],
        1e-8,
    ),
    "held_out_rows": Entry(
        "Each loss was scored on its whole fold and no one else",
        "The count and id digest of the rows that were scored equal those of the fold (0 if so, 1 if not).",
        ["risk/subset", "risk/census"],
        0,
    ),
    "loss": Entry(
        "The held-out losses are the training fits' own",
        "Scoring the fold again from plain columns, with its training sample's coefficients and preprocessing, gives "
        "the stored losses (largest difference).",
        [*_RISK, "risk/loglik"],
        1e-9,
    ),
    "selection": Entry(
        "The selected penalty follows from the losses",
        "The stated rule, by default the lowest mean held-out loss of equation (4), picks the selected value from the "
        "stored losses (the figure counts discrepancies).",
        [],
        0,
    ),
    "final": Entry(
        "The final model is the full-data fit at that penalty",
        "The reported coefficients, and model.json's coefficients, preprocessing and baseline hazard, are those of all "
        "patients at the selected penalty (largest relative difference).",
        [*_RISK, "risk/hazard", "risk/baseline"],
        1e-7,
    ),
    "refit": Entry(
        "Refit test: a fold's own data cannot move its training fit",
        "With the fold's outcomes and covariates scrambled and everything run again, its training results hold still "
        "(largest change, in standard deviations).",
        ["audit/scrambled"],
        1e-8,
    ),
    "refit_control": Entry(
        "Refit control: the other fits do move",
        "The same scrambling changes every fit that is meant to include that fold (smallest change).",
        ["audit/scrambled"],
        1e-6,
        "above",
    ),
}


def judge(
    key: str, figures: dict[str, float], *, threshold: float | None = None, status: Status | None = None, note: str = ""
) -> Check:
    """A check from each fit's figure. A figure that is not a number never passes; no figures means not run."""
    entry = CATALOGUE[key]
    limit = entry.threshold if threshold is None else threshold
    at_most = entry.passes_when == "at most"
    missed = [name for name, value in figures.items() if not (value <= limit if at_most else value > limit)]
    shown = {name: float(value) if math.isfinite(value) else None for name, value in figures.items()}
    finite = [value for value in shown.values() if value is not None]
    return Check(
        key=key,
        title=entry.title,
        proves=entry.proves,
        sql=entry.sql,
        status=status or ("NOT RUN" if not figures else entry.otherwise if missed else "PASS"),
        figure=(max if at_most else min)(finite) if finite and len(finite) == len(shown) else None,
        threshold=limit,
        passes_when=entry.passes_when,
        counts_patients=entry.counts_patients,
        by_fit=shown,
        note=note or (f"Not met by: {', '.join(missed)}." if missed and not status else ""),
    )
