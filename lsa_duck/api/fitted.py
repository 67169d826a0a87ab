"""What every fitted model offers: coefficients, prediction, and display."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lsa_duck.api.inputs import to_arrow
from lsa_duck.errors import OptionError
from lsa_duck.settings.study import make_study
from lsa_duck.stored import storage
from lsa_duck.stored.model import Model
from lsa_duck.stored.outputs import hazard_ratio


class FittedModel:
    """`coef_` is in original units, in the order of `term_names_`."""

    _model: Model | None = None

    @property
    def stored_model(self) -> Model:
        """What model.json holds."""
        if self._model is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    @property
    def term_names_(self) -> list[str]:
        return list(self.stored_model.candidates)

    @property
    def coef_(self) -> np.ndarray:
        return self.stored_model.coefficients

    @property
    def hazard_ratio_(self) -> np.ndarray:
        return np.array([hazard_ratio(coefficient) for coefficient in self.coef_])

    @property
    def event_times_(self) -> np.ndarray:
        """The times of whole survival curves."""
        return self.stored_model.baseline.times

    def selected_features(self) -> list[str]:
        return [name for name, coefficient in zip(self.term_names_, self.coef_) if coefficient]

    def predict(
        self, data: Any, *, type: Any = None, times: Sequence[float] | None = None, **settings: Any
    ) -> np.ndarray:
        """Score the rows of a path, a frame or an array, in their order.

        Args:
            type: "lp" or "crank" for the linear predictor, "risk" for its exponential, "survival" or "distr" for
                survival. The default is "survival" if `times` are given, and otherwise "lp".
            times: The horizons of survival. Without them it comes as whole curves, at `event_times_`.
            settings: How to read `data`, and the engine, as in study.toml.
        """
        return predict_with(self.stored_model, data, type, times, settings)

    def export_sql(self, dialect: str = "duckdb", table: str = "cohort", horizons: Sequence[float] = ()) -> str:
        """One stand-alone query that scores `table`, preprocessing included."""
        from lsa_duck.predict.export import export_sql

        return export_sql(self.stored_model, dialect, table, list(horizons))

    def save(self, folder: str | Path) -> None:
        """Write model.json into `folder`."""
        storage.write_files(Path(folder), {"model.json": storage.to_json(self.stored_model)})

    def to_frame(self, format: str = "pandas") -> Any:
        """The table that a notebook shows, as a "pandas", "polars" or "pyarrow" frame."""
        return as_frame(self._rows(), format)

    def _rows(self) -> list[dict[str, Any]]:
        rows = zip(self.term_names_, self.coef_.tolist(), self.hazard_ratio_.tolist())
        return [dict(zip(("term", "coefficient", "hazard_ratio"), row)) for row in rows]

    def _title(self) -> str:
        return f"{type(self).__name__} ({self.stored_model.method}, {self.stored_model.ties} ties)"

    def _footer(self) -> str:
        return f"nonzero coefficients = {len(self.selected_features())}"

    def __repr__(self) -> str:
        if self._model is None:
            return f"{type(self).__name__} (not fitted)"
        width = max(map(len, self.term_names_))
        rows = zip(self.term_names_, self.coef_, self.hazard_ratio_)
        lines = [f"{name:<{width}} {coefficient:>11.4g} {ratio:>13.4g}" for name, coefficient, ratio in rows]
        return "\n".join(
            [self._title(), "", f"{'':<{width}} {'coef':>11} {'hazard ratio':>13}", *lines, "", self._footer()]
        )

    def _repr_html_(self) -> str | None:
        from lsa_duck.report.notebook import table_html

        return None if self._model is None else table_html(self._rows(), f"{self._title()}: {self._footer()}")


class NotFittedError(OptionError, AttributeError):
    """An AttributeError too, so that `hasattr(model, "coef_")` is simply false before a fit."""


def load_model(path: str | Path) -> FittedModel:
    """Open a model.json, or the one in a run's folder."""
    fitted, path = FittedModel(), Path(path)
    fitted._model = Model.load(path / "model.json" if path.is_dir() else path)
    return fitted


def predict_with(
    model: Model, data: Any, kind: Any, times: Sequence[float] | None, settings: dict[str, Any]
) -> np.ndarray:
    from lsa_duck.predict.scores import predict

    data = to_arrow(data) if isinstance(data, np.ndarray | list) else data
    return predict(
        model, data, type=kind or ("lp" if times is None else "survival"), times=times, study=make_study(settings)
    )


def as_frame(rows: list[dict[str, Any]], format: str) -> Any:
    columns = {name: [row.get(name) for row in rows] for name in {name: None for row in rows for name in row}}
    makers = {"pandas": "DataFrame", "polars": "DataFrame", "pyarrow": "table"}
    if format not in makers:
        raise OptionError(f"The format {format!r} is not one of {', '.join(makers)}.")
    return getattr(__import__(format), makers[format])(columns)


def counts_line(rows: int, events: int, dropped: int) -> str:
    return f"n = {rows:,}, events = {events:,}" + (f" ({dropped:,} rows dropped for missing values)" if dropped else "")
