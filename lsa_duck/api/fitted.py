"""What every fitted model offers: coefficients, prediction, and display."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lsa_duck.api.estimator import NotFittedError
from lsa_duck.api.frames import FrameFormat, as_frame
from lsa_duck.api.keywords import as_names, with_settings
from lsa_duck.api.prediction import ScoreType, predict_with
from lsa_duck.errors import printable
from lsa_duck.predict.bands import with_bands
from lsa_duck.settings.concerns import EngineSettings, SourceSettings
from lsa_duck.settings.study import OF_VALIDATION, Study
from lsa_duck.stored import storage
from lsa_duck.stored.counts import Flow
from lsa_duck.stored.folder import write_outputs
from lsa_duck.stored.model import Model
from lsa_duck.stored.notes import left_out
from lsa_duck.stored.outputs import hazard_ratio, labelled
from lsa_duck.stored.recipe import Recipe

if TYPE_CHECKING:
    from lsa_duck.api.validation import Validation

_MOST_LINES, _LARGEST_LINES = 200, 40  # A model of more terms than the first prints only its largest.


class FittedModel:
    """A model that can score patients. Every fit is one, and `load_model` opens one.

    Attributes:
        coef_: The coefficients, in original units.
        hazard_ratio_: Their exponentials.
        term_names_: Their names.
        n_: Of a fit: the rows analysed. `n_event_` counts the events, and `n_dropped_` the incomplete rows.

    Example:
        >>> dict(zip(model.term_names_, model.hazard_ratio_.round(2).tolist()))
        {'age': 1.02, 'sex': 0.6}
    """

    _model: Model | None = None
    _notes: Sequence[str] = ()

    @property
    def stored_model(self) -> Model:
        """What model.json holds."""
        if self._model is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    @property
    def term_names_(self) -> list[str]:
        """The candidate columns, in the order of `coef_`."""
        return list(self.stored_model.candidates)

    @property
    def labels_(self) -> dict[str, str]:
        """The names of the long table's codes, as `labels` gave them."""
        return self.stored_model.labels

    @property
    def coef_(self) -> np.ndarray:
        """The log hazard ratios, for one unit of each column."""
        return self.stored_model.coefficients

    @property
    def hazard_ratio_(self) -> np.ndarray:
        """exp(`coef_`)."""
        return np.array([hazard_ratio(coefficient) for coefficient in self.coef_])

    @property
    def event_times_(self) -> np.ndarray:
        """The times of whole survival curves."""
        return self.stored_model.event_times

    @property
    def competing_(self) -> "FittedModel | None":
        """The cause-specific model of the competing events, if there are any."""
        return _wrapped(model) if (model := self.stored_model.competing) else None

    def selected_features(self) -> list[str]:
        """The columns that the model keeps.

        Returns:
            The names of the coefficients that are not 0.

        Example:
            >>> model.selected_features()
            ['age', 'sex']
        """
        return [name for name, coefficient in zip(self.term_names_, self.coef_) if coefficient]

    @with_settings(SourceSettings, EngineSettings)
    def predict(
        self,
        data: Any,
        *,
        type: ScoreType | None = None,
        times: Sequence[float] | None = None,
        offset: Any = None,
        bands: Sequence[str] = (),
        **settings: Any,
    ) -> np.ndarray:
        """Score patients. What the model has no rule for is refused, and what it merely never saw is counted.

        Args:
            data: A path, a frame, an Ibis table or, for a model that was fitted to one, an array of the same width.
            type: "lp" or "crank" for the linear predictor, "risk" for its exponential, "survival" or "distr" for
                survival free of any event, "incidence" for the probability of the event. The default is "survival"
                if `times` are given, and otherwise "lp".
            times: The horizons of survival or incidence. Without them it comes as whole curves, at `event_times_`.
            offset: An array or a column's name, in place of the offset that the model reads from `data`.
            bands: Columns that are numbers in `data`, and that the model has as ranges such as "20-50".
            **settings: How to read `data`, with its `long_table`, and the engine, as in study.toml.

        Returns:
            A value for each row, in their order; for survival or incidence, a column for each time.

        Example:
            >>> model.predict({"age": [60], "sex": [2]}, times=[180, 365]).round(2)
            array([[0.8 , 0.54]])
        """
        return predict_with(with_bands(self.stored_model, as_names(bands))[0], data, type, times, offset, settings)

    @with_settings(*OF_VALIDATION)
    def validate(
        self,
        data: Any,
        outcome: Any = None,
        *,
        out: str | Path | None = None,
        bands: Sequence[str] = (),
        **settings: Any,
    ) -> "Validation":
        """Judge the model on other patients, by discrimination, calibration and net benefit.

        Args:
            data: A path, a frame or an Ibis table, with the model's predictors.
            outcome: A `Surv`, or scikit-survival's `y`. Without it the outcome is read as it was in training.
            out: A folder for validation.html and its tables. Without it nothing is written.
            bands: Columns that are numbers in `data`, and that the model has as ranges such as "20-50".
            **settings: `horizons`, `thresholds`, `subgroups`, how to read `data`, `time`, `event` and the
                like, or `config`, a study.toml.

        Returns:
            The figures, whose `to_frame()` is the table of performance.csv.

        Example:
            >>> table = model.validate(X, y, horizons=[365]).to_frame()
            >>> table.set_index("measure").loc["slope", "estimate"].round(1).item()
            1.1
        """
        from lsa_duck.api.validation import validate_with

        return validate_with(self.stored_model, data, outcome, out, as_names(bands), settings)

    def export_sql(
        self,
        dialect: str = "duckdb",
        table: str = "cohort",
        horizons: Sequence[float] = (),
        *,
        long_table: str | None = None,
        long_columns: Sequence[str] | None = None,
    ) -> str:
        """One stand-alone query that scores a table, preprocessing included.

        Args:
            dialect: "duckdb", "spark", "postgres", "snowflake" or "bigquery".
            table: The table's name, perhaps after its schema and catalog.
            horizons: The times at which to give survival and incidence.
            long_table: The name of a table of codes to join. Without it, each code is a column of `table`.
            long_columns: Its person, code and any value; by default, as the training data named them.

        Returns:
            The text of the query.

        Example:
            >>> "survival_365" in model.export_sql("postgres", "claims.members", horizons=[365])
            True
        """
        from lsa_duck.predict.export import export_sql

        return export_sql(self.stored_model, dialect, table, list(horizons), long_table, long_columns)

    def save(self, folder: str | Path) -> None:
        """Write model.json. An earlier run's files move to a dated subfolder.

        Args:
            folder: Where to write; it is made if need be.

        Example:
            >>> model.save(folder)
            >>> ld.load_model(folder).term_names_
            ['age', 'sex']
        """
        write_outputs(Path(folder), {"model.json": storage.to_json(self.stored_model)}, [])

    def to_frame(self, format: FrameFormat = "pandas") -> Any:
        """The table that a notebook shows.

        Args:
            format: "pandas", "polars" or "pyarrow".

        Returns:
            A row for each term or, from `cv_coxnet`, for each penalizer.

        Example:
            >>> model.to_frame().columns.tolist()
            ['term', 'coefficient', 'hazard_ratio', 'se']
        """
        return as_frame(self._rows(), format)

    def _adopt(self, model: Model, study: Study, flow: Flow, events: int, training: list[Recipe]) -> None:
        self._model, self._notes = model, left_out(flow, [*training, model.preprocessing])
        self.n_, self.n_event_, self.n_dropped_ = flow.extract_rows - flow.dropped_rows, events, flow.dropped_rows
        if flow.dropped_rows and study.terms.max_dropped < 1:
            warnings.warn(f"{self._notes[0]} Choose with missing='drop', 'median', 'mean' or 'zero'.", stacklevel=5)

    def _rows(self) -> list[dict[str, Any]]:
        rows = zip(self.term_names_, self.coef_.tolist(), self.hazard_ratio_.tolist())
        return labelled([dict(zip(("term", "coefficient", "hazard_ratio"), row)) for row in rows], self.labels_)

    def _title(self) -> str:
        return f"{type(self).__name__} ({self.stored_model.method}, {self.stored_model.ties} ties)"

    def _counts(self) -> str:
        return f"n = {self.n_:,}, events = {self.n_event_:,}"

    def _footer(self) -> str:
        return f"nonzero coefficients = {len(self.selected_features())}"

    def __repr__(self) -> str:
        if self._model is None:
            return f"{type(self).__name__} (not fitted)"
        competing = ["", "Competing events:", *self.competing_._lines()] if self.competing_ else []
        return printable("\n".join([self._title(), "", *self._lines(), *competing, "", self._footer(), *self._notes]))

    def _lines(self) -> list[str]:
        terms, rest = list(zip(self.term_names_, self.coef_.tolist())), []
        if len(terms) > _MOST_LINES:
            terms = sorted((term for term in terms if term[1]), key=lambda term: -abs(term[1]))[:_LARGEST_LINES]
            rest = [f"These are the {len(terms)} largest of {len(self.coef_):,} coefficients; coef_ has all."]
        width, labels = max((len(name) for name, _ in terms), default=0), self.labels_
        lines = [f"{n:<{width}} {b:>11.4g} {hazard_ratio(b):>13.4g}  {labels.get(n, '')}".rstrip() for n, b in terms]
        return [f"{'':<{width}} {'coef':>11} {'hazard ratio':>13}", *lines, *rest]

    def _repr_html_(self) -> str | None:
        from lsa_duck.report.notebook import table_html

        if self._model is None:
            return None
        return table_html(self._rows(), " ".join([f"{self._title()}: {self._footer()}.", *self._notes]))


def load_model(path: str | Path) -> FittedModel:
    """Open a stored model.

    Args:
        path: A model.json, or the folder of a run.

    Returns:
        The model, ready to predict.

    Example:
        >>> model.save(folder)
        >>> ld.load_model(folder).predict(lung).shape
        (228,)
    """
    return _wrapped(Model.load(Path(path) / "model.json" if Path(path).is_dir() else Path(path)))


def _wrapped(model: Model) -> FittedModel:
    fitted = FittedModel()
    fitted._model = model
    return fitted
