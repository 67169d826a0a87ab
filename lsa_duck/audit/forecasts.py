"""Measures at a horizon: predicted risks beside what became of the held-out patients."""

from dataclasses import dataclass

from lsa_duck.audit.patients import Patients
from lsa_duck.audit.script import Script, Statement


@dataclass(frozen=True)
class Forecasts:
    script: Script
    patients: Patients
    hazard_at: Statement
    competing: bool = False  # whether a competing event is more than a censoring
    reaching: bool = False  # whether a patient who is censored at the horizon has reached it

    def derive(self, measure: str, predictions: Statement, risks: Statement) -> None:
        """`measure` is brier or calibration. `risks` has a row for each of the `predictions` and horizons."""
        script, group = self.script, "decile" if measure == "calibration" else "0"
        late_entry, competing = self.patients.late_entry, self.competing
        curve = script.shared(
            "kaplan_meier",
            predictions=predictions,
            hazard_at=self.hazard_at,
            group=group,
            late_entry=late_entry,
            competing=competing,
        )
        script.derive(
            measure,
            forecasts=script.view("forecasts", risks=risks, competing=competing, reaching=self.reaching),
            curve=curve,
            observed=script.view("observed", curve=curve),
        )


def horizons_of(script: Script, patients: Patients, times: list[float]) -> Statement:
    """`share` is each time's part in an integral over them by trapezoids."""
    edges, span = [times[0], *times, times[-1]], times[-1] - times[0] or 1.0
    rows = [(j, time, (edges[j + 2] - edges[j]) / 2 / span) for j, time in enumerate(times)]
    listed = script.stored("times", rows, j=int, horizon=float, share=float)
    return script.table("horizons", slots=patients.slots, times=listed)
