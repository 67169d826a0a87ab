"""Every check: what it proves, what it is computed from, its bound, and what to do if it fails."""

from typing import Literal, NamedTuple

from lsa_duck.audit.drift import BOUND
from lsa_duck.stored.checks import Status

_FOLDS = [
    "complete",
    "identified",
    "unidentified",
    "clusters",
    "dealt",
    "labels",
    "placed",
    "strata",
    "cohort",
    "swapped",
    "membership",
    "census",
]
_RULES = ["statistics", "knots", "levels", "design", "moments", "variances", "ranges", "flags", "set_aside", "absorbed"]
_SIFTED = ["holders", "code_sums", "sifted", "code_fates", "copies", "uncommon"]
_LIKELIHOOD = ["slots", "code_parts", "design", "predictors", "sums", "hazard", "likelihood"]
_SCORE = [*_LIKELIHOOD, "etas", "residuals", "score", "score_test"]
_DIRECTED = ["design", "predictors", "directed", "prediction_sums", "hazard"]
_HELD_OUT = ["design", "predictors", "predictions", "prediction_sums", "hazard", "likelihood", "ranked", "concordance"]
_BRIER = ["horizons", "steps", "hazard_at", "risks", "kaplan_meier", "observed", "forecasts", "brier"]

AGAIN = (
    "Do not use this model. If the extract or the run's files changed after the fit, run the study again in a new "
    "folder; if it fails there too, the fault is lsa_duck's, so report it."
)


class Entry(NamedTuple):
    title: str
    proves: str
    sql: list[str]  # of sql/audit/
    threshold: float
    remedy: str
    passes_when: Literal["at most", "above"] = "at most"
    otherwise: Status = "FAIL"
    counts_patients: bool = False


