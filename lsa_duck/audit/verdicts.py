"""From figures to verdicts."""

import math

from lsa_duck.audit.catalogue import CATALOGUE
from lsa_duck.extract.plan import Plan
from lsa_duck.settings.study import Study
from lsa_duck.stored.checks import Check, Status
from lsa_duck.stored.results import Results

YES_OR_NO = ("hold_out", "training_rows", "held_out_rows")  # their gaps would count patients


def bounds(results: Results) -> dict[str, float]:
    """An exact fit is held to its own `tol`. A control's bound is never below that of the check that it vouches for."""
    limits, tol = {key: entry.threshold for key, entry in CATALOGUE.items()}, results.settings.net.tolerance
    if any(stage.solver == "exact" for stage in results.stages):
        limits["optimality"] = max(limits["optimality"], 10 * tol)
        limits["refit"] = 100 * max(tol, 1e-7)
        # A path's likelihoods are taken one short step from its points.
        limits |= {key: max(limits[key], 1e4 * tol**2) for key in ("ties", "loss")}
    limits["control"] = max(limits["control"], limits["score"], limits["optimality"])
    limits["refit_control"] = max(limits["refit_control"], limits["refit"])
    return limits


def is_judged(key: str, study: Study, plan: Plan) -> bool:
    return key != "balance" or (study.folds.stratified and not plan.roles.keys() & {"label", "cluster"})


def judge(
    key: str, figures: dict[str, float], bound: float, sql: list[str], *, status: Status | None = None, note: str = ""
) -> Check:
    """A check from each fit's figure. A figure that is not a number never passes, nor does a check without any."""
    entry = CATALOGUE[key]
    at_most = entry.passes_when == "at most"
    figures = {name: float(value != 0) if key in YES_OR_NO else value for name, value in figures.items()}
    missed = [name for name, value in figures.items() if not (value <= bound if at_most else bound < value < math.inf)]
    shown = {name: float(value) if math.isfinite(value) else None for name, value in figures.items()}
    finite = [value for value in shown.values() if value is not None]
    status = status or ("FAIL" if not figures else entry.otherwise if missed else "PASS")
    return Check(
        key=key,
        title=entry.title,
        proves=entry.proves,
        sql=sql,
        status=status,
        figure=(max if at_most else min)(finite) if finite and len(finite) == len(shown) else None,
        threshold=bound,
        passes_when=entry.passes_when,
        counts_patients=entry.counts_patients,
        by_fit=shown,
        note=f"Not met by: {'; '.join(missed)}. {note}".strip() if missed and status == entry.otherwise else note,
        remedy=entry.remedy if status == "FAIL" else "",
    )
