"""Factor encoding as a transformer, with scikit-learn's interface."""

import warnings
from typing import Any, Self

import numpy as np

from lsa_duck.api.fitted import NotFittedError, as_frame
from lsa_duck.api.inputs import Surv, as_outcome, resolve, to_arrow
from lsa_duck.cohort.load import load_cohort
from lsa_duck.design.encoder import learn_encodings
from lsa_duck.errors import NoEventsError, OptionError
from lsa_duck.predict.encoding import cross_fitted_values, encoded_values, factor_levels
from lsa_duck.run.pipeline import open_source
from lsa_duck.stored.recipe import Rule

_PARAMETERS = ("penalty", "columns", "outcome", "cross_fit", "folds", "seed", "ties", "id")


class Levels(dict[str, float]):
    """Levels are text, but a numeric code finds its level too."""

    def __missing__(self, level: Any) -> float:
        if isinstance(level, str):
            raise KeyError(level)
        return self[str(int(level)) if level == int(level) else str(level)]


class CoxEncoder:
    """Replace each level of a factor by its penalised Cox log hazard ratio against the first level.

    Missing and unseen levels give 0. When fitting, a missing value counts as the first level.

    Args:
        penalty: The lasso's penalizer, or "cv" to choose it by cross-validation.
        columns: The factors, when `fit` gets a frame. The default is its text and categorical columns.
        outcome: The frame's columns of time and event, when `fit` gets no `y`.
        cross_fit: Whether `fit_transform` encodes each row by a fit that left out its fold. Without it, the
            training rows carry their own outcomes and look more predictive than they are.
        id: The patient's id, which keeps their rows in one fold.
    """

    def __init__(
        self,
        penalty: float | str = 0.05,
        *,
        columns: list[str] | None = None,
        outcome: tuple[str, ...] = ("time", "status"),
        cross_fit: bool = True,
        folds: int = 5,
        seed: int = 1,
        ties: str = "efron",
        id: str | None = None,
    ) -> None:
        self.penalty, self.columns, self.outcome, self.cross_fit = penalty, columns, outcome, cross_fit
        self.folds, self.seed, self.ties, self.id = folds, seed, ties, id

    def fit(self, X: Any, y: Any = None, *, data: Any = None, **settings: Any) -> Self:
        """Takes a formula and `data`, or a frame `X` and an outcome `y`. Sets mapping_ and penalty_, by column."""
        self._fit(X, y, data, settings, cross_fit=False)
        return self

    def transform(self, X: Any) -> Any:
        """The frame with its factors replaced in place. New patients take the encoding of all training rows."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This CoxEncoder is not fitted yet. Call fit first.")
        return _replaced(X, encoded_values(to_arrow(X), self._inputs, self.mapping_))

    def fit_transform(self, X: Any, y: Any = None, *, data: Any = None, **settings: Any) -> Any:
        crossed = self._fit(X, y, data, settings, cross_fit=self.cross_fit)
        frame = data if isinstance(X, str) else X
        values = encoded_values(to_arrow(frame), self._inputs, self.mapping_)
        for name, (positions, own) in crossed.items():
            values[name][positions] = own
        return _replaced(frame, values)

    def tidy(self, format: str = "pandas") -> Any:
        """A row for each level: terms (the column), level, value and id."""
        rows = [
            (name, level, value, "cox_encoder")
            for name, levels in self.mapping_.items()
            for level, value in levels.items()
        ]
        return as_frame([dict(zip(("terms", "level", "value", "id"), row)) for row in rows], format)

    to_frame = tidy

    def _fit(
        self, X: Any, y: Any, data: Any, settings: dict[str, Any], cross_fit: bool
    ) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        own = {
            "encoder_penalty": self.penalty,
            "folds": self.folds,
            "seed": self.seed,
            "ties": self.ties,
            "id": self.id,
        }
        own |= {"missing": "drop"} | settings
        if isinstance(X, str):
            data, study = resolve(X, None, data, own)
        else:
            table = to_arrow(X)
            self._names = table.column_names
            texts = [f.name for f in table.schema if any(word in str(f.type) for word in ("string", "dictionary"))]
            factors = self.columns or [name for name in texts if name not in (self.id, *self.outcome)]
            if not factors:
                raise OptionError("The frame has no text or categorical column. Name the factors with columns=.")
            data, study = resolve(Surv(*self.outcome) if y is None else as_outcome(y), list(factors), table, own)

        with open_source(data, study, encode_all=True) as source:
            self._inputs = {candidate.name: candidate.expression for candidate in source.plan.candidates}
            try:
                cohort = load_cohort(source, study, with_folds=cross_fit or self.penalty == "cv", numbered=cross_fit)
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
                name: learn_encodings(cohort, v, [None], study, cross_fit=cross_fit)[0]
                for name, v in cohort.variables.items()
            }
            self._keep({name: list(variable.levels) for name, variable in cohort.variables.items()}, rules)
            return cross_fitted_values(cohort, rules) if cross_fit else {}

    def _keep(self, levels: dict[str, list[str]], rules: dict[str, Rule]) -> None:
        self.mapping_ = {
            name: Levels({level: (rules[name].encoding or {}).get(level, 0.0) for level in own})
            for name, own in levels.items()
        }
        self.penalty_ = {name: rule.penalty for name, rule in rules.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARAMETERS}

    def set_params(self, **parameters: Any) -> Self:
        if unknown := parameters.keys() - set(_PARAMETERS):
            raise OptionError(f"CoxEncoder has no parameter {min(unknown)!r}.")
        vars(self).update(parameters)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(
            getattr(self, "_names", list(self.mapping_)) if input_features is None else input_features, dtype=object
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "mapping_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False), transformer_tags=TransformerTags())

    def __repr__(self) -> str:
        return f"CoxEncoder(penalty={self.penalty!r})"


def _replaced(frame: Any, values: dict[str, np.ndarray]) -> Any:
    """The frame, in its own type, with these columns in place of those of the same name."""
    import pyarrow as pa

    if hasattr(frame, "iloc"):
        labels = {str(label): label for label in frame.columns}
        result = frame.copy()
        for name, column in values.items():
            result[labels.get(name, name)] = column
        return result
    table = to_arrow(frame)
    table = pa.table(dict(zip(table.column_names, table.columns)) | values)
    if type(frame).__module__.startswith("polars"):
        return __import__("polars").from_arrow(table)
    return np.column_stack([column.to_numpy() for column in table.columns]) if isinstance(frame, np.ndarray) else table
