"""What the cross-validated methods share: their results, report and plot."""

import warnings
from pathlib import Path
from typing import Any

from msgspec import structs

from lsa_duck.api.diagnosed import Diagnosed
from lsa_duck.api.keywords import given, with_settings
from lsa_duck.errors import OptionError, quoted
from lsa_duck.extract.table import Delivery
from lsa_duck.methods.select import Earlier
from lsa_duck.run.pipeline import Run, open_source, run_study
from lsa_duck.settings.concerns import ReportSettings
from lsa_duck.settings.study import Study
from lsa_duck.stored.checks import Audit
from lsa_duck.stored.folder import write_outputs
from lsa_duck.stored.outputs import by_cause, coefficient_table, model_files
from lsa_duck.stored.results import Results

_REPORT_SETTINGS = (*ReportSettings.__struct_fields__, "time_unit")


def cross_validate(data: Any, study: Study, earlier: Earlier | None = None) -> Run:
    with open_source(data, study) as source:
        return run_study(source, study, earlier=earlier)


class CrossValidated(Diagnosed):
    """A model refitted to all patients at the selected penalty.

    Attributes:
        results_: All that results.json holds.
        converged_: Whether every fit converged.
        method_: "lsa", "coxnet" or "priority".

    Example:
        >>> selection.converged_, len(selection.results_.stages[0].folds)
        (True, 3)
    """

    results_: Results

    def save(self, folder: str | Path) -> None:
        """Write model.json, results.json, coefficients.csv and cv_curve.csv, as the command `fit` does.

        Args:
            folder: Where to write. An earlier run's files move to a dated subfolder.

        Example:
            >>> selection.save(folder)
            >>> (folder / "cv_curve.csv").exists()
            True
        """
        source, cohort = self._study.source, self._data.cohort if isinstance(self._data, Delivery) else self._data
        inputs = [Path(read) for read in (cohort, source.long_table, source.labels) if isinstance(read, str | Path)]
        write_outputs(Path(folder), model_files(self.results_, self.stored_model), inputs)

    @with_settings(ReportSettings)
    def report(self, out: str | Path = "lsa_duck_out", *, data: Any = None, **settings: Any) -> Audit:
        """Audit the run against its data, which are read again, and write report.html and the other files.

        Args:
            out: The folder to write to.
            data: The data of the fit, for a result that was pickled, since a pickle holds no patient.
            **settings: `audit`, `horizons`, `subgroups`, `thresholds`, `suppress_below`, `export_r` and `time_unit`.

        Returns:
            The audit, whose `passed` is the verdict and whose `checks` are its findings.

        Example:
            >>> selection.report(folder, horizons=[365], time_unit="days").passed
            True
        """
        from lsa_duck.run.r_export import check_exportable
        from lsa_duck.run.reporting import write_report

        if unknown := [name for name in settings if name not in _REPORT_SETTINGS]:
            raise OptionError(f"A report takes {quoted(_REPORT_SETTINGS)}, but not {quoted(unknown)}.")
        study = self.results_.settings.replace(**given(**settings))
        check_exportable(study)
        competing = self.results_.competing and structs.replace(self.results_.competing, settings=study)
        run = Run(structs.replace(self.results_, settings=study, competing=competing), self.stored_model)
        with self._source(data, "data", study) as source:
            audit, appraisal = write_report(source, run, Path(out))
        for notice in appraisal.notices:
            warnings.warn(notice, stacklevel=2)
        return audit

    def plot(self) -> Any:
        """Draw the cross-validation curve, the coefficient paths and the hazard ratios.

        Returns:
            A matplotlib `Figure`.

        Example:
            >>> selection.plot().savefig(folder / "selection.png")
        """
        from lsa_duck.report.notebook import plot

        return plot(self.results_)

    def _keep_run(self, data: Any, run: Run) -> None:
        self.results_, stages, study = run.results, run.results.stages, run.results.settings
        self._keep_data(data, study, run.results.provenance.checksum, run.results.code_columns)
        self.method_ = study.choice.method
        self.converged_ = all(fit.converged for stage in stages for fit in stage.fits)
        training = [fit.preprocessing for stage in stages for fit in stage.folds]
        self._adopt(run.model, study, run.results.flow, stages[0].full.events, training)
        self._notes = [*self._notes, *filter(None, [run.results.method_reason])]

    def _rows(self) -> list[dict[str, Any]]:
        return by_cause(coefficient_table, self.results_)

    def _footer(self) -> str:
        return f"{self._counts()}, {super()._footer()}" + ("" if self.converged_ else "\nNOT CONVERGED")
