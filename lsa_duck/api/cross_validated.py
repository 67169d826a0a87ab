"""What the cross-validated methods share: their results, report and plot."""

from pathlib import Path
from typing import Any, Self

from msgspec import structs

from lsa_duck.api.fitted import FittedModel, counts_line
from lsa_duck.errors import OptionError
from lsa_duck.methods.supplied import OwnFit
from lsa_duck.run.pipeline import Progress, Run, open_source, run_study
from lsa_duck.settings.study import Study
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.outputs import coefficient_table, model_files, write_outputs
from lsa_duck.stored.results import Results


class CrossValidated(FittedModel):
    """A model refitted to all patients at the selected penalty. `results_` is all that results.json holds."""

    results_: Results

    def _adopt(self, data: Any, found: Run) -> Self:
        self._data, self.results_, self._model = data, found.results, found.model
        full = found.results.stages[0].full
        self.n_, self.n_event_, self.n_dropped_ = full.rows, full.events, found.results.flow.dropped_rows
        self.converged_ = all(fit.converged for stage in found.results.stages for fit in stage.fits)
        return self

    def save(self, folder: str | Path) -> None:
        """Write model.json, results.json, coefficients.csv and cv_curve.csv into `folder`."""
        inputs = [Path(self._data)] if isinstance(self._data, str | Path) else []
        write_outputs(Path(folder), model_files(self.results_, self.stored_model), inputs)

    def report(self, out: str | Path = "lsa_duck_out", **settings: Any) -> Audit:
        """Audit the run against its data, and write report.html and the other files into the folder `out`.

        `settings` are `audit`, `horizons`, `suppress_below` and `export_r`. The audit's `passed` is the verdict.
        """
        from lsa_duck.run.r_export import check_exportable
        from lsa_duck.run.reporting import write_report

        if unknown := settings.keys() - {"audit", "horizons", "suppress_below", "export_r"}:
            raise OptionError(f"A report takes audit, horizons, suppress_below and export_r, but not {min(unknown)!r}.")
        study = self.results_.settings.replace(**settings)
        if study.report.export_r:
            check_exportable(study)
        with open_source(self._data, study) as source:
            return write_report(
                source, Run(structs.replace(self.results_, settings=study), self.stored_model), Progress(), Path(out)
            )

    def plot(self) -> Any:
        """A matplotlib figure of the cross-validation curve, the coefficient paths and the hazard ratios."""
        from lsa_duck.report.notebook import plot

        return plot(self.results_)

    def _rows(self) -> list[dict[str, Any]]:
        return coefficient_table(self.results_)

    def _footer(self) -> str:
        counts = counts_line(self.n_, self.n_event_, self.n_dropped_)
        return f"{counts}, {super()._footer()}" + ("" if self.converged_ else "\nNOT CONVERGED")


def run_on(data: Any, study: Study, cache: str | Path | None = None, own_fit: OwnFit | None = None) -> Run:
    with open_source(data, study) as source:
        return run_study(source, study, Progress(), cache=Path(cache) if cache else None, own_fit=own_fit)
