"""The AUC, the Brier score with its IPA, and observed over expected: means over outcomes, weighted for censoring."""

import numpy as np

from lsa_duck.evaluate.findings import NO_CONTROLS, NO_EVENTS, NO_RISK, Estimates, around, unless
from lsa_duck.evaluate.intervals import Covariance, influence, margin
from lsa_duck.evaluate.ranking import VALUES, WHOLE, Ranking


def accuracy(ranking: Ranking) -> list[Estimates]:
    layers, totals, observed, expected = ranking.layers, ranking.totals, ranking.observed, ranking.expected
    kept = ["unit", "weight", "stands_for as patient", "stands_for * risk as expected"]
    rows = influence(layers.engine, ranking.rows, ["layer"], kept, **VALUES)
    covariance = Covariance.of(layers.subjects, rows, [*VALUES, "patient", "expected"], layer=len(layers))

    null, of_null = observed * (1 - observed), 1 - 2 * observed  # the null model's Brier score, and its derivative
    auc, brier, ratio = totals["ordering"] / 2 / null, totals["error"], observed / expected
    auc_margin = covariance.margin(ordering=1 / null, observed=-auc * of_null / null)
    ipa_margin = covariance.margin(error=-1 / null, observed=brier * of_null / null**2)
    of_log = covariance.margin(observed=1 / observed, expected=-1 / totals["expected"], patient=1 / totals["patients"])
    # The customary interval takes the events as a Poisson count, which is too narrow under clusters or heavy censoring.
    factor = np.exp(np.maximum(of_log, margin(totals["counting"])))

    eventless = unless(ranking.reason, observed == 0, NO_EVENTS)
    one_sided = unless(eventless, observed > WHOLE, NO_CONTROLS)
    return [
        around("auc", auc, auc_margin, one_sided, (0, 1)),
        around("brier", brier, covariance.margin(error=1.0), ranking.reason, (0, 1)),
        around("ipa", 1 - brier / null, ipa_margin, one_sided, (-np.inf, 1)),
        Estimates(
            "observed_expected", ratio, ratio / factor, ratio * factor, unless(eventless, expected == 0, NO_RISK)
        ),
    ]
