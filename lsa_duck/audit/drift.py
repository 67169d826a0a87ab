"""Whether the test of proportional hazards, and the hazard ratios by period, are those of the selected columns."""

import math
from collections.abc import Iterator

import numpy as np
from msgspec import structs

from lsa_duck.audit.directed import directed, drawn_from, times
from lsa_duck.audit.likelihood import Likelihoods, Rows
from lsa_duck.audit.preprocessing import members_of
from lsa_duck.audit.samples import Design
from lsa_duck.audit.script import ALL_PATIENTS, Test
from lsa_duck.stored.drift import CODES, Drift, TimedSums
from lsa_duck.stored.results import combined

TEST = Test("proportional_hazards", ALL_PATIENTS)
BOUND = 1e-7
# How far a Newton step may still move eta, in its SDs: for the fit to all follow-up, and for a period's.
STEP, PERIOD_STEP = 1e-4, 2e-3


def check_drift(likelihoods: Likelihoods, drift: Drift) -> None:
    """The stored sums are held to the patients along one direction, and all else to those sums."""
    script, patients = likelihoods.script, likelihoods.patients
    if drift.reason and not drift.terms:
        return
    recipe, beta = combined(likelihoods.designs.stages, -1)
    names = [column.name for column in drift.columns]
    columns = [column for column, b in zip(recipe.columns, beta) if b and not column.is_code and column.name in names]
    design = likelihoods.designs.plain(structs.replace(recipe, columns=columns))
    product, mean, table = likelihoods.designs.of_codes(recipe, beta)
    if table and names[-1:] == [CODES]:
        columns.append(drift.columns[-1])
        design = design._replace(
            columns=(*design.columns, (product, 0.0)), means=(*design.means, mean), code_parts=tuple(table)
        )
        _check_spread(likelihoods, Design(((product, mean),), code_parts=tuple(table)), drift.columns[-1].sd)
    if not drift.sums or [column.name for column in columns] != names or not _follows(drift, drift.sums):
        script.refute(TEST)
        return
    direction = drawn_from(drift.sums.informations) / np.array([column.sd for column in columns])
    pairs, ends = [(np.array(drift.b), direction)], [(-1.0, math.inf)]
    for k, (period, b) in enumerate(zip(drift.periods, drift.b_by_period)):
        lacking = {
            name for term in drift.terms for e in term.effects if e.estimates[k] is None for name in term.columns
        }
        pairs.append((np.array(b or drift.b), direction * ~np.isin(names, list(lacking))))
        ends.append((period.start if k else -1.0, period.end))
    rows = Rows(patients.rows, design, 0)
    items, _, hazard = directed(likelihoods, rows, pairs)
    script.derive(
        "drift",
        hazard=hazard,
        times=script.view("drift_times", cohort=patients.rows, transform=drift.transform),
        periods=script.stored(
            "periods", [(i, *end) for i, end in zip(items, ends)], model=int, opens=float, closes=float
        ),
    )

    sizes = times(times(drift.sums.informations, direction), direction).tolist()
    for power, size in enumerate(sizes):
        script.claim(TEST, f"information_{power}", items[0], size, scale=abs(size))
    for power, score in enumerate(times(drift.sums.scores, direction).tolist()):
        script.claim(TEST, f"score_{power}", items[0], score, scale=math.sqrt(abs(sizes[0] * sizes[2 * power])))
    script.claim(TEST, "step", items[0], scale=STEP / BOUND)
    for item, period, (_, along) in zip(items[1:], drift.periods, pairs[1:]):
        script.claim(TEST, "events", item, period.events)
        if along.any():
            script.claim(TEST, "step", item, scale=PERIOD_STEP / BOUND)


def _check_spread(likelihoods: Likelihoods, design: Design, sd: float) -> None:
    """Of the design's one column, which no recipe has."""
    script, patients, item = likelihoods.script, likelihoods.patients, likelihoods.script.item()
    view, members = likelihoods.designs.view(patients.rows, design), members_of(script, patients, {item: 0})
    script.derive("moments", design=view, columns=["x0"], places=[0], members=members, weighted=patients.weighted)
    script.claim(TEST, "sd", item, sd, scale=sd)


def _follows(drift: Drift, sums: TimedSums) -> bool:
    try:
        return all(math.isclose(*pair, rel_tol=1e-5, abs_tol=1e-6) for pair in _stored_and_derived(drift, sums))
    except (ValueError, LookupError, TypeError, AttributeError):  # Its parts do not belong together.
        return False


def _stored_and_derived(drift: Drift, sums: TimedSums) -> Iterator[tuple[float, float]]:
    place, b = {column.name: j for j, column in enumerate(drift.columns)}, np.array(drift.b)
    (plain, once, twice), (score, timed) = sums.informations, sums.scores
    yield sorted(name for term in drift.terms for name in term.columns) == sorted(place), True
    yield b.shape == score.shape == (len(place),) and len(drift.periods) == len(drift.b_by_period), True
    slopes, size = np.linalg.solve(plain, once), np.sqrt(np.maximum(np.diag(twice), 1e-300))
    left, information = (timed - score @ slopes) / size, (twice - once @ slopes) / size / size[:, None]
    for term in [*drift.terms, *filter(None, [drift.overall])]:
        own = [place[name] for name in term.columns]
        bases, values, _ = np.linalg.svd(information[np.ix_(own, own)])
        yield term.df, int(np.count_nonzero(values > 1e-9))
        yield term.chisq, np.sum((left[own] @ bases[:, : term.df]) ** 2 / values[: term.df])
        yield term.p, _tail(term.chisq, term.df)
        for effect in term.effects:
            # A period's estimate is the overall one, times the slope of that period's coefficients on the overall ones.
            curve = [j for j in own if all(part.kind != "missing" for part in drift.columns[j].parts)]
            bent = any(part.kind == "spline" for j in curve for part in drift.columns[j].parts)
            at = curve if bent and place.get(effect.name, curve[0]) in curve else [place[effect.name]]
            along = plain[np.ix_(at, at)] @ b[at]
            if len(at) == 1:
                yield effect.overall, b[at[0]] * (drift.columns[at[0]].sd if effect.per_sd else 1.0)
            for estimate, fitted in zip(effect.estimates, drift.b_by_period, strict=True):
                if estimate is not None and along.any():
                    yield estimate, effect.overall * (along @ np.array(fitted)[at]) / (along @ b[at])


def _tail(chisq: float, df: int) -> float:
    """1 less the power series of the chi-square distribution."""
    if chisq <= 0 or chisq > 3 * df + 200:
        return float(chisq <= 0)
    powers = (df / 2 + k for k in range(2 * df + 400))
    return 1 - sum(math.exp(a * math.log(chisq / 2) - chisq / 2 - math.lgamma(a + 1)) for a in powers)
