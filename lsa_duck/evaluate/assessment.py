"""Every measure of some scored patients, in every group and at every horizon."""

from collections.abc import Callable, Sequence
from typing import get_args

import numpy as np

from lsa_duck.errors import CohortError
from lsa_duck.evaluate.findings import CHANGING, Estimates, around, number
from lsa_duck.evaluate.groups import batches
from lsa_duck.evaluate.measures.accuracy import accuracy
from lsa_duck.evaluate.measures.calibration import calibration
from lsa_duck.evaluate.measures.concordance import Pairs, concordances, count_pairs
from lsa_duck.evaluate.measures.slope import slope
from lsa_duck.evaluate.measures.subsets import subsets
from lsa_duck.evaluate.ranking import Ranking
from lsa_duck.evaluate.subjects import Layers, Subjects
from lsa_duck.evaluate.thresholds import Thresholds, thresholds_around
from lsa_duck.stored.performance import Assessment, AtHorizon, Group, Measure, SampleName

ORDER: tuple[Measure, ...] = get_args(Measure)


def assess(
    subjects: Subjects, sample: SampleName, thresholds: Sequence[float] | None, folds: int = 0
) -> tuple[Assessment, np.ndarray]:
    """Also each of the `folds`' C over all follow-up, which comes from the same ranking."""
    engine, overview, count = subjects.engine, subjects.overview, len(subjects.horizons)
    if not overview["n_rows"]:
        raise CohortError("No patient has a linear predictor. Check that the extract has values of the model's inputs.")
    cuts = [thresholds_around(overview[f"risk_{h}"], thresholds) for h in range(count)]
    room = max(1, engine.shape.ranked_rows // 2 // overview["n_rows"])  # copies of the patients, in one query
    groups: list[Group] = []
    by_fold = []
    with np.errstate(all="ignore"):
        for members, batch in batches(subjects, max(1, room // max(count, 1))):
            pairs = count_pairs(subjects, members, len(batch), folds)
            by_fold.append(pairs.by_fold[0] / pairs.by_fold[1])
            for start in range(0, count, room):
                with engine.scope():
                    _measure(
                        Layers(subjects, members, len(batch), range(count)[start : start + room]), batch, pairs, cuts
                    )
            groups += batch
    return Assessment(sample, subjects.horizons, groups, _unscored(subjects)), by_fold[0]


def _measure(layers: Layers, groups: list[Group], pairs: Pairs, cuts: list[Thresholds]) -> None:
    """Give the groups their figures and curves at the layers' horizons."""
    subjects, cuts = layers.subjects, [cuts[h] for h in layers.horizons]
    homes = [(group, group.horizons[h]) for group in groups for h in layers.horizons]
    jobs = [lambda: [slope(layers, np.array([at.events for _, at in homes]))]]
    if not subjects.changing:
        jobs.insert(0, lambda: _of_risk(Ranking.of(layers), cuts, [at for _, at in homes]))
    if not (subjects.changing and subjects.has("competing")):
        jobs.append(lambda: concordances(layers, pairs))

    def run(job: Callable[[], list[Estimates]]) -> list[Estimates]:
        with layers.engine.scope(), np.errstate(all="ignore"):
            return job()

    found = [estimates for listed in layers.engine.each(run, jobs) for estimates in listed]
    if subjects.changing:
        found += _withheld(layers, cuts, [m for m in ORDER if m not in {estimates.measure for estimates in found}])
    found.sort(key=lambda estimates: ORDER.index(estimates.measure))
    for layer, (group, at) in enumerate(homes):
        group.figures += [estimates.figure(layer, at.horizon) for estimates in found]


def _of_risk(ranking: Ranking, cuts: list[Thresholds], homes: list[AtHorizon]) -> list[Estimates]:
    (ici, smooth), (net_benefits, decisions, risk_groups) = calibration(ranking), subsets(ranking, cuts)
    for layer, at in enumerate(homes):
        at.observed, at.expected = number(ranking.observed[layer]), number(ranking.expected[layer])
        at.calibration, at.decisions, at.risk_groups = smooth[layer], decisions[layer], risk_groups[layer]
    return [*accuracy(ranking), ici, *net_benefits]


def _withheld(layers: Layers, cuts: list[Thresholds], measures: list[Measure]) -> list[Estimates]:
    nothing, reason = np.full(len(layers), np.nan), np.full(len(layers), CHANGING)
    tabulated = np.tile([rising[chosen] for rising, chosen in cuts], (layers.groups, 1)).T
    return [
        around(measure, nothing, nothing, reason)._replace(threshold=threshold)
        for measure in measures
        for threshold in (tabulated if measure == "net_benefit" else [None])
    ]


def _unscored(subjects: Subjects) -> dict[str, int]:
    overview, cohort = subjects.overview, subjects.cohort
    rows = {"lack a value that the model needs": cohort.flow.dropped_rows + cohort.census().rows - overview["n_rows"]}
    for h, time in enumerate(subjects.horizons):
        reason = f"are in a stratum that the model did not see, or did not follow to {time:g}"
        rows[reason] = overview["n_rows"] - overview[f"n_rows_{h}"]
    return {reason: count for reason, count in rows.items() if count}