CATALOGUE = {
    "extract": Entry(
        "The extract is the one that was analysed",
        "Its numbers of rows, read and analysed, and a checksum of every analysed value are those stored (0 if so).",
        ["complete", "census", "pairs"],
        0,
        "This extract differs from the one that the model was fitted to. Use that one, or run the study again on this.",
        counts_patients=True,
    ),
    "twins": Entry(
        "No patient is entered twice across folds",
        "Patients in different folds are no more often equal in their outcome and every candidate than chance allows "
        "(the figure counts the sets of such twins beyond that).",
        ["code_prints", "profiles", "suspects", "twins"],
        0,
        "Far more patients are equal in their outcome and every candidate than chance gives, so the same people are "
        "probably in both training and held-out folds, and noise looks like signal. Remove the duplicates, or name a "
        "column that they share with --cluster, which keeps them in one fold.",
        counts_patients=True,
    ),
    "one_fold": Entry(
        "Each patient is in exactly one fold",
        "No patient or cluster lies in two folds, and each fit's training and held-out rows add up to the cohort "
        "(the figure counts discrepancies).",
        [*_FOLDS, "divided"],
        0,
        f"A patient or a cluster is both trained on and held out, or in no fold. {AGAIN}",
        counts_patients=True,
    ),
    "hold_out": Entry(
        "No fit, rule or choice saw the hold-out",
        "The condition, evaluated again on every row of the extract, leaves exactly the rows that the final fit "
        "summed, and no patient or cluster is on both sides (0 if so, 1 if not). The other checks derive every fit, "
        "rule and choice from those rows alone.",
        ["training", "hold_out", "census"],
        0,
        f"Held-out patients reached the fit, so the hold-out's figures are optimistic. {AGAIN}",
    ),
    "balance": Entry(
        "Events are balanced across folds",
        "The folds with the most and the fewest events differ by at most one.",
        _FOLDS,
        1,
        f"The folds were not dealt as the study says. {AGAIN}",
    ),
    "preprocessing": Entry(
        "Preprocessing comes from the training patients",
        "Levels, imputed values, limits, knots, means and spreads, learned again without the held-out fold, equal the "
        "stored ones; just the kept terms are forced in; and each column or code that is set aside is too rare or "
        "cannot be estimated there (largest relative difference).",
        [*_RULES, *_SIFTED],
        1e-7,
        f"A fit's columns were not prepared from its own training patients alone. {AGAIN}",
    ),
    "encodings": Entry(
        "Each encoding comes from the right folds",
        "Each encoded factor's values are the optimum of their penalised likelihood on the training folds, or for a "
        "training row on the other training folds (largest relative violation).",
        ["encoded_rows", "prediction_sums", "hazard", "level_scores", "encodings"],
        1e-6,
        "An encoding saw outcomes that it should not have. If the fit warned that it did not converge, raise "
        f"encoder_penalty instead. {AGAIN}",
    ),
    "offsets": Entry(
        "Each fold's offsets come from its own earlier fits",
        "The offset of a later block, built again from the earlier blocks' fits without the held-out fold, has the "
        "stored mean (difference). The later blocks' other checks use that offset too.",
        ["design", "without_part", "likelihood"],
        1e-7,
        "Held-out patients helped to fit their own offsets, so the later blocks' losses are optimistic. Leave out "
        "shared_offsets, which is only for reproducing R's prioritylasso, and run the study again.",
    ),
    "training_rows": Entry(
        "Each fit summed exactly its training patients",
        "The counts, and a sum over the hashed ids, of the rows that the fit summed equal those of the training folds, "
        "dealt again from the extract (0 if so, 1 if not).",
        _FOLDS,
        0,
        f"A fit used other patients than those of its training folds. {AGAIN}",
    ),
    "score": Entry(
        "The coefficients are the training patients' own fit",
        "The Cox likelihood has one maximum, where its slope, the score, is zero. So a score statistic of zero without "
        "the held-out fold shows that no other patient shaped these coefficients.",
        _SCORE,
        1e-10,
        f"The stored coefficients are not the fit of the training patients. {AGAIN}",
    ),
    "optimality": Entry(
        "The penalised coefficients are the training patients' own fit",
        "Without the held-out fold, the coefficients at every penalty meet the conditions for the optimum of the "
        "penalised likelihood (largest violation, per patient and standard deviation; over codes, beyond the "
        "recorded tolerance and as a share of the penalizer).",
        [*_LIKELIHOOD, "etas", "residuals", "score", "code_score", "code_penalties", "optimality", "term_optimality"],
        1e-6,
        "The stored coefficients are not the fit of the training patients. If a fit did not converge, raise max_iter. "
        + AGAIN,
    ),
    "tolerances": Entry(
        "A path over codes is solved closely enough",
        "Each recorded tolerance is within its cap, which is strictest at the selected penalty (largest ratio).",
        [],
        1,
        f"A fit stopped too far from its optimum. If it did not converge, raise max_iter. {AGAIN}",
    ),
    "control": Entry(
        "Control: the full-data coefficients would be caught",
        "The same test, given the coefficients of all patients, is beyond its bound, so it can tell a leak.",
        [*_SCORE, "optimality"],
        1e-6,
        "",
        "above",
        "INCONCLUSIVE",
    ),
    "covariance": Entry(
        "Each covariance is the training patients' own, and not robust",
        "Along a direction that is drawn from its own digest, the stored covariance is the inverse of the training "
        "patients' information, which is the curvature of their likelihood (largest error, in standard errors).",
        _SCORE,
        1e-4,
        f"A covariance, which decides the order in which candidates enter, is not the training patients' own. {AGAIN}",
    ),
    "robust": Entry(
        "The robust covariance is that of the patients' residuals",
        "Along a direction that is drawn from its own digest, it is the sum of the squared score residuals of the "
        "clusters, or else the patients (relative difference).",
        [*_DIRECTED, "robust"],
        1e-6,
        f"The intervals that are shown are not this cohort's. {AGAIN}",
    ),
    "proportional_hazards": Entry(
        "The test of proportional hazards is this model's",
        "Along a direction that is drawn from their digest, the test's time-weighted sums are the patients' and each "
        "period's fit is its maximum; and every statistic and hazard ratio follows from those (relative difference).",
        [*_DIRECTED, "drift_times", "drift"],
        BOUND,
        f"The test of proportional hazards, or a hazard ratio by period, is not this cohort's. {AGAIN}",
    ),
    "supplied_score": Entry(
        "The supplied full-data coefficients fit this cohort",
        "Their score statistic on all patients is as near zero as other software converges.",
        _SCORE,
        0.101,  # The fit allows 0.1 by the exact covariance, and this is by the supplied one.
        "The supplied coefficients are not this cohort's fit. Fit them again, or leave out --full-fit.",
    ),
    "supplied_covariance": Entry(
        "The supplied full-data covariance is not robust",
        "It matches the model-based covariance of all patients (largest difference, over the two standard errors; "
        "beyond twelve columns, the mean difference over a few).",
        _SCORE,
        0.0051,
        "The supplied covariance is robust, rounded or of another cohort. Export it again, or leave out --full-fit.",
    ),
    "ties": Entry(
        "One tie method served throughout",
        "Each fit's log likelihood, with tied times treated as stated, is the stored one (relative difference).",
        _LIKELIHOOD,
        1e-9,
        f"A fit's likelihood is not that of its training patients under the stated tie method. {AGAIN}",
    ),
    "weights": Entry(
        "Adaptive weights come from each fit itself",
        "Each candidate's share of the penalty, and the largest penalty, follow from that fit's own coefficients and "
        "covariance (largest relative difference).",
        [],
        1e-8,
        f"A fit's penalty was weighted by numbers from outside that fit. {AGAIN}",
    ),
    "path": Entry(
        "Each path solves its own approximation",
        "At every penalty, the stored coefficients are the optimum of the lasso on that fit's own quadratic "
        "approximation to its likelihood (largest relative violation).",
        [],
        1e-8,
        f"The penalised coefficients do not follow from their own fit. {AGAIN}",
    ),
    "held_out_rows": Entry(
        "Each loss was scored on its whole fold and no one else",
        "The counts, and a sum over the hashed ids, of the rows that were scored equal those of the fold "
        "(0 if so, 1 if not).",
        _FOLDS,
        0,
        f"A loss was scored on other patients than those of its held-out fold. {AGAIN}",
    ),
    "loss": Entry(
        "The held-out losses are the training fits' own",
        "Scoring the fold again, with its training sample's coefficients and preprocessing, gives the stored losses "
        "(largest difference).",
        [*_HELD_OUT, "deviances", *_BRIER],
        1e-9,
        f"The losses that chose the penalty are not those of the training fits on the held-out folds. {AGAIN}",
    ),
    "selection": Entry(
        "The selected penalty follows from the losses",
        "The stated rule, by default the lowest mean held-out loss, picks the selected penalty from the stored losses, "
        "and a path that ended because they had turned went past their lowest (largest difference in a mean, a "
        "standard error or a place on the grid).",
        ["choice"],
        1e-12,
        f"The selected penalty is not the one that the stated rule gives. {AGAIN}",
    ),
    "final": Entry(
        "The final model is the full-data fit at that penalty",
        "The reported coefficients, and model.json's coefficients, preprocessing and baseline hazard, are those of all "
        "patients at the selected penalty (largest relative difference).",
        [*_LIKELIHOOD, "baseline", "last_times"],
        1e-7,
        f"The model that would be used is not the one that was selected. {AGAIN}",
    ),
    "performance": Entry(
        "The reported performance is out of fold",
        "Concordance, calibration and Brier scores, computed again on each held-out fold from its training patients' "
        "model, equal the reported ones (largest difference).",
        [*_HELD_OUT, "sloped", *_BRIER, "both_causes", "incidences", "calibration"],
        1e-8,
        f"The reported performance is not that of the training fits on the held-out folds. {AGAIN}",
    ),
    "refit": Entry(
        "Refit test: a fold's own data cannot move its training fit",
        "With the fold's outcomes and covariates scrambled and everything run again, its training results hold still "
        "(largest change, in standard deviations).",
        [],
        1e-8,
        "A held-out fold's data reach its training fit, or the test could not be finished. If shared_offsets is set, "
        "leave it out. If a scrambled cohort could not be fitted, use fewer candidates or leave out --audit full.",
    ),
    "refit_control": Entry(
        "Refit control: the other fits do move",
        "The same scrambling changes every fit that is meant to include that fold, by more than the refit test allows "
        "(smallest change).",
        [],
        1e-6,
        "The refit test could not have told a leak. Lower tol, or leave out --audit full.",
        "above",
    ),
}
