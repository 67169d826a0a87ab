"""Factor encoding as a transformer, with scikit-learn's interface."""

import warnings
from typing import Any, Self

import numpy as np

from lsa_duck.api.estimator import Estimator, NotFittedError
from lsa_duck.api.frames import FrameFormat, as_frame
from lsa_duck.api.inputs import Surv, as_outcome, resolve
from lsa_duck.api.keywords import given, merged, with_settings
from lsa_duck.api.prediction import with_names
from lsa_duck.cohort.load import load_cohort
from lsa_duck.design.encoder import EncoderSettings, learn_encodings
from lsa_duck.errors import NoEventsError, OptionError
from lsa_duck.extract.arrays import to_arrow
from lsa_duck.extract.expressions import column
from lsa_duck.predict.encoding import cross_fitted_values, encoded_values, factor_levels
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.concerns import EngineSettings, FoldSettings, OutcomeSettings, SourceSettings
from lsa_duck.stored.recipe import Rule

_ROLES = ("id", "cluster", "fold_column")


class Levels(dict[str, float]):
    """Levels are text, but a numeric code finds its level too."""

    def __missing__(self, level: Any) -> float:
        if isinstance(level, str):
            raise KeyError(level)
        return self[str(int(level)) if level == int(level) else str(level)]


class CoxEncoder(Estimator):
    """Replace each level of a factor by its penalised Cox log hazard ratio against the first level.

    Missing and unseen levels give 0. When fitting, a missing value counts as the first level.

    Args:
        penalty: The lasso's penalizer, or "cv", the default, to choose it by cross-validation.
        columns: The factors, when `fit` gets a frame. The default is its text and categorical columns.
        outcome: The frame's columns of time and event, when `fit` gets no `y`.
        cross_fit: Whether `fit_transform` encodes each row by a fit that left out its fold. Without it, the
            training rows carry their own outcomes and look more predictive than they are.
        **settings: Any key of study.toml, such as `folds`, `seed`, `ties`, or `id`, which keeps a patient's rows in
            one fold; or `config`, such a file.

    Attributes:
        mapping_: For each column, the encoding of each level.
        penalty_: For each column, the penalizer that was used.

    Example:
        >>> encoder = ld.CoxEncoder(0.05, ties="breslow").fit("Surv(time, status == 2) ~ ph.ecog", data=lung)
        >>> round(encoder.mapping_["ph.ecog"]["2"], 2)
        0.64
    """

    columns: list[str] | None
    outcome: tuple[str, ...]
    cross_fit: bool

    @with_settings(SourceSettings, OutcomeSettings, FoldSettings, EngineSettings)
    def __init__(
        self,
        penalty: float | str | None = None,
        *,
        columns: list[str] | None = None,
        outcome: tuple[str, ...] = ("time", "status"),
        cross_fit: bool = True,
        **settings: Any,
    ) -> None:
        super().__init__({"penalty": penalty, "columns": columns, "outcome": outcome, "cross_fit": cross_fit}, settings)

    def fit(self, X: Any, y: Any = None, *, data: Any = None, **settings: Any) -> Self:
        """Learn each factor's encoding from all the rows.

        Args:
            X: A frame, or a formula whose right side names the factors.
            y: With a frame: the outcome, as a `Surv` or scikit-survival's structured array.
            data: With a formula: a path or a frame.
            **settings: As for the constructor.

        Returns:
            The encoder.

        Example:
            >>> list(ld.CoxEncoder(0.05, columns=["sex"]).fit(X, y).mapping_["sex"])
            ['1', '2']
        """
        self._fit(X, y, data, settings, cross_fit=False)
        return self

    def transform(self, X: Any) -> Any:
        """Encode new patients, by the fit to all training rows.

        Args:
            X: A frame or an array with the factors.

        Returns:
            A copy, of the same type, with the factors replaced in place.

        Example:
            >>> ld.CoxEncoder(0.05, columns=["sex"]).fit(X, y).transform(X)["sex"].round(2).unique().tolist()
            [0.0, -0.38]
        """
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This CoxEncoder is not fitted yet. Call fit first.")
        if isinstance(X, np.ndarray):
            with_names(X, [column(name) for name in self.get_feature_names_out()])
        return _replaced(X, encoded_values(to_arrow(X), self._inputs, self.mapping_))

    def fit_transform(self, X: Any, y: Any = None, *, data: Any = None, **settings: Any) -> Any:
        """Fit, and encode each training row by a fit that left out its fold.

        Args:
            X: As for `fit`.
            y: As for `fit`.
            data: As for `fit`.
            **settings: As for the constructor.

        Returns:
            A copy of the frame, with the factors replaced in place.

        Example:
            >>> ld.CoxEncoder(0.05, columns=["sex"]).fit_transform(X, y)["sex"].nunique()  # 0, and one for each fold
            6
        """
        crossed = self._fit(X, y, data, settings, cross_fit=self.cross_fit)
        frame = data if isinstance(X, str) else X
        values = encoded_values(to_arrow(frame), self._inputs, self.mapping_)
        for name, (positions, out_of_fold) in crossed.items():
            values[name][positions] = out_of_fold
        return _replaced(frame, values)

    def tidy(self, format: FrameFormat = "pandas") -> Any:
        """The encodings as a table. `to_frame` is the same.

        Args:
            format: "pandas", "polars" or "pyarrow".

        Returns:
            A row for each level: terms (the column), level, value and id.

        Example:
            >>> ld.CoxEncoder(0.05, columns=["sex"]).fit(X, y).tidy()["level"].tolist()
            ['1', '2']
        """
        rows = [
            {"terms": name, "level": level, "value": value, "id": "cox_encoder"}
            for name, levels in self.mapping_.items()
            for level, value in levels.items()
        ]
        return as_frame(rows, format)

    to_frame = tidy

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The columns of `transform`'s result, for a scikit-learn pipeline.

        Args:
            input_features: The names of the columns that go in, if they were not those of the fit.

        Returns:
            The same names, since factors are replaced in place.

        Example:
            >>> ld.CoxEncoder(0.05, columns=["sex"]).fit(X, y).get_feature_names_out().tolist()
            ['age', 'sex']
        """
        names = getattr(self, "_names", list(self.mapping_)) if input_features is None else input_features
        return np.array(names, dtype=object)

    def _fit(
        self, X: Any, y: Any, data: Any, settings: dict[str, Any], cross_fit: bool
    ) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        parameters = {
            k: value for k, value in self.get_params().items() if k not in ("columns", "outcome", "cross_fit")
        }
        settings = {"missing": "drop"} | merged(given(**parameters) | given(**settings))
        if isinstance(X, str):
            data, study = resolve(X, None, data, settings)
        else:
            table = to_arrow(X)
            self._names = table.column_names
            texts = [f.name for f in table.schema if any(word in str(f.type) for word in ("string", "dictionary"))]
            roles = [*self.outcome, *(settings[key] for key in _ROLES if isinstance(settings.get(key), str))]
            factors = self.columns or [name for name in texts if name not in roles]
            if not factors:
                raise OptionError("The frame has no text or categorical column. Name the factors with columns=.")
            data, study = resolve(Surv(*self.outcome) if y is None else as_outcome(y), list(factors), X, settings)

        with open_source(data, study, encode_all=True) as source:
            self._inputs = {candidate.name: candidate.expression for candidate in source.plan.candidates}
            try:
                cohort = load_cohort(
                    source, study, with_folds=cross_fit or study.terms.encoder_penalty == "cv", numbered=cross_fit
                )
            except NoEventsError:
                warnings.warn(
                    "The outcome has no events, so no factor can be fitted. Every level is encoded as 0.", stacklevel=3
                )
                self._keep(factor_levels(source), dict.fromkeys(self._inputs, Rule()))
                return {}
            if cohort.flow.dropped_rows:
                warnings.warn(
                    f"{cohort.flow.dropped_rows:,} rows without an outcome were left out of the fit.", stacklevel=3
                )
            rules = {
                name: learn_encodings(
                    cohort,
                    v,
                    [None],
                    EncoderSettings(study.terms.encoder_penalty, study.outcome.ties),
                    cross_fit=cross_fit,
                )[0]
                for name, v in cohort.variables.items()
            }
            self._keep({name: list(variable.levels) for name, variable in cohort.variables.items()}, rules)
            return cross_fitted_values(cohort, rules) if cross_fit else {}

    def _keep(self, levels: dict[str, list[str]], rules: dict[str, Rule]) -> None:
        self.mapping_ = {
            name: Levels({level: (rules[name].encoding or {}).get(level, 0.0) for level in seen})
            for name, seen in levels.items()
        }
        self.penalty_ = {name: rule.penalty for name, rule in rules.items()}

    def __repr__(self) -> str:
        return f"CoxEncoder(penalty={self.get_params()['penalty'] or 'cv'!r})"


def _replaced(frame: Any, values: dict[str, np.ndarray]) -> Any:
    """The frame, in its own type, with these columns in place of those of the same name."""
    import pyarrow as pa

    if hasattr(frame, "iloc"):
        labels = {str(label): label for label in frame.columns}
        result = frame.copy()
        for name, encoded in values.items():
            result[labels.get(name, name)] = encoded
        return result
    table = to_arrow(frame)
    table = pa.table(dict(zip(table.column_names, table.columns)) | values)
    if type(frame).__module__.startswith("polars"):
        return __import__("polars").from_arrow(table)
    return np.column_stack([array.to_numpy() for array in table.columns]) if isinstance(frame, np.ndarray) else table
